import type { HeaderMap } from "../apis/failure.js";
import { judgeError } from "../apis/index.js";
import { isStormjibError } from "../core/errors.js";
import type { Failure } from "../core/loop/outcome.js";
import { causes, networkFault } from "../transport/network-errors.js";
import { fields, isObject, type JsonObject, parseJson } from "../util/json.js";

export interface Judged extends Failure {
  readonly status?: number | undefined;
}

/** Says whether an error that would not be retried by default should be. */
export type RetryIf = (error: unknown) => boolean;

const BUGS = [TypeError, ReferenceError, SyntaxError, RangeError, EvalError, URIError].map(({ name }) => name);

/** Judges what a function threw: an SDK's or an HTTP client's error, a network failure, or anything else. */
export function judgeThrown(error: unknown, retryIf: RetryIf | undefined): Judged {
  // `fetch` reports network failures as `TypeError`s too.
  const isBug = BUGS.includes(String(fields(error).name)) && !networkFault(error);
  if (isBug) return { verdict: "caller", reason: "programming_error" };
  const known = recognise(error);
  if (known && (known.verdict === "transient" || known.verdict === "throttled") && !known.final) return known;
  // Such an error is often thrown over an answer that has been paid for.
  if (retryIf?.(error))
    return { verdict: "transient", reason: known?.reason ?? "error", status: known?.status, billed: true };
  return known ?? { verdict: "caller", reason: "error" };
}

function recognise(error: unknown): Judged | undefined {
  if (isStormjibError(error) && (error.code === "timeout" || error.code === "broken_stream")) {
    return { verdict: "transient", reason: error.code, billed: true };
  }
  const chain = causes(error);
  for (const link of chain) {
    const judged = httpFailure(link);
    if (judged) return judged;
  }
  const fault = networkFault(error);
  if (fault) return { verdict: "transient", reason: fault, final: fault === "untrusted" ? "target" : undefined };
  // The SDKs' classes leave `name` as "Error".
  const names = chain.flatMap((link) => [link.name, link.constructor?.name]);
  if (names.includes("APIConnectionTimeoutError") || names.includes("TimeoutError")) {
    return { verdict: "transient", reason: "timeout", billed: true };
  }
  return names.includes("APIConnectionError") ? { verdict: "transient", reason: "connection_lost" } : undefined;
}

function httpFailure(error: JsonObject): Judged | undefined {
  const response = fields(error.response);
  const status = [
    error.status,
    error.statusCode,
    response.status,
    response.statusCode,
    fields(error.$metadata).httpStatusCode,
  ].find((candidate): candidate is number => typeof candidate === "number" && candidate >= 400 && candidate < 600);
  // An SDK throws an error from inside a stream with its body and no status.
  if (status === undefined && !(isObject(error.error) && "headers" in error)) return undefined;
  const headers = readHeaders(error.headers ?? error.responseHeaders ?? response.headers);
  const { verdict, reason, retryAfterMs, noRetry } = judgeError(status, headers, readBody(error, response));
  return { verdict, reason, status, retryAfterMs, final: noRetry ? "target" : undefined };
}

function readHeaders(headers: unknown): HeaderMap {
  if (!isObject(headers)) return {};
  const entries = Symbol.iterator in headers ? [...(headers as Iterable<[string, unknown]>)] : Object.entries(headers);
  return Object.fromEntries(entries.map(([name, value]) => [name.toLowerCase(), String(value)]));
}

/** Each SDK keeps the body somewhere else; Google's has it in the message. */
function readBody(error: JsonObject, response: JsonObject): unknown {
  const body = error.error ?? error.responseBody ?? response.data ?? error.message;
  if (typeof body !== "string") return body;
  return parseJson(body.slice(Math.max(0, body.search(/[[{]/)))) ?? { code: error.code, message: body };
}
