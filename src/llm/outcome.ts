import type { ProviderError } from "../apis/failure.js";
import type { Usage } from "../apis/usage.js";
import type { AnswerFacts, PlainError } from "../apis/wire-api.js";
import { messageOf } from "../core/errors.js";
import type { Attempt } from "../core/loop/attempt.js";
import type { Failure, Success } from "../core/loop/outcome.js";
import { REASONS, type Reason } from "../core/reasons.js";
import type { Nanos } from "../store/store.js";
import type { HttpHead } from "../transport/transport.js";
import { encode } from "../util/bytes.js";
import { isTooDeep, type JsonObject, MOST_JSON_PARTS } from "../util/json.js";
import type { LlmTarget } from "./routing/target.js";

/** A response, whole. */
export interface Reply {
  readonly head: HttpHead;
  readonly body: Uint8Array;
}

/** What one attempt cost. */
export interface AttemptCost {
  /** `null` where the price is unknown. */
  readonly nanos: Nanos | null;
  readonly estimated: boolean;
  readonly usage: Usage | undefined;
  /** By prompt caching. */
  readonly saved?: Nanos | undefined;
}

/** What may be known of an attempt, however it ended. */
interface Observed {
  /** As it was on the wire, so 200 for an error inside a stream. */
  readonly status?: number | undefined;
  readonly requestId?: string | undefined;
  /** The provider's answer or error, where the caller has yet to be given it. */
  readonly reply?: Reply | undefined;
  /** The hints that were left out of the request. */
  readonly dropped?: readonly string[] | undefined;
  readonly facts?: AnswerFacts | undefined;
  /** A guess at the tokens of output that arrived. */
  readonly outputSeen?: number | undefined;
  /** Absent for a request that passes through unread. */
  readonly cost?: AttemptCost | undefined;
}

export interface Answer extends Success, Observed {
  /** The body of `reply`, parsed. */
  readonly json?: JsonObject;
  /** The request asked a question, and the model said nothing. A stream is then whole in `reply`. */
  readonly isEmpty?: boolean;
}

export interface LlmFailure extends Failure, Observed {
  /** Our own account of a failure that the provider gave none of. */
  readonly error?: PlainError | undefined;
  /** The provider's own words for its error. */
  readonly message?: string | undefined;
  /** The provider certainly did not run the request. */
  readonly refused?: boolean | undefined;
  /** The reply was in no API's format, as a maintenance page is, so no model wrote it. */
  readonly isForeign?: boolean | undefined;
}

/** How one HTTP attempt ended. */
export type LlmOutcome = Answer | LlmFailure;

export type LlmAttempt = Attempt<LlmTarget, LlmOutcome>;

/** A response with another body than the one that it came with. */
export function jsonReply(head: HttpHead, body: unknown): Reply {
  const { "content-length": _stale, ...headers } = head.headers;
  headers["content-type"] = "application/json";
  return { head: { ...head, headers }, body: encode(JSON.stringify(body)) };
}

/** An error that the provider reported. */
export function reported(failure: ProviderError, reply: Reply): LlmFailure {
  const { verdict, reason, retryAfterMs, refused, noRetry, message } = failure;
  return { verdict, reason, retryAfterMs, refused, reply, message, final: noRetry ? "target" : undefined };
}

/** An error that came inside a 200. It goes on with the status that it stands for, or an SDK would take it for an answer. */
export function reportedInside(failure: ProviderError, head: HttpHead, body: unknown): LlmFailure {
  const writable = isTooDeep(body) ? { error: { message: failure.message } } : body;
  return reported(failure, jsonReply({ ...head, status: failure.status, statusText: "" }, writable));
}

/** A failure that we found, and that no provider reported. */
export function ownFailure(reason: Reason, message: string): LlmFailure & { readonly error: PlainError } {
  const { verdict, status } = REASONS[reason];
  return { verdict, reason, error: { status, code: reason, message } };
}

/** A response that began well and cannot be used. The provider has probably done, and billed, the work. */
export function broken(reason: "cut_short" | "malformed" | "untranslatable", message: string): LlmFailure {
  return { ...ownFailure(reason, message), billed: true };
}

/** For an answer that its caller's API cannot hold. */
export function untranslatable(error: unknown): LlmFailure {
  return broken("untranslatable", `The answer could not be used: ${messageOf(error)}.`);
}

/** The same target would only send as much again, so it gets no other attempt. */
export function tooLarge(what: string, limitBytes: number): LlmFailure {
  const limit = limitBytes < 2 ** 20 ? `${limitBytes / 2 ** 10} KB` : `${limitBytes / 2 ** 20} MB`;
  return { ...ownFailure("too_large", `${what} passed the limit of ${limit}.`), billed: true };
}

export function tooDense(what: string): LlmFailure {
  const message = `${what} passed the limit of ${MOST_JSON_PARTS / 1e6} million JSON objects, arrays and members.`;
  return { ...ownFailure("too_large", message), billed: true };
}
