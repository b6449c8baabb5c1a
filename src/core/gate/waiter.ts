import type { TargetTerms } from "../settings.js";
import type { Queued } from "./queue.js";

/** A call, as a gate sees it. */
export interface Waiter extends Queued {
  readonly target: TargetTerms;
  /** How often the call has failed at this target. */
  readonly failures: number;
  /** The start of the first of those attempts. */
  readonly failingSince: number | undefined;
  /** Absent where all calls are one tenant's. */
  readonly tenant: string | undefined;
  round?: number | undefined;
  /** What its next attempt takes from the retry bucket. */
  readonly retryCost: number;
  /** The call has somewhere else to go. */
  readonly hasBackup: boolean;
  /** It is this waiter's turn: the call must leave every queue, and may enter the gate. */
  admit(now: number): void;
  /** The target has gone down: the call should think again about waiting for it. */
  reconsider(now: number): void;
}
