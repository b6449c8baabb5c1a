import type { Failure } from "../apis/failure.js";
import type { AnswerFacts, PlainError } from "../apis/wire-api.js";
import { messageOf } from "../core/errors.js";
import type { Attempt } from "../core/loop/attempt.js";
import type { Outcome } from "../core/loop/outcome.js";
import type { HttpHead } from "../transport/transport.js";
import { encode } from "../util/bytes.js";
import { isTooDeep } from "../util/json.js";
import type { AttemptCost } from "./billing/attempt-cost.js";
import type { LlmTarget } from "./routing/target.js";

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
  /** The provider's own words for its error. */
  readonly message?: string | undefined;
  /** The hints that were left out of the request. */
  readonly dropped?: readonly string[] | undefined;
  readonly facts?: AnswerFacts | undefined;
  /** A guess at the tokens of output that arrived. */
  readonly outputSeen?: number | undefined;
  /** Absent for a request that passes through unread. */
  readonly bill?: AttemptCost | undefined;
  /** The provider certainly did not run the request. */
  readonly refused?: boolean | undefined;
}

export type LlmAttempt = Attempt<LlmTarget, LlmOutcome>;

/** A response with another body than the one that it came with. */
export function jsonReply(head: HttpHead, body: unknown): Reply {
  const { "content-length": _stale, ...headers } = head.headers;
  headers["content-type"] = "application/json";
  return { head: { ...head, headers }, body: encode(JSON.stringify(body)) };
}

/** An error that the provider reported. */
export function reported(failure: Failure, reply: Reply): LlmOutcome {
  const { verdict, reason, retryAfterMs, refused, noRetry, message } = failure;
  return { verdict, reason, retryAfterMs, refused, reply, message, final: noRetry ? "target" : undefined };
}

/** An error that came inside a 200. It goes on with the status that it stands for, or an SDK would take it for an answer. */
export function reportedInside(failure: Failure, head: HttpHead, body: unknown): LlmOutcome {
  const writable = isTooDeep(body) ? { error: { message: failure.message } } : body;
  return reported(failure, jsonReply({ ...head, status: failure.status, statusText: "" }, writable));
}

/** A response that began well and cannot be used. The provider has probably done, and billed, the work. */
export function broken(reason: "cut_short" | "malformed" | "untranslatable", message: string): LlmOutcome {
  return { verdict: "transient", reason, billed: true, error: { status: 502, code: reason, message } };
}

/** For an answer that its caller's API cannot hold. */
export function untranslatable(error: unknown): LlmOutcome {
  return broken("untranslatable", `The answer could not be used: ${messageOf(error)}.`);
}

/** The same target would only send as much again, so it gets no other attempt. */
export function tooLarge(what: string, limitBytes: number): LlmOutcome {
  const limit = limitBytes < 2 ** 20 ? `${limitBytes / 2 ** 10} KB` : `${limitBytes / 2 ** 20} MB`;
  const message = `${what} passed the limit of ${limit}.`;
  return { verdict: "unfit", reason: "too_large", billed: true, error: { status: 502, code: "too_large", message } };
}
