import { retrySettings, targetSettings } from "../config/defaults.js";
import type { GuardOptions, RetryOptions } from "../config/options.js";
import { guardEntries, retryEntries } from "../config/schema.js";
import { abortSignal, callback, section, text, validate } from "../config/validate.js";
import { explain, StormjibError } from "../core/errors.js";
import { Gate, type HealthEvent } from "../core/gate/gate.js";
import type { Attempt } from "../core/loop/attempt.js";
import { Call } from "../core/loop/call.js";
import type { CallTerms, Job, Ready } from "../core/loop/job.js";
import type { Ending } from "../core/loop/outcome.js";
import { type AttemptEvent, type CallSummary, callOutcome, summarize } from "../core/loop/records.js";
import { Pacer } from "../core/pacing/pacer.js";
import { onlyAttempt } from "../core/settings.js";
import type { Target } from "../core/target.js";
import { RunTrace } from "../observe/otel/function-traces.js";
import { hasSdk } from "../observe/otel/sdk.js";
import { type Clock, systemClock } from "../util/clock.js";
import { checkSubscription, Emitter } from "../util/emitter.js";
import { promiseOfCall } from "../util/scope.js";
import { type AttemptContext, type FunctionOutcome, FunctionWork } from "./function-work.js";
import { type Judged, judgeThrown, type RetryIf } from "./thrown.js";

export interface PolicyOptions extends GuardOptions {
  /** What events call this policy. Default `"policy"`. */
  name?: string;
  retry?: RetryOptions;
  /** Asked about each error that would not be retried by default. Programming errors are never retried. */
  retryIf?: RetryIf;
}

export interface RunOptions {
  signal?: AbortSignal | undefined;
  /** Higher goes first when calls have to queue. Default 0. */
  priority?: number | undefined;
}

export interface PolicyEvents {
  call: CallSummary;
  attempt: AttemptEvent;
  health: HealthEvent;
}

const EVENT_NAMES: readonly (keyof PolicyEvents)[] = ["call", "attempt", "health"];

export interface Policy {
  /** Rejects with `fn`'s last error, the signal's reason, or a `StormjibError`. */
  run<Value>(fn: (context: AttemptContext) => Value, options?: RunOptions): Promise<Awaited<Value>>;
  /** Returns a function that unsubscribes. */
  on<Name extends keyof PolicyEvents>(name: Name, listener: (event: PolicyEvents[Name]) => unknown): () => void;
}

/** What all runs of one policy share. */
interface Shared {
  readonly name: string;
  readonly terms: CallTerms<Target>;
  readonly events: Emitter<PolicyEvents>;
  readonly judge: (error: unknown) => Judged;
}

const CODES = {
  circuit_open: "circuit_open",
  paused: "circuit_open",
  queue_full: "queue_full",
  rate_limited: "timeout",
  deadline: "timeout",
} as const;

class Run implements Job<Target, FunctionOutcome> {
  readonly call: Call<Target, FunctionOutcome>;
  readonly #shared: Shared;
  readonly #fn: (context: AttemptContext) => unknown;
  readonly #resolve: (value: never) => void;
  readonly #trace: RunTrace | undefined;
  #id: string | undefined;

  constructor(
    shared: Shared,
    fn: (context: AttemptContext) => unknown,
    options: RunOptions | undefined,
    resolve: (value: never) => void,
  ) {
    this.#shared = shared;
    this.#fn = fn;
    this.#resolve = resolve;
    this.#trace = hasSdk() ? new RunTrace(shared.name) : undefined;
    this.call = new Call(this, shared.terms, options?.signal, options?.priority || 0);
  }

  get id(): string {
    this.#id ??= crypto.randomUUID();
    return this.#id;
  }

