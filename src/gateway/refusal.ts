import type { IncomingMessage, ServerResponse } from "node:http";
import type { HeaderMap } from "../apis/failure.js";
import { servedPath, vendorAt, whatIsMissing } from "../apis/index.js";
import type { PlainError } from "../apis/wire-api.js";
import { messageOf } from "../core/errors.js";
import type { Reason } from "../core/reasons.js";
import type { LlmRequest } from "../llm/request.js";
import { decode } from "../util/bytes.js";
import { clip } from "../util/clip.js";
import { isObject } from "../util/json.js";

/** How long a refused client may go on sending. Hanging up on it sooner would lose it our answer. */
const UNWANTED_UPLOAD_MS = 2000;

/** Why the gateway itself turns a request away. */
export interface Refusal extends PlainError {
  readonly code: Reason;
  readonly headers?: Readonly<Record<string, string>>;
}

export function notFound(method: string, pathname: string): Refusal {
  const message = `This gateway does not serve ${method} ${clip(pathname)}.${hintFor(pathname)}`;
  return { status: 404, code: "not_found", message };
}

function hintFor(pathname: string): string {
  if (servedPath(pathname)) return " It takes only POST there.";
  const isMisplaced = servedPath(`/v1${pathname}`) ?? /^\/v1\/v1/.test(pathname);
  return isMisplaced ? " An OpenAI client's base URL ends in /v1, and the others' do not." : "";
}

/** On this status a client turns to HTTP at once, where on a 404 it would try again. */
export const NO_WEBSOCKET: Refusal = {
  status: 426,
  code: "not_found",
  message: "This gateway serves no WebSockets. Use HTTP.",
};

export const REPEATED_MEMBER: Refusal = {
  status: 400,
  code: "bad_request",
  message: "The body gives one of its fields twice.",
};

export function modelNotAllowed(model: string): Refusal {
  const message = `This key may not use the model ${JSON.stringify(clip(model))}.`;
  return { status: 403, code: "model_not_allowed", message };
}

/** For a request in which no call could be found. */
export function unreadable({ http, pathname }: LlmRequest): Refusal {
  const refusal = (message: string): Refusal => ({ status: 400, code: "bad_request", message });
  try {
    if (!isObject(JSON.parse(decode(http.body as Uint8Array)))) return refusal("The body must be a JSON object.");
  } catch (error) {
    return refusal(`The body is not valid JSON: ${messageOf(error)}`);
  }
  return refusal(whatIsMissing(pathname));
}

/** Answers in the format of the API that the client speaks. */
export function refuse(response: ServerResponse, pathname: string, refusal: Refusal): void {
  const request = response.req;
  const vendor = vendorAt(pathname, request.headers as HeaderMap);
  const body = Buffer.from(JSON.stringify(vendor.errorBody({ ...refusal, message: `Stormjib: ${refusal.message}` })));
  const isUploading = !request.complete && hasBody(request);
  if (isUploading) response.shouldKeepAlive = false;
  response.writeHead(refusal.status, {
    ...refusal.headers,
    "content-type": "application/json",
    "content-length": body.length,
  });
  if (!isUploading) {
    response.end(body);
    return;
  }
  response.write(body);
  const overdue = setTimeout(() => response.destroy(), UNWANTED_UPLOAD_MS);
  response.on("close", () => clearTimeout(overdue));
  request.on("end", () => response.end()).resume();
}

function hasBody({ headers }: IncomingMessage): boolean {
  return Number(headers["content-length"]) > 0 || headers["transfer-encoding"] !== undefined;
}
