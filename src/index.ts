import type { StormjibOptions } from "./config/options.js";
import { optionsSchema } from "./config/schema.js";
import { validate } from "./config/validate.js";
import { systemClock } from "./core/clock.js";
import { createFetch } from "./fetch/fetch.js";
import { Engine } from "./llm/engine.js";
import type { EngineEvents } from "./llm/records.js";

export type { Usage } from "./apis/wire-api.js";
export type { Duration } from "./config/duration.js";
export type * from "./config/options.js";
export { isStormjibError, StormjibError, type StormjibErrorCode } from "./core/errors.js";
export type { HealthEvent } from "./core/gate.js";
export type { Verdict } from "./core/outcome.js";
export type { AttemptEvent, AttemptSummary, CallSummary } from "./core/records.js";
export type { AttemptRecord, CallRecord, EngineEvents as StormjibEvents } from "./llm/records.js";
export {
  type FallbackOptions,
  type FallbackResult,
  fallback,
  type Strategy,
  type StrategyError,
} from "./policy/fallback.js";
export type { AttemptContext } from "./policy/function-work.js";
export {
  type OneOffRetryOptions,
  type Policy,
  type PolicyOptions,
  policy,
  type RunOptions,
  retry,
} from "./policy/policy.js";

export interface Stormjib {
  /** Give this to an SDK. It rejects only on the caller's abort, or where `fetch` would refuse the arguments. */
  readonly fetch: typeof fetch;
  /** Returns a function that unsubscribes. */
  on<Name extends keyof EngineEvents>(name: Name, listener: (event: EngineEvents[Name]) => unknown): () => void;
  /** Flushes what is pending. Idle connections belong to the runtime's pool, and keep no process alive. */
  close(): Promise<void>;
}

/** Throws a `StormjibError` that names the path of any unknown key or bad value. */
export function createStormjib(options: StormjibOptions = {}): Stormjib {
  const engine = new Engine(validate(optionsSchema, options), systemClock);
  return { fetch: createFetch(engine), on: engine.events.on, close: () => engine.close() };
}
