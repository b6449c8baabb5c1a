import type { Engine } from "../llm/engine.js";
import type { LineCall } from "./line-call.js";

/**
 * What a failed line means for the run.
 * - `refused`: another try would not change it.
 * - `requeue`: it ran out of patience while other lines were being served.
 * - `failed`: a later run may do better.
 * - `outage`: so may a later run, and the lines after it would fail as well.
 * - `fatal`: nothing will work until someone acts.
 */
export type Ruling = "refused" | "requeue" | "failed" | "outage" | "fatal";

const FATAL = new Set([
  ...["no_key", "bad_key", "no_credit", "daily_quota"],
  ...["budget_exceeded", "unknown_price", "store_unavailable"],
]);
const NEVER_ADMITTED = new Set(["circuit_open", "paused"]);
/** These say something about the line, and nothing about the provider's health. */
const LINES_OWN = new Set(["unknown_model", "no_target", "over_rate_limit"]);
/** More likely a mistake in `baseUrl` than in the line. */
const WRONG_ADDRESS = new Set([404, 405]);
const NEIGHBOURS_IN_OUTAGE = 10;
const LONGEST_PAUSE_MS = 10 * 60_000;

interface ModelState {
  turns: number;
  answeredAt: number;
  /** The turns that have failed since the last answer. */
  readonly failed: Set<number>;
}

/** Tells a line's own trouble from the whole run's. */
export class Judge {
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

  rule(call: LineCall): Ruling {
    const { reason = "", attempts } = call.record;
    if (FATAL.has(reason) || (reason === "unknown_model" && this.#hasOneModel)) return "fatal";
    if (LINES_OWN.has(reason)) return "failed";
    if (this.#isRefusal(call)) return "refused";

    const { answeredAt, failed } = this.#stateOf(call);
    const onlyWaited = attempts.every(({ verdict }) => verdict === "throttled");
    if (onlyWaited && answeredAt > call.startedAt && call.retryAfterMs <= LONGEST_PAUSE_MS) return "requeue";
    // Failures come back sooner than answers, so only a run of neighbours shows that nothing gets through.
    failed.add(call.turn);
    return NEVER_ADMITTED.has(reason) || runAround(call.turn, failed) >= NEIGHBOURS_IN_OUTAGE ? "outage" : "failed";
  }

  #isRefusal({ record: { attempts, status = 0 }, request }: LineCall): boolean {
    if (status < 400 || status >= 500 || WRONG_ADDRESS.has(status)) return false;
    if (attempts.at(-1)?.verdict === "caller") return true;
    // That a backup cannot take the request says nothing of a better target that was down.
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

function runAround(turn: number, turns: ReadonlySet<number>): number {
  let [first, last] = [turn, turn];
  while (last - first < NEIGHBOURS_IN_OUTAGE && turns.has(first - 1)) first--;
  while (last - first < NEIGHBOURS_IN_OUTAGE && turns.has(last + 1)) last++;
  return last - first + 1;
}
