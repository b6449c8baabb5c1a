import type { Used } from "../pacing/load.js";
import { REASONS, type Reason, type ReasonTraits } from "../reasons.js";

export interface Success {
  readonly verdict: "ok";
  readonly reason?: undefined;
  /** What counted against the target's rate limits, where that is known. */
  readonly used?: Used | undefined;
}

export interface Failure {
  readonly verdict: ReasonTraits["verdict"];
  readonly reason: Reason;
  /** The target asked everyone to stay away for this long. */
  readonly retryAfterMs?: number | undefined;
  /** The work may have been done, and charged for, although no answer came of it. */
  readonly billed?: boolean | undefined;
  /** The target has never been reached, so its address may simply be wrong. */
  readonly unknownAddress?: boolean | undefined;
  /** The request has been changed to suit this target, which deserves another attempt at once. */
  readonly amended?: boolean | undefined;
  /** Another attempt is ruled out: on this target, or anywhere. */
  readonly final?: "target" | "call" | undefined;
}

/** How an attempt ended. */
export type Outcome = Success | Failure;

export type AttemptTimeout = "attempt" | "firstContent" | "response" | "idle";

export type Abort = { readonly kind: "abort"; readonly reason: unknown };
/** Code that the call ran has thrown. */
export type InternalError = { readonly kind: "internal_error"; readonly error: unknown };

/** What ends a call, whatever it is doing. */
export type CutShort = Abort | InternalError | { readonly kind: "deadline" };

/** Why running work is being stopped. */
export type Interruption =
  | CutShort
  | { readonly kind: "lost_race" }
  | { readonly kind: "timeout"; readonly timeout: AttemptTimeout; readonly afterMs: number };

export function interrupted({ kind }: Interruption): Failure {
  return { verdict: REASONS[kind].verdict, reason: kind, billed: true };
}

/** Why no further attempt could be waited for. */
export interface WaitDenied {
  readonly kind: "circuit_open" | "paused" | "queue_full" | "rate_limited" | "deadline";
  /** When it is worth coming back, where that is known. */
  readonly retryAfterMs?: number;
}

/** Why a call ended. With `settled`, its attempts say how. */
export type Ending = { readonly kind: "settled" } | Abort | InternalError | WaitDenied;
