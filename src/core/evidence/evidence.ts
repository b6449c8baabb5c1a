import { LONGEST_REST_MS } from "../gate/breaker.js";
import { ExperimentBudget } from "./experiment-budget.js";
import { type AnswerKind, History, type Symptom } from "./history.js";

/** So many answers, with no probe lost between them, end an illness. One disproves that all are refused. */
const ANSWERS_TO_RECOVER = 2;
/** Probes are this many usual answers apart, since each keeps its caller waiting. */
const PROBE_SPACING = 6;

interface Illness {
  readonly symptom: Symptom;
  readonly kind: AnswerKind;
  readonly since: number;
  readonly intervalMs: number;
  probeAt: number;
  answers: number;
}

/** What a target's answers, and those of their rivals, have shown about it. */
export class Evidence {
  readonly budget = new ExperimentBudget();
  readonly #onChange: () => void;
  readonly #histories: Partial<Record<AnswerKind, History>> = {};
  #illness: Illness | undefined;
  #recoveredAt = -Infinity;
  #isStalled = false;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  history(kind: AnswerKind): History {
    this.#histories[kind] ??= new History();
    return this.#histories[kind];
  }

  /** Absent unless the target has been shown to be ill. */
  get symptom(): Symptom | undefined {
    return this.#illness?.symptom;
  }

  /** What to tell the user: an illness, or a silence that no other target was there to test. That moves no call. */
  get reportedSymptom(): Symptom | undefined {
    return this.symptom ?? (this.#isStalled ? "silent" : undefined);
  }

  /** The target has answered nobody for this long, although asked, and no rival can say whose doing that is. */
  unanswered(kind: AnswerKind, ms: number): void {
    const history = this.history(kind);
    if (this.reportedSymptom || !history.departures.silent.isSurge || ms < history.stalledMs) return;
    this.#isStalled = true;
    this.#onChange();
  }

  /** Whether an attempt that started then, and is running or has just ended, has met an illness. */
  wasIllSince(startedAt: number): boolean {
    return this.#illness !== undefined || this.#recoveredAt > startedAt;
  }

  /**
   * Whether a call should stay away. It is the probe if one is due and it can have a rival, as the `kind` of answer
   * that showed the illness. Where no such call comes, any will do.
   */
  turnsAway(kind: AnswerKind | undefined, now: number): boolean {
    const illness = this.#illness;
    if (!illness) return false;
    return now < illness.probeAt + (kind === illness.kind ? 0 : 2 * LONGEST_REST_MS);
  }

  /** Decides, after a departure or a proof, whether the target is ill. */
  weigh(kind: AnswerKind, symptom: Symptom, now: number): void {
    const history = this.history(kind);
    if (this.#illness || !history.departures[symptom].showIllness) return;
    const answerMs = history.usualMs + (symptom === "slow" ? history.slowAfterMs(1) : 0);
    // A refusal keeps nobody waiting.
    const intervalMs = Math.min((symptom === "refusing" ? 1 : PROBE_SPACING) * answerMs, LONGEST_REST_MS);
    this.#illness = { symptom, kind, since: now, intervalMs, probeAt: now + intervalMs, answers: 0 };
    this.#onChange();
  }

  started(now: number): void {
    if (this.#illness) this.#illness.probeAt = now + this.#illness.intervalMs;
  }

  probeFailed(): void {
    if (this.#illness) this.#illness.answers = 0;
  }

  /** An attempt that started then has beaten any rival that it had. */
  answered(startedAt: number, now: number): void {
    if (this.symptom !== "rejected") this.#recover(startedAt, now);
  }

  /** Its whole answer has passed any checks, of which the first content says nothing. */
  accepted(startedAt: number, now: number): void {
    if (this.symptom === "rejected") this.#recover(startedAt, now);
  }

  #recover(startedAt: number, now: number): void {
    const illness = this.#illness;
    const wasStalled = this.#isStalled;
    this.#isStalled = false;
    if (wasStalled && !illness) this.#onChange();
    if (!illness || startedAt < illness.since) return;
    illness.probeAt = now;
    if (++illness.answers < ANSWERS_TO_RECOVER && illness.symptom !== "refusing") return;
    this.history(illness.kind).departures[illness.symptom].clear();
    this.#illness = undefined;
    this.#recoveredAt = now;
    this.budget.refill();
    this.#onChange();
  }
}