  prepare(): Ready<Target, FunctionOutcome> {
    const fn = this.#trace?.attempt(this.#fn) ?? this.#fn;
    return { kind: "ready", work: (attempt) => new FunctionWork(attempt, fn, this.#shared.judge) };
  }

  attemptEnded(attempt: Attempt<Target, FunctionOutcome>): void {
    const { startedAt } = this.call;
    this.#trace?.attemptEnded(summarize(attempt, startedAt), attempt.number);
    if (this.#shared.events.wants("attempt"))
      this.#emit("attempt", { ...summarize(attempt, startedAt), callId: this.id, attempt: attempt.number });
  }

  finish(ending: Ending): void {
    const { attempts, clock, startedAt } = this.call;
    const last = this.call.last?.outcome;
    this.#trace?.end(callOutcome(ending, last), last ? last.reason : ending.kind, attempts.length);
    if (this.#shared.events.wants("call")) {
      const outcome = callOutcome(ending, last);
      this.#emit("call", {
        id: this.id,
        outcome,
        attempts: attempts.map((attempt) => summarize(attempt, startedAt)),
        durationMs: clock.now() - startedAt,
      });
    }
    this.#resolve((last?.verdict === "ok" ? last.value : Promise.reject(errorFor(ending, last))) as never);
  }

  #emit<Name extends keyof PolicyEvents>(name: Name, event: PolicyEvents[Name]): void {
    this.call.scope.runInAsyncScope(() => this.#shared.events.emit(name, event), undefined);
  }
}

function errorFor(ending: Ending, last: FunctionOutcome | undefined): unknown {
  if (ending.kind === "abort") return ending.reason;
  if (ending.kind === "internal_error") return ending.error;
  return last || ending.kind === "settled" ? last?.value : new StormjibError(CODES[ending.kind], explain(ending));
}

const policySchema = section({
  name: text,
  retry: section(retryEntries),
  ...guardEntries,
  retryIf: callback<RetryIf>(),
});

/** Retry, timeouts, a breaker and a concurrency limit around any function. All runs share the breaker and the limit. */
export function policy(options: PolicyOptions = {}): Policy {
  return policyOn(systemClock, options);
}

export function policyOn(clock: Clock, options: PolicyOptions): Policy {
  const config = validate(policySchema, options);
  const { timeouts, breaker, limits } = targetSettings(config);
  const events = new Emitter<PolicyEvents>();
  const gate = new Gate(
    clock,
    (event) => events.emit("health", event),
    limits.requestsPerMinute < Infinity ? new Pacer() : undefined,
  );
  // A function's result is its first content. How long it should take is not ours to guess, so there is no default.
  const attemptMs = Math.min(timeouts.attempt ?? Infinity, timeouts.firstContent ?? Infinity);
  const target = { name: config.name ?? "policy", rank: 0, gate, timeouts: onlyAttempt(attemptMs), breaker, limits };
  const shared: Shared = {
    name: target.name,
    terms: { clock, retry: retrySettings(config.retry), targets: [target], timeoutMs: timeouts.call ?? Infinity },
    events,
    judge: (error) => judgeThrown(error, config.retryIf),
  };
  return {
    run: (fn, runOptions) =>
      promiseOfCall((resolve) => {
        const { call } = new Run(shared, fn, runOptions, resolve);
        call.start();
        return call;
      }),
    on(name, listener) {
      checkSubscription(EVENT_NAMES, name, listener);
      return events.on(name, listener);
    },
  };
}

export interface OneOffRetryOptions extends RetryOptions {
  retryIf?: RetryIf;
  signal?: AbortSignal | undefined;
}

const retrySchema = section({ ...retryEntries, retryIf: callback<RetryIf>(), signal: abortSignal });

/** Runs `fn` until it succeeds or may not be tried again. A `policy()` also remembers from one call to the next. */
export async function retry<Value>(
  fn: (context: AttemptContext) => Value,
  options: OneOffRetryOptions = {},
): Promise<Awaited<Value>> {
  const { retryIf, signal, ...settings } = validate(retrySchema, options);
  return policy({ name: "retry", retry: settings, retryIf, breaker: { failures: Infinity } }).run(fn, { signal });
}
