import type { Gate } from "./gate.js";
import type { AttemptTimeouts, BreakerSettings, LimitSettings } from "./settings.js";

/** One place where a call can be served. */
export interface Target {
  readonly name: string;
  /** Lower is better. Targets of one rank are a pool of equals. */
  readonly rank: number;
  /** What all calls know about this place. */
  readonly gate: Gate;
  readonly timeouts: AttemptTimeouts;
  readonly breaker: BreakerSettings;
  readonly limits: LimitSettings;
}
