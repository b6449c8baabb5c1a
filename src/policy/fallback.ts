import * as v from "valibot";
import { retrySettings, targetSettings } from "../config/defaults.js";
import type { Duration } from "../config/duration.js";
import { abortSignal, callback, section, text, timeout, validate } from "../config/validate.js";
import { Gate } from "../core/gate/gate.js";
import type { Attempt } from "../core/loop/attempt.js";
import { Call } from "../core/loop/call.js";
import type { Ending, Interruption } from "../core/loop/outcome.js";
import { onlyAttempt } from "../core/settings.js";
import type { Target } from "../core/target.js";
import { LadderTrace } from "../observe/otel/function-traces.js";
import { hasSdk } from "../observe/otel/sdk.js";
import { systemClock } from "../util/clock.js";
import { promiseOfCall } from "../util/scope.js";
import { type AttemptContext, type FunctionOutcome, FunctionWork } from "./function-work.js";
import { type Judged, judgeThrown, type RetryIf } from "./thrown.js";

export interface Strategy<Value> {
  name: string;
  run(context: Pick<AttemptContext, "signal">): Value | PromiseLike<Value>;
  /** After this long its signal aborts and the next strategy starts. No default. */
  timeout?: Duration;
}

export interface StrategyError {
  readonly name: string;
  readonly error: unknown;
}

type LastResort<Value> = (errors: readonly StrategyError[]) => Value | PromiseLike<Value>;

export interface FallbackOptions<Value> {
  /** The value when every strategy has failed, or a function that makes it. Default: throw an `AggregateError`. */
  lastResort?: Value | LastResort<Value>;
  /** Errors after which a strategy gets one quick retry before the next takes over. Default: none. */
  retryIf?: RetryIf;
  signal?: AbortSignal | undefined;
}

export interface FallbackResult<Value> {
  readonly value: Value;
  /** The name of the strategy that served, or `"lastResort"`. */
  readonly strategy: string;
  /** The first strategy did not serve. */
  readonly degraded: boolean;
  readonly errors: readonly StrategyError[];
}

interface StrategyTarget extends Target {
  readonly run: (context: AttemptContext) => unknown;
}

const strategySchema = v.pipe(
  section({ name: text, run: callback(), timeout }),
  v.check(({ name, run }) => name !== undefined && run !== undefined, "needs a name and a run function"),
);
const schema = v.object({
  strategies: v.pipe(v.array(strategySchema, "must be a list"), v.nonEmpty("must hold at least one strategy")),
  options: section({ lastResort: v.unknown(), retryIf: callback<RetryIf>(), signal: abortSignal }),
});

/** Whatever ends a strategy, it is not tried again. */
class StrategyWork extends FunctionWork<StrategyTarget> {
  override stop(interruption: Interruption): Judged & FunctionOutcome {
    return { ...super.stop(interruption), billed: false, final: "target" };
  }
}

/** Tries whole strategies in order until one gives a value. Any failure moves on to the next; an abort never does. */
export async function fallback<Value>(
  strategies: readonly Strategy<Value>[],
  options: FallbackOptions<Value> = {},
): Promise<FallbackResult<Value>> {
  const checked = validate(schema, { strategies, options });
  const targets = strategies.map(
    (strategy, rank): StrategyTarget => ({
      ...targetSettings(),
      name: strategy.name,
      rank,
      gate: new Gate(systemClock, () => {}),
      timeouts: onlyAttempt(checked.strategies[rank]?.timeout ?? Infinity),
      run: (context) => strategy.run(context),
    }),
  );
  const trace = hasSdk() ? new LadderTrace() : undefined;
  try {
    const result = await firstToServe(targets, options, trace);
    trace?.served(result.strategy, result.degraded);
    return result;
  } catch (error) {
    trace?.threw(options.signal?.aborted ? "aborted" : "failed", error);
    throw error;
  }
}

async function firstToServe<Value>(
  targets: readonly StrategyTarget[],
  options: FallbackOptions<Value>,
  trace: LadderTrace | undefined,
): Promise<FallbackResult<Value>> {
  const { ending, attempts } = await tryEach(targets, options, trace);
  if (ending.kind === "abort") throw ending.reason;

  const errors = attempts
    .filter(({ outcome }) => outcome?.verdict !== "ok")
    .map(({ target, outcome }) => ({ name: target.name, error: outcome?.value }));
  const last = attempts.at(-1);
  if (last?.outcome?.verdict === "ok") {
    return { value: last.outcome.value as Value, strategy: last.target.name, degraded: last.target.rank > 0, errors };
  }
  const { lastResort } = options;
  if (lastResort === undefined) {
    const names = targets.map(({ name }) => name).join(", ");
    throw new AggregateError(
      errors.map(({ error }) => error),
      `Every strategy failed: ${names}.`,
    );
  }
  const resort = typeof lastResort === "function" ? (lastResort as LastResort<Value>) : () => lastResort;
  const value = await (trace?.strategy("lastResort", resort) ?? resort)(errors);
  return { value, strategy: "lastResort", degraded: true, errors };
}

function tryEach(
  targets: readonly StrategyTarget[],
  { retryIf, signal }: FallbackOptions<unknown>,
  trace: LadderTrace | undefined,
) {
  const work = (attempt: Attempt<StrategyTarget, FunctionOutcome>) => {
    const { name, run } = attempt.target;
    return new StrategyWork(attempt, trace?.strategy(name, run) ?? run, (error) => ({
      verdict: attempt.candidate.failures === 0 && deservesRetry(error, retryIf) ? "transient" : "unfit",
      reason: "error",
    }));
  };
  const attemptEnded = ({ outcome }: Attempt<StrategyTarget, FunctionOutcome>) => {
    const failure = outcome?.reason === "abort" ? "aborted" : "failed";
    trace?.strategyEnded(outcome?.verdict === "ok" ? "ok" : failure, outcome?.value);
  };
  const retry = retrySettings({ maxAttempts: Infinity });
  const terms = { clock: systemClock, retry, targets: targets, timeoutMs: Infinity };
  return promiseOfCall<{ ending: Ending; attempts: readonly Attempt<StrategyTarget, FunctionOutcome>[] }>((resolve) => {
    const finish = (ending: Ending) => resolve({ ending, attempts: call.attempts });
    const call: Call<StrategyTarget, FunctionOutcome> = new Call(
      { prepare: () => ({ kind: "ready", work }), attemptEnded, finish },
      terms,
      signal,
      0,
    );
    call.start();
    return call;
  });
}

function deservesRetry(error: unknown, retryIf: RetryIf | undefined): boolean {
  try {
    return Boolean(retryIf?.(error)) && judgeThrown(error, retryIf).verdict !== "caller";
  } catch {
    // A fault in the test is no reason to give up the other strategies.
    return false;
  }
}
