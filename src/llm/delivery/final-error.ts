import type { PlainError } from "../../apis/wire-api.js";
import { explain } from "../../core/errors.js";
import type { Ending, InternalError, WaitDenied } from "../../core/loop/outcome.js";
import { traitsOf } from "../../core/reasons.js";
import { type LlmAttempt, type LlmFailure, ownFailure, type Reply } from "../outcome.js";

/** The error that a failed call ends with, and the attempt that it came from. */
export interface FinalError {
  readonly failure: Reply | PlainError;
  readonly reason: string | undefined;
  readonly attempt?: LlmAttempt;
  readonly retryAfterMs?: number | undefined;
}

/** The best target's last error as it came, else another target's, else our own. */
export function finalError(
  attempts: readonly LlmAttempt[],
  last: LlmAttempt | undefined,
  committed: LlmAttempt | undefined,
  ending: Exclude<Ending, { kind: "abort" }>,
): FinalError {
  if (ending.kind === "internal_error") return { ...ownError(ending), attempt: committed };
  const lastFailure = failureOf(last);
  // An attempt speaks for the call if the caller has its bytes, if it could not be retried, or if it found the request at fault.
  const isDecisive = lastFailure?.final === "call" || (ending.kind === "settled" && lastFailure?.verdict === "caller");
  const rejected = ending.kind === "deadline" ? undefined : attempts.findLast(isRejected);
  const attempt = committed ?? (isDecisive ? last : (rejected ?? mostTelling(attempts)));
  const failure = failureOf(attempt)?.reply ?? failureOf(attempt)?.error;
  if (ending.kind === "settled" || rejected || (failure && ("head" in failure || ending.kind !== "deadline")))
    return { failure: failure ?? UNEXPLAINED, reason: attempt?.outcome?.reason, attempt };
  return { ...ownError(ending), attempt, retryAfterMs: ending.retryAfterMs };
}

/** For an attempt whose own code threw while it was being stopped. */
const UNEXPLAINED = ownFailure("internal_error", "The call failed on an unexpected error.").error;

function ownError(ending: InternalError | WaitDenied): FinalError {
  return { failure: ownFailure(ending.kind, explain(ending)).error, reason: ending.kind };
}

const isRejected = ({ outcome }: LlmAttempt) => traitsOf(outcome?.reason).isRejection;

function failureOf(attempt: LlmAttempt | undefined): LlmFailure | undefined {
  return attempt?.outcome?.verdict === "ok" ? undefined : attempt?.outcome;
}

function mostTelling(attempts: readonly LlmAttempt[]): LlmAttempt | undefined {
  const failed = attempts.filter(({ outcome }) => outcome?.reason !== "lost_race").reverse();
  const reported = failed.filter(({ outcome }) => outcome?.reply).sort((a, b) => a.target.rank - b.target.rank);
  // A backup that would not take the request says less about the outage than the silence of the target before it.
  const telling = reported.find(
    ({ outcome, target }) => outcome?.verdict !== "unfit" || !failed.some((other) => other.target.rank < target.rank),
  );
  return telling ?? failed.find(({ outcome }) => !outcome?.reply) ?? failed[0];
}
