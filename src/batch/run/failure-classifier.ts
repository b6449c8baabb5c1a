import type { Engine } from "../../llm/engine.js";
import type { LineCall } from "./line-call.js";

/**
 * What a failed line means for the run.
 * - `refused`: another try would not change it.
 * - `requeue`: it gave up waiting while other lines were being answered.
 * - `failed`: a later run may do better.
 * - `outage`: like `failed`, but the lines after it would fail too.
 * - `fatal`: nothing will work until someone acts.
 */
export type FailureKind = "refused" | "requeue" | "failed" | "outage" | "fatal";

const FATAL = new Set([
  ...["no_key", "bad_key", "no_credit", "daily_quota"],
  ...["budget_exceeded", "unknown_price", "store_unavailable"],
]);
const NEVER_ADMITTED = new Set(["circuit_open", "paused"]);
/** These say something about the line, and nothing about the provider's health. */
const LINE_SPECIFIC = new Set(["unknown_model", "no_target", "over_rate_limit"]);
/** More likely a mistake in `baseUrl` than in the line. */
const WRONG_ADDRESS = new Set([404, 405]);
const OUTAGE_STREAK = 10;
const LONGEST_PAUSE_MS = 10 * 60_000;

interface ModelState {
  turns: number;
  answeredAt: number;
  /** The `turn` of each line that has failed since the last answer. */
  readonly failed: Set<number>;
}

/** Decides whether a failure affects only its line or the whole run. */
export class FailureClassifier {
  readonly #engine: Engine;
  readonly #hasOneModel: boolean;
  readonly #models = new Map<string, ModelState>();

  constructor(engine: Engine, hasOneModel: boolean) {
    this.#engine = engine;
    this.#hasOneModel = hasOneModel;
  }

  starting(call: LineCall): void {
    call.turn = this.#stateOf(call).turns++;
  }

  answered(call: LineCall): void {
    const state = this.#stateOf(call);
    state.answeredAt = performance.now();
    if (state.failed.size > 0) state.failed.clear();
  }

  classify(call: LineCall): FailureKind {
    const { reason = "", attempts } = call.record;
    if (FATAL.has(reason) || (reason === "unknown_model" && this.#hasOneModel)) return "fatal";
    if (LINE_SPECIFIC.has(reason)) return "failed";
    if (this.#isRefusal(call)) return "refused";

    const { answeredAt, failed } = this.#stateOf(call);
    const onlyWaited = attempts.every(({ verdict }) => verdict === "throttled");
    if (onlyWaited && answeredAt > call.startedAt && call.retryAfterMs <= LONGEST_PAUSE_MS) return "requeue";
    // Failures come back sooner than answers, so only a streak of consecutive lines shows an outage.
    failed.add(call.turn);
    return NEVER_ADMITTED.has(reason) || streakAround(call.turn, failed) >= OUTAGE_STREAK ? "outage" : "failed";
  }

  #isRefusal({ record: { attempts, status = 0 }, request }: LineCall): boolean {
    if (status < 400 || status >= 500 || WRONG_ADDRESS.has(status)) return false;
    if (attempts.at(-1)?.verdict === "caller") return true;
    // A fallback that cannot take the request does not prove that the preferred target, which was down, cannot.
    const verdicts = new Map(attempts.map(({ target, verdict }) => [target, verdict]));
    if (![...verdicts.values()].every((verdict) => verdict === "unfit")) return false;
    const quote = this.#engine.quote(request);
    return "target" in quote && verdicts.has(quote.target);
  }

  #stateOf({ entry: { model } }: LineCall): ModelState {
    const state = this.#models.get(model) ?? { turns: 0, answeredAt: -Infinity, failed: new Set() };
    this.#models.set(model, state);
    return state;
  }
}

function streakAround(turn: number, turns: ReadonlySet<number>): number {
  let [first, last] = [turn, turn];
  while (last - first < OUTAGE_STREAK && turns.has(first - 1)) first--;
  while (last - first < OUTAGE_STREAK && turns.has(last + 1)) last++;
  return last - first + 1;
}
