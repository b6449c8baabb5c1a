import type { Verdict } from "../reasons.js";
import type { Target } from "../target.js";
import type { Attempt } from "./attempt.js";
import type { Ending, Outcome } from "./outcome.js";

export interface AttemptSummary {
  readonly target: string;
  readonly verdict: Verdict;
  /** A short, stable name for what went wrong, such as `overloaded` or `timeout`. */
  readonly reason: string | undefined;
  /** The HTTP status, where there was a response. */
  readonly status: number | undefined;
  /** From the start of the call to the start of this attempt. */
  readonly offsetMs: number;
  /** How long the call waited before this attempt. */
  readonly waitMs: number;
  readonly durationMs: number;
}

export interface CallSummary<A extends AttemptSummary = AttemptSummary> {
  readonly id: string;
  readonly outcome: "ok" | "failed" | "aborted";
  readonly attempts: readonly A[];
  readonly durationMs: number;
}

/** An attempt that has just ended, and its place in its call. */
export type AttemptEvent<A extends AttemptSummary = AttemptSummary> = A & {
  readonly callId: string;
  /** Counts from 1. */
  readonly attempt: number;
};

export function summarize(
  attempt: Attempt<Target, Outcome & { readonly status?: number | undefined }>,
  callStartedAt: number,
): AttemptSummary {
  const { target, outcome, waitMs, permit, endedAt = permit.startedAt } = attempt;
  return {
    target: target.name,
    verdict: outcome?.verdict ?? "caller",
    reason: outcome?.reason,
    status: outcome?.status,
    offsetMs: permit.startedAt - callStartedAt,
    waitMs,
    durationMs: endedAt - permit.startedAt,
  };
}

export function callOutcome(ending: Ending, last: Outcome | undefined): CallSummary["outcome"] {
  if (ending.kind === "abort") return "aborted";
  return last?.verdict === "ok" ? "ok" : "failed";
}
