import type { Gate } from "./gate/gate.js";
import type { AttemptTimeouts, TargetTerms } from "./settings.js";

/** One place where a call can be served. */
export interface Target extends TargetTerms {
  /** Lower is better. Targets of one rank are a pool of equals. */
  readonly rank: number;
  /** What all calls know about this place. */
  readonly gate: Gate;
  readonly timeouts: AttemptTimeouts;
}
