import type { Clock } from "../../util/clock.js";
import type { MaybePromise } from "../../util/maybe-promise.js";
import type { ExperimentTerms } from "../evidence/experiments.js";
import type { Permit } from "../gate/permit.js";
import type { RetrySettings } from "../settings.js";
import type { Target } from "../target.js";
import type { Attempt, Work } from "./attempt.js";
import type { Hedging } from "./hedging.js";
import type { Ending, Outcome } from "./outcome.js";
import type { Suitability } from "./select-target.js";

/** Why a slot is not used after all. */
export type NotReady =
  /** This target cannot take the call. */
  | { readonly kind: "skip" }
  /** The call is to choose again: at once, or when `until` says that there may be money for it. */
  | { readonly kind: "wait"; readonly until?: Promise<void> };

export interface Ready<T extends Target, O extends Outcome> {
  readonly kind: "ready";
  work(attempt: Attempt<T, O>): Work<O>;
  /** In place of `work`, where the call has moved on meanwhile. */
  discard?(): void;
}

export type Preparation<T extends Target, O extends Outcome> = Ready<T, O> | NotReady;

/** What a call is for. `suits` and `finish` must not throw. If anything else does, the call ends with that error. */
export interface Job<T extends Target, O extends Outcome> extends Suitability<T> {
  /** Asked once the call has a slot at the target. There is no attempt unless the answer is `ready`. */
  prepare(target: T, permit: Permit): MaybePromise<Preparation<T, O>>;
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
  /** That limit starts afresh when an attempt times out. */
  readonly renewsWaitLimit?: boolean | undefined;
  /** Targets of a better rank than this have been tried already, by someone else. */
  readonly firstRank?: number | undefined;
  /** Within a priority, tenants take turns. */
  readonly tenant?: string | undefined;
  /** Absent where attempts are not compared with their targets' histories. */
  readonly experiments?: ExperimentTerms | undefined;
  /** Absent where a slow attempt gets no rival. */
  readonly hedging?: Hedging | undefined;
}
