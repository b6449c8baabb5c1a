import type { Failure } from "../apis/failure.js";
import type { AnswerFacts, PlainError } from "../apis/wire-api.js";
import type { Outcome } from "../core/outcome.js";
import type { HttpHead } from "../transport/transport.js";
import { encode } from "./bytes.js";

/** A response, whole. */
export interface Reply {
  readonly head: HttpHead;
  readonly body: Uint8Array;
}

/** How one HTTP attempt ended. */
export interface LlmOutcome extends Outcome {
  /** As it was on the wire, so 200 for an error inside a stream. */
  readonly status?: number | undefined;
  readonly requestId?: string | undefined;
  /** The provider's answer or error, where the caller has yet to be given it. */
  readonly reply?: Reply | undefined;
  /** Our own account of a failure that the provider gave none of. */
  readonly error?: PlainError | undefined;
  readonly facts?: AnswerFacts | undefined;
  /** The provider certainly did not run the request. */
  readonly refused?: boolean | undefined;
}

/** An error that the provider reported. */
export function reported(failure: Failure, reply: Reply): LlmOutcome {
  const { verdict, reason, retryAfterMs, refused, noRetry } = failure;
  return { verdict, reason, retryAfterMs, refused, reply, final: noRetry ? "target" : undefined };
}

/** An error that came inside a 200. It goes on with the status that it stands for, or an SDK would take it for an answer. */
export function reportedInside(failure: Failure, head: HttpHead, body: unknown): LlmOutcome {
  const { "content-length": _stale, ...headers } = head.headers;
  headers["content-type"] = "application/json";
  return reported(failure, {
    head: { status: failure.status, statusText: "", headers },
    body: encode(JSON.stringify(body)),
  });
}

/** A response that began well and cannot be used. The provider has probably done, and billed, the work. */
export function broken(reason: "cut_short" | "malformed", message: string): LlmOutcome {
  return { verdict: "transient", reason, billed: true, error: { status: 502, code: reason, message } };
}

export function tooLarge(limitBytes: number): LlmOutcome {
  const message = `The response passed the limit of ${limitBytes / 2 ** 20} MB that is held in memory.`;
  return { verdict: "unfit", reason: "too_large", billed: true, error: { status: 502, code: "too_large", message } };
}
