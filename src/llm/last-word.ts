import type { PlainError } from "../apis/wire-api.js";
import { explain } from "../core/errors.js";
import type { Ending } from "../core/outcome.js";
import type { LlmAttempt } from "./http-work.js";
import type { Reply } from "./outcome.js";

/** The error that a failed call ends with, and the attempt that it came from. */
export interface LastWord {
  readonly failure: Reply | PlainError;
  readonly reason: string | undefined;
  readonly attempt?: LlmAttempt;
  readonly retryAfterMs?: number | undefined;
}

const STATUS_OF_REFUSAL = { circuit_open: 503, paused: 429, queue_full: 429, deadline: 504 };

/** The best target's last error as it came, else another target's, else our own. */
export function lastWord(attempts: readonly LlmAttempt[], ending: Exclude<Ending, { kind: "abort" }>): LastWord {
  const last = attempts.at(-1);
  // The request's own fault, or one that could not be retried, is what the caller has to know about.
  const isDecisive =
    last?.outcome?.final === "call" || (ending.kind === "settled" && last?.outcome?.verdict === "caller");
  const reported = attempts.filter(({ outcome }) => outcome?.reply).reverse();
  const attempt = isDecisive ? last : (reported.sort((a, b) => a.target.rank - b.target.rank)[0] ?? last);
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
