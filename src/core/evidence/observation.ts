import type { Attempt } from "../loop/attempt.js";
import type { Target } from "../target.js";
import type { Evidence } from "./evidence.js";
import type { AnswerKind, History, Symptom } from "./history.js";

/** A probe is given up on as soon as it is clear of the usual. */
const PROBE_MARGIN = 1.25;
/** A rival that is this many times quicker than the attempt it beat was no fluke. */
const DECISIVE = 2;

/** Compares one attempt with its target's history, and adds it to that history. */
export class Observation<T extends Target> {
  readonly attempt: Attempt<T>;
  readonly evidence: Evidence;
  readonly history: History;
  /** How it has departed from the history, if it has. */
  symptom: Symptom | undefined;

  readonly #kind: AnswerKind;
  readonly #number: number;
  #lateMs: number;
  #hadGrace = false;
  #paceKnownAt: number | undefined;
  #firstTokens: number | undefined;

  /** `halfTimeMs` is half of the time that the call has. */
  constructor(attempt: Attempt<T>, kind: AnswerKind, halfTimeMs: number) {
    const { evidence } = attempt.target.gate;
    const history = evidence.history(kind);
    const soonestMs = history.waitMs.count === 0 ? 0 : PROBE_MARGIN * history.usualMs;
    this.attempt = attempt;
    this.evidence = evidence;
    this.history = history;
    this.#kind = kind;
    this.#number = ++history.started;
    const isProbe = evidence.symptom === "silent" && soonestMs > 0;
    // With no history to wait for, an illness has to be shown early enough for the calls behind this one.
    const latestMs = soonestMs > 0 ? halfTimeMs : halfTimeMs / 2;
    this.#lateMs = isProbe ? soonestMs : Math.max(soonestMs, Math.min(history.lateMs, latestMs));
  }

  get startedAt(): number {
    return this.attempt.permit.startedAt;
  }

  /** The target is, or was during this attempt, known to be ill. */
  get metIllness(): boolean {
    return this.evidence.wasIllSince(this.startedAt);
  }

  /** Notes any departure so far, and returns when there could next be one. */
  look(now: number): number {
    const { outputAt, outputTokens } = this.attempt;
    if (outputAt === undefined) return this.symptom ? Infinity : this.#lookForSilence(now);
    if (this.#paceKnownAt === Infinity) return Infinity;
    // What came with the first content took no time, and stands only for the size of the next piece.
    this.#firstTokens ??= outputTokens;
    const slowAt = outputAt + this.history.slowAfterMs(Math.max(this.#firstTokens, outputTokens - this.#firstTokens));
    this.#paceKnownAt ??= slowAt;
    if (now < this.#paceKnownAt && slowAt < Infinity) return this.#paceKnownAt;
    this.#paceKnownAt = Infinity;
    if (now >= slowAt) return this.depart("slow", now);
    this.history.departures.slow.ordinary(this.#number);
    this.attempt.release();
    return Infinity;
  }

  #lookForSilence(now: number): number {
    const overMs = now - this.startedAt - this.#lateMs;
    // A look that comes late means that our own process was held up, and the answer may be lying unread.
    if (overMs > 0 && !this.#hadGrace) {
      this.#hadGrace = true;
      this.#lateMs += 3 * overMs;
    }
    const lateAt = this.startedAt + this.#lateMs;
    return now < lateAt ? lateAt : this.depart("silent", now);
  }

  depart(symptom: Symptom, now: number): number {
    this.symptom = symptom;
    // What is left over from an illness that has passed is no sign of another.
    if (this.metIllness) return Infinity;
    this.history.departures[symptom].add(this.#number);
    this.evidence.weigh(this.#kind, symptom, now);
    return Infinity;
  }

  /** The attempt is still silent, and no other target can be asked. */
  unanswered(now: number): void {
    this.evidence.unanswered(this.#kind, now - Math.max(this.startedAt, this.attempt.target.gate.answeredAt));
  }

  /** The call's checks have turned its answer down. One hard request departs once, however often it is tried. */
  rejected(now: number): void {
    if (this.attempt.contentAt === undefined) this.learnWait(now);
    if (this.attempt.candidate.rejections === 0) this.depart("rejected", now);
    else this.evidence.probeFailed();
  }

  /** The attempt has ended with a whole answer. */
  learnAnswer(outputTokens: number | undefined, now: number): void {
    const { outputAt = now } = this.attempt;
    if (outputTokens !== undefined) this.history.outputTokens.add(outputTokens);
    if (this.#kind === "whole" || (this.symptom && this.metIllness)) return;
    this.history.flowed(now - outputAt, this.attempt.outputTokens);
    if (!this.symptom) this.history.departures.slow.ordinary(this.#number);
  }

  /** The attempt's wait for content is over. For one that was given up on, it would have been longer still. */
  learnWait(now: number): void {
    if (!(this.symptom && this.metIllness)) this.history.waitMs.add((this.attempt.outputAt ?? now) - this.startedAt);
  }

  /** Whether a rival's answer shows that this departure was the target's doing, and not the work's. */
  isBlamedBy(rival: Observation<T>, now: number): boolean {
    const { outputAt = now, outcome, outputTokens } = rival.attempt;
    if (this.symptom === "refusing") return this.attempt.target.gate.gotThroughAt(now) < this.startedAt;
    if (this.symptom === "slow") {
      const ownMs = (this.attempt.endedAt ?? now) - (this.attempt.outputAt ?? now);
      return (DECISIVE * (now - outputAt)) / Math.max(outputTokens, 1) < ownMs / Math.max(this.attempt.outputTokens, 1);
    }
    if (outcome?.verdict === "ok" && this.history.isLong(outcome.used?.outputTokens ?? 0)) return false;
    const ordinaryMs = this.history.waitMs.count > 0 ? this.#lateMs : 0;
    return outputAt - rival.startedAt <= Math.max(ordinaryMs, (now - this.startedAt) / DECISIVE);
  }

  proven(symptom: Symptom, now: number): void {
    this.history.departures[symptom].proven(this.#number);
    this.evidence.weigh(this.#kind, symptom, now);
  }
}
