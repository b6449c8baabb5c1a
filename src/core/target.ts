import type { Gate } from "./gate/gate.js";
import type { AttemptTimeouts, TargetTerms } from "./settings.js";

/** One place where a call can be served. */
export interface Target extends TargetTerms {
  /** Lower is better. Targets of one rank are a pool of equals. */
  readonly rank: number;
  /** Its share of its pool. Default: 1. */
  readonly weight?: number;
  /** Of a pool, the member at the least distance holds this call's prompt cache. Absent where none does. */
  readonly distance?: number | undefined;
  /** What all calls know about this place. */
  readonly gate: Gate;
  readonly timeouts: AttemptTimeouts;
}
