import type { PlainError } from "../../apis/wire-api.js";
import { explain } from "../../core/errors.js";
import type { Ending } from "../../core/loop/outcome.js";
import type { LlmAttempt, Reply } from "../outcome.js";

/** The error that a failed call ends with, and the attempt that it came from. */
export interface FinalError {
  readonly failure: Reply | PlainError;
  readonly reason: string | undefined;
  readonly attempt?: LlmAttempt;
  readonly retryAfterMs?: number | undefined;
}

const STATUS_OF_REFUSAL = { circuit_open: 503, paused: 429, queue_full: 429, rate_limited: 429, deadline: 504 };

/**
 * The best target's last error as it came, else another target's, else our own. A `decisive` attempt speaks for itself:
 * one whose answer the caller has begun to read, that could not be retried, or that found the request at fault.
 */
export function finalError(
  attempts: readonly LlmAttempt[],
  decisive: LlmAttempt | undefined,
  ending: Exclude<Ending, { kind: "abort" }>,
): FinalError {
  const failed = attempts.filter(({ outcome }) => outcome?.reason !== "lost_race").reverse();
  const reported = failed.filter(({ outcome }) => outcome?.reply).sort((a, b) => a.target.rank - b.target.rank);
  // A backup that would not take the request says less about the outage than the silence of the target before it.
  const telling = reported.find(
    ({ outcome, target }) => outcome?.verdict !== "unfit" || !failed.some((other) => other.target.rank < target.rank),
  );
  const attempt = decisive ?? telling ?? failed.find(({ outcome }) => !outcome?.reply) ?? failed[0];
  const failure = attempt?.outcome?.reply ?? attempt?.outcome?.error;
  if (ending.kind === "settled" || (failure && ("head" in failure || ending.kind !== "deadline"))) {
    return { failure: failure as Reply | PlainError, reason: attempt?.outcome?.reason, attempt };
  }
  const { kind, retryAfterMs } = ending;
  return {
    failure: { status: STATUS_OF_REFUSAL[kind], code: kind, message: explain(ending) },
    reason: kind,
    attempt,
    retryAfterMs,
  };
}
