/// <reference types="node" preserve="true" />
import type { IncomingHttpHeaders } from "node:http";

export interface ProviderOptions {
  /** With a key, any other gets that API's bad-key error. Without one, any key or none passes. */
  apiKey?: string;
  /** Default: any free port. */
  port?: number;
  /** Default: none. */
  limits?: RateLimits;
  batches?: BatchOptions;
}

/** How the three batch APIs behave. Each line of a batch gets the reply of `always`, and one that stalls never ends. */
export interface BatchOptions {
  /** How long a batch takes. Its lines finish evenly over that time. Default: 0. */
  durationMs?: number;
  /** When a batch that has not ended expires. Default: a day. */
  expiresAfterMs?: number;
  /** The most lines in one batch. Default: that API's own limit. */
  maxRequests?: number;
  /** The most lines in all of OpenAI's unfinished batches. One that passes it fails, as for a full token queue. */
  maxQueued?: number;
  /**
   * The reply to a request that uploads, creates, polls, lists, cancels or downloads, when `next` has queued none. A
   * fault anywhere past `at: "request"` strikes after the request has taken effect, as a lost reply does.
   */
  control?(request: ReceivedRequest): Reply;
}

export interface ReceivedBatch {
  readonly id: string;
  readonly vendor: "anthropic" | "openai" | "gemini";
  /** The id of each line, in order. */
  readonly lineIds: readonly string[];
  /** The lines that have been run so far, each as the request that it stands for. */
  readonly requests: ReceivedRequest[];
  readonly state: "running" | "completed" | "cancelled" | "expired" | "failed";
}

/** Token buckets, one set for each model, counted and reported as the API that is called does it. */
export interface RateLimits {
  requestsPerMinute?: number;
  tokensPerMinute?: number;
  inputTokensPerMinute?: number;
  outputTokensPerMinute?: number;
  /** How many seconds' worth a bucket holds. Default: 60. */
  burstSeconds?: number;
  /** Whether responses report on the limits. Default: true. */
  headers?: boolean;
  /** Whether a refusal says how long to wait. Default: true. */
  retryAfter?: boolean;
}

export interface Provider {
  /** `http://127.0.0.1:PORT`. Endpoints are matched by the end of the path, so any prefix may follow. */
  readonly url: string;
  /** Every request so far, oldest first. A long run may empty it with `requests.length = 0`. */
  readonly requests: ReceivedRequest[];
  /** Every batch so far, oldest first. Their lines are not among `requests`. */
  readonly batches: readonly ReceivedBatch[];
  /** How many requests are being served now. */
  readonly open: number;
  /** The most that were served at once. */
  readonly peak: number;
  /** Queues one reply for each coming request. A rejected request uses up none. */
  next(...replies: Reply[]): Provider;
  /** Sets the reply for when the queue is empty. Default: `{}`, a healthy answer. */
  always(reply: Reply | ((request: ReceivedRequest) => Reply)): Provider;
  /** Destroys every socket and clears every timer. Rejects if a function given to `always` threw. */
  close(): Promise<void>;
}

/** What to do with one request. `{}` is a healthy answer, in the format of whichever API was called. */
export interface Reply {
  /** Streamed a word at a time. Default: `DEFAULT_TEXT`, or none with `toolCalls`. */
  text?: string;
  /** Streamed arguments come in several pieces, except from Gemini, which sends each call whole. */
  toolCalls?: ToolCall[];
  /** Sent in that API's reasoning form, with a signature that only this provider accepts back. */
  thinking?: string;
  /** Default: `"end"`. */
  stop?: "end" | "length" | "refusal";
  /** Default: estimated from sizes. */
  usage?: Partial<Usage>;
  /** Time before the response headers. */
  delayMs?: number;
  /** Sends the headers at once and spreads the body over this long. Without it, the body is one write. */
  durationMs?: number;
  headers?: Record<string, string>;
  /** That API's own status and body for this error. Anywhere past `at: "request"`, it comes inside a 200. */
  error?: ErrorName;
  /** The wait hint that goes with `error`, in that API's own form. */
  retryAfterMs?: number;
  fault?: Fault;
  /** Where `error` or `fault` strikes. Default: `"midway"` for `end` and `malformed`, else `"request"`. */
  at?: FaultPoint;
  /** Sent as it is, on any path. A `reset` or `stall` fault follows its body. */
  raw?: RawReply;
}

export interface ToolCall {
  name: string;
  /** For a `custom` tool in Responses, `{ input: text }`. */
  input: object;
}

/** The cache counts are parts of `inputTokens`, and `reasoningTokens` is a part of `outputTokens`. */
export interface Usage {
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
  reasoningTokens: number;
}

export type ErrorName = (typeof ERROR_NAMES)[number];
export const ERROR_NAMES = [
  "overloaded",
  "server_error",
  "rate_limit",
  "no_credit",
  "bad_key",
  "unknown_model",
  "context_length",
  "content_policy",
  "bad_request",
] as const;

/**
 * - `reset`: the socket is destroyed, after what came before was flushed.
 * - `end`: a clean end with no terminal marker.
 * - `stall`: silence, until the client leaves.
 * - `malformed`: an event or body that is not JSON, after which the response goes on to its normal end.
 */
export type Fault = (typeof FAULTS)[number];
export const FAULTS = ["reset", "end", "stall", "malformed"] as const;

/**
 * - `request`: before any response.
 * - `headers`: after the headers of a 200.
 * - `opening`: after a stream's opening events, before any content.
 * - `midway`: after about two thirds of the content deltas, or of a JSON body.
 */
export type FaultPoint = (typeof FAULT_POINTS)[number];
export const FAULT_POINTS = ["request", "headers", "opening", "midway"] as const;

export interface RawReply {
  /** Default: 200. */
  status?: number;
  headers?: Record<string, string>;
  /** An array of strings or bytes is sent as separate writes, and any other object as JSON. */
  body: string | Uint8Array | object | (string | Uint8Array)[];
}

export interface ReceivedRequest {
  /** Gemini's embedding methods count as `embeddings`, and token counting and compaction as `other`. */
  api: "messages" | "chat" | "responses" | "gemini" | "embeddings" | "other";
  method: string;
  /** With its query. */
  path: string;
  headers: IncomingHttpHeaders;
  /** The body, if it is a JSON object. */
  body: Record<string, unknown> | undefined;
  raw: Buffer;
  model: string | undefined;
  stream: boolean;
  /** For a line of a batch, that batch's id. */
  batch?: string;
  /** When it arrived, by `performance.now()`. */
  at: number;
  /** The status, once headers were sent. */
  status: number | undefined;
  /** `faulted` is by the script, `rejected` is by validation or a rate limit, and `abandoned` means that the client left first. */
  state: "open" | "answered" | "faulted" | "rejected" | "abandoned";
  /** The usage of the answer that it began to send, even if that was then cut short. */
  usage: Usage | undefined;
}
