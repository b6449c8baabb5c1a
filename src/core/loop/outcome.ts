import type { Used } from "../pacing/load.js";

/**
 * What an attempt's result means for the call.
 * - `ok`: a whole answer.
 * - `transient`: the target failed, and may not next time.
 * - `throttled`: the target is well, but we are over its rate limit.
 * - `unusable`: the target serves nobody until someone acts (a bad key, no credit, a retired model).
 * - `unfit`: the target cannot serve this request, though another might.
 * - `caller`: the request is at fault, or its sender gave up.
 */
export type Verdict = "ok" | "transient" | "throttled" | "unusable" | "unfit" | "caller";

export interface Outcome {
  readonly verdict: Verdict;
  /** A short, stable name for what went wrong, such as `overloaded` or `timeout`. */
  readonly reason?: string | undefined;
  /** The target asked everyone to stay away for this long. */
  readonly retryAfterMs?: number | undefined;
  /** The work may have been done, and charged for, although no answer came of it. */
  readonly billed?: boolean | undefined;
  /** What counted against the target's rate limits, where that is known. */
  readonly used?: Used | undefined;
  /** The target has never been reached, so its address may simply be wrong. */
  readonly unknownAddress?: boolean | undefined;
  /** The request has been changed to suit this target, which deserves another attempt at once. */
  readonly amended?: boolean | undefined;
  /** Nothing was sent, so this was no attempt. The call is to `skip` the target, `queue` again, or `wait` to be asked to reconsider. */
  readonly withdrawn?: "skip" | "queue" | "wait" | undefined;
  /** Another attempt is ruled out: on this target, or anywhere. */
  readonly final?: "target" | "call" | undefined;
}

export type AttemptTimeout = "attempt" | "firstContent" | "response" | "idle";

/** What ends a call, whatever it is doing. */
export type CutShort = { readonly kind: "abort"; readonly reason: unknown } | { readonly kind: "deadline" };

/** Why running work is being stopped. */
export type Interruption =
  | CutShort
  | { readonly kind: "lost_race" }
  | { readonly kind: "timeout"; readonly timeout: AttemptTimeout; readonly afterMs: number };

/** How interrupted work is judged: only an attempt's own timeout is the target's fault. */
export function interrupted({ kind }: Interruption): Outcome {
  return { verdict: kind === "timeout" ? "transient" : "caller", reason: kind, billed: true };
}

/** Why no further attempt could be waited for. */
export interface WaitDenied {
  readonly kind: "circuit_open" | "paused" | "queue_full" | "rate_limited" | "deadline";
  /** When it is worth coming back, where that is known. */
  readonly retryAfterMs?: number;
}

/** Why a call ended. `settled` leaves the last word to its last attempt. */
export type Ending = { readonly kind: "settled" } | { readonly kind: "abort"; readonly reason: unknown } | WaitDenied;
