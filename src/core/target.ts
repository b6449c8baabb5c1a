import type { Gate } from "./gate/gate.js";
import type { Load } from "./pacing/load.js";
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
  /** What this call asks of it. Absent where only requests are counted. */
  readonly load?: Load | undefined;
}
