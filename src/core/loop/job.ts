import type { Clock } from "../../util/clock.js";
import type { RetrySettings } from "../settings.js";
import type { Target } from "../target.js";
import type { Attempt, Work } from "./attempt.js";
import type { Hedging } from "./hedging.js";
import type { Ending, Outcome } from "./outcome.js";

/** What a call is for. None of these may throw. */
export interface Job<T extends Target, O extends Outcome> {
  /** Whether the target can take this job at all. Finding out may be costly, so it is asked as late as possible. */
  suits?(target: T): boolean;
  work(attempt: Attempt<T, O>): Work<O>;
  attemptEnded(attempt: Attempt<T, O>): void;
  /** Called exactly once, when the call holds nothing any more. */
  finish(ending: Ending): void;
}

export interface CallTerms<T extends Target> {
  readonly clock: Clock;
  readonly retry: RetrySettings;
  /** In order of rank; at least one. */
  readonly targets: readonly T[];
  /** Ends the call, whatever it is doing. */
  readonly timeoutMs: number;
  /** Ends the call if it is waiting. */
  readonly waitLimitMs?: number | undefined;
  /** Targets of a better rank than this have been tried already, by someone else. */
  readonly firstRank?: number | undefined;
  /** Absent where a slow attempt gets no rival. */
  readonly hedging?: Hedging | undefined;
}
