import type { Load } from "./pacing/load.js";

export interface RetrySettings {
  readonly maxAttempts: number;
  readonly maxBilled: number;
  /** No attempt follows this many rejected answers. */
  readonly maxRejected: number;
  readonly baseDelayMs: number;
  readonly maxDelayMs: number;
  readonly maxWaitMs: number;
  /** The user set `maxWait`, so it holds exactly. */
  readonly isMaxWaitSet: boolean;
  readonly switchAfterMs: number;
}

export interface BreakerSettings {
  /** The run of failures that opens the breaker. Adaptive when unset. */
  readonly failures: number | undefined;
  /** How long it then admits nobody. Adaptive when unset. */
  readonly cooldownMs: number | undefined;
  readonly probes: number;
  readonly successes: number;
  readonly whenOpen: "wait" | "fail";
}

export interface LimitSettings {
  readonly concurrency: number;
  readonly queue: number;
  readonly requestsPerMinute: number;
  readonly tokensPerMinute: number;
}

/** The limits on one attempt. `Infinity` switches one off. */
export interface AttemptTimeouts {
  /** From the start to the end. */
  readonly attemptMs: number;
  /** From the start to the first content. */
  readonly firstContentMs: number;
  /** From the start to the first sign of life. */
  readonly responseMs: number;
  /** From one sign of life to the next. */
  readonly idleMs: number;
}

/** For work that gives no sign of life until it ends. */
export function onlyAttempt(attemptMs: number): AttemptTimeouts {
  return { attemptMs, firstContentMs: Infinity, responseMs: Infinity, idleMs: Infinity };
}

/** What a call tells a gate about its target. Calls that share the gate may differ in any of it. */
export interface TargetTerms {
  readonly name: string;
  readonly breaker: BreakerSettings;
  readonly limits: LimitSettings;
  /** What this call asks of the target. Absent where only requests are counted. */
  readonly load?: Load | undefined;
}
