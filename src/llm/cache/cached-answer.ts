import type { HttpHead, HttpHeaders } from "../../transport/transport.js";
import { ByteQueue, decode, encode } from "../../util/bytes.js";
import type { Reply } from "../outcome.js";
import type { CallRecord } from "../record/records.js";

/** Where an answer came from. */
export interface Origin extends Pick<CallRecord, "target" | "model" | "responseId" | "stopReason" | "dropped"> {
  /** Of the attempt that gave it. */
  readonly costUsd: number | null;
  readonly tookMs: number;
}

/** An answer as one call got it, for others to be given. */
export interface CachedAnswer extends Origin {
  /** In epoch milliseconds. */
  readonly madeAt: number;
  readonly contentType: string | undefined;
  readonly body: Uint8Array;
}

const NEWLINE = 10;
/** The rest speak of one exchange or one moment, as cookies and rate limits do. */
const SHARED_HEADERS = ["content-type", "cache-control", "retry-after", "x-stormjib-target", "x-stormjib-dropped"];

export function originOf({ target, model, responseId, stopReason, dropped, attempts }: CallRecord): Origin {
  const { costUsd = null, durationMs: tookMs = 0 } = attempts.find(({ verdict }) => verdict === "ok") ?? {};
  return { target, model, responseId, stopReason, dropped, costUsd, tookMs };
}

export function cachedAnswer(record: CallRecord, { head, body }: Reply, madeAt: number): CachedAnswer {
  return { ...originOf(record), madeAt, contentType: head.headers["content-type"], body };
}

/** One line of JSON, and then the body. */
export function toBytes({ body, ...about }: CachedAnswer): Uint8Array {
  const bytes = new ByteQueue();
  bytes.push(encode(`${JSON.stringify(about)}\n`));
  bytes.push(body);
  return bytes.take();
}

export function fromBytes(bytes: Uint8Array): CachedAnswer {
  const lineEnd = bytes.indexOf(NEWLINE);
  return Object.assign(JSON.parse(decode(bytes.subarray(0, lineEnd))), { body: bytes.subarray(lineEnd + 1) });
}

export function headOf({ contentType = "application/json", madeAt }: CachedAnswer, now: number): HttpHead {
  const age = String(Math.max(0, Math.floor((now - madeAt) / 1000)));
  return { status: 200, statusText: "OK", headers: { "content-type": contentType, age } };
}

/** The head of one call's response, for another call that shares it. */
export function sharedHead({ status, statusText, headers: all }: HttpHead): HttpHead {
  const headers: HttpHeaders = { "x-stormjib-attempts": "0", "x-stormjib-cost-usd": "0" };
  for (const name of SHARED_HEADERS) if (all[name] !== undefined) headers[name] = all[name];
  return { status, statusText, headers };
}
