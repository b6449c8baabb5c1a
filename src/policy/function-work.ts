import { explain, StormjibError } from "../core/errors.js";
import type { Attempt, Work } from "../core/loop/attempt.js";
import { type Interruption, interrupted, type Success } from "../core/loop/outcome.js";
import type { Target } from "../core/target.js";
import { ON_WORKERS } from "../util/runtime.js";
import { aborterOf } from "../util/scope.js";
import type { Judged } from "./thrown.js";

export interface AttemptContext {
  /** Counts from 1. */
  readonly attempt: number;
  /** Aborts when the caller does, or when this attempt or the call times out. */
  readonly signal: AbortSignal;
}

/** How one run of a function ended. `value` is what it returned if the verdict is `ok`, else what it threw. */
export type FunctionOutcome = (Success | Judged) & { readonly value?: unknown };

interface Lazy {
  readonly attempt: number;
  /** Named as the context's key is, so that a spread finds it. `lazySignal` gives out the controller's signal. */
  signal: AbortController | undefined;
}

function controllerOf(lazy: Lazy): AbortController {
  lazy.signal ??= new AbortController();
  return lazy.signal;
}

/**
 * Makes the signal only when it is read, since a controller costs more than all the rest of a call. A getter on a
 * prototype would be lost when the context is spread, and one of its own is slow to define.
 */
const lazySignal: ProxyHandler<Lazy> = {
  get: (lazy, key) => (key === "signal" ? controllerOf(lazy).signal : Reflect.get(lazy, key)),
};

/** One run of a user's function, as an attempt of the loop. */
export class FunctionWork<T extends Target> implements Work<FunctionOutcome> {
  readonly #attempt: Attempt<T, FunctionOutcome>;
  readonly #fn: (context: AttemptContext) => unknown;
  readonly #judge: (error: unknown) => Judged;
  readonly #context: Lazy;
  /** On Workers it has to be made now, in the call's own request. */
  readonly #abort: ((reason: unknown) => void) | undefined;

  constructor(
    attempt: Attempt<T, FunctionOutcome>,
    fn: (context: AttemptContext) => unknown,
    judge: (error: unknown) => Judged,
  ) {
    this.#attempt = attempt;
    this.#fn = fn;
    this.#judge = judge;
    this.#context = { attempt: attempt.number, signal: undefined };
    if (ON_WORKERS) this.#abort = aborterOf(controllerOf(this.#context));
  }

  start(): void {
    const fn = this.#fn;
    this.#attempt.sent();
    let running: Promise<unknown>;
    try {
      running = Promise.resolve(fn(new Proxy(this.#context, lazySignal) as unknown as AttemptContext));
    } catch (error) {
      running = Promise.reject(error);
    }
    running.then(
      (value) => this.#attempt.settle({ verdict: "ok", value }),
      (error) => this.#threw(error),
    );
  }

  stop(interruption: Interruption): Judged & FunctionOutcome {
    const value =
      interruption.kind === "abort" ? interruption.reason : new StormjibError("timeout", explain(interruption));
    if (this.#abort) this.#abort(value);
    else controllerOf(this.#context).abort(value);
    return { ...interrupted(interruption), value };
  }

  #threw(error: unknown): void {
    if (this.#attempt.outcome) return;
    let result: FunctionOutcome;
    try {
      result = { ...this.#judge(error), value: error };
    } catch (retryIfError) {
      result = { verdict: "caller", reason: "programming_error", value: retryIfError };
    }
    this.#attempt.settle(result);
  }
}
