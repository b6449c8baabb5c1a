import { REASONS, type Reason, type ReasonTraits } from "../core/reasons.js";
import { fields, isObject, type JsonObject, text } from "../util/json.js";
import { SHOULD_RETRY_HEADER } from "./headers.js";
import { waitHintMs } from "./wait-hints.js";

/** Header names are in lower case. */
export type HeaderMap = Readonly<Record<string, string | undefined>>;

/** What an error says, whichever way its body was shaped. */
export interface ErrorFacts {
  /** Absent for an error inside a 200 that names none. */
  readonly status: number | undefined;
  readonly codes: readonly unknown[];
  readonly message: string;
  readonly error: JsonObject;
}

/** Matches an error for which everything that is given holds. */
export interface ErrorRule {
  readonly reason: Reason;
  readonly status?: readonly number[];
  readonly code?: readonly string[];
  readonly message?: RegExp;
  readonly when?: (facts: ErrorFacts) => boolean;
}

/** How one provider reports errors. */
export interface ErrorDialect {
  /** The first match wins; where none does, the status decides. */
  readonly rules: readonly ErrorRule[];
  /** The status that an error's type or code would have had outside a stream. */
  readonly statusOfCode: Readonly<Record<string, number>>;
  /** A wait that the body asks for. */
  waitHintMs?(facts: ErrorFacts): number | undefined;
}

/** A provider's error, judged. */
export interface ProviderError {
  readonly verdict: ReasonTraits["verdict"];
  readonly reason: Reason;
  /** The error's own status, or the one that it stands for. Never a success. */
  readonly status: number;
  readonly message: string;
  readonly retryAfterMs: number | undefined;
  /** The provider turned the request away, and certainly did not run it. */
  readonly refused: boolean;
  /** The provider said that another try is pointless. */
  readonly noRetry: boolean;
}

/** A wait pauses its target for everyone, so a timestamp sent in place of seconds must not do so for decades. */
const LONGEST_WAIT_MS = 24 * 3_600_000;

export function judge(
  dialect: ErrorDialect,
  httpStatus: number | undefined,
  headers: HeaderMap,
  body: unknown,
): ProviderError {
  const facts = readFacts(dialect, httpStatus, headers, body);
  const reason = dialect.rules.find((rule) => matches(rule, facts))?.reason ?? reasonOfStatus(facts.status);
  const { verdict: usual, status: usualStatus } = REASONS[reason];
  const shouldRetry = headers[SHOULD_RETRY_HEADER];
  const verdict = shouldRetry === "true" && usual === "caller" ? "transient" : usual;
  const mayPass = verdict === "transient" || verdict === "throttled";
  const askedMs = mayPass ? (waitHintMs(headers) ?? dialect.waitHintMs?.(facts)) : undefined;
  return {
    verdict,
    reason,
    status: facts.status ?? usualStatus,
    message: facts.message,
    retryAfterMs: askedMs && Math.min(askedMs, LONGEST_WAIT_MS),
    refused:
      httpStatus === undefined
        ? verdict === "unusable"
        : usual !== "transient" || reason === "overloaded" || reason === "conflict",
    noRetry: mayPass && httpStatus !== undefined && shouldRetry === "false",
  };
}

/** Gemini may send an error body as the only item of a list. */
export const outOfList = (body: unknown): unknown => (Array.isArray(body) ? body[0] : body);

/** An error body's own words, in any of the APIs. */
export function messageIn(body: unknown): string | undefined {
  const { error, message } = fields(outOfList(body));
  return text(fields(error).message) ?? text(error) ?? text(message);
}

/** Whether a body is an error in an API's own shape, which may be passed on as it is. */
export const isApiError = (body: unknown): body is JsonObject => isObject(fields(body).error);

/** Whether a body that came with a 200 is an error. */
export function hasError(body: unknown): boolean {
  const { error, object, message, detail, id } = fields(outOfList(body));
  // API gateways and web frameworks complain in a bare `message` or `detail`.
  return (
    isObject(error) || object === "error" || (text(error) ?? (id ? undefined : text(message ?? detail))) !== undefined
  );
}

/** It may come with a namespace before it, or an address after it. */
export const awsErrorName = (headers: HeaderMap, body: JsonObject): string | undefined =>
  (headers["x-amzn-errortype"] ?? text(body.__type))?.split(":")[0]?.split("#").at(-1);

const LONGEST_MESSAGE = 4096;

function readFacts(
  { statusOfCode }: ErrorDialect,
  httpStatus: number | undefined,
  headers: HeaderMap,
  body: unknown,
): ErrorFacts {
  const outer = fields(outOfList(body));
  const error = isObject(outer.error) ? outer.error : outer;
  const codes = [fields(error.details).error_code, error.code, error.status, error.type, awsErrorName(headers, outer)];
  const implied = codes
    .filter((code) => typeof code !== "object")
    .map((code) => (typeof code === "string" && Object.hasOwn(statusOfCode, code) ? statusOfCode[code] : Number(code)))
    .find((status) => status !== undefined && Number.isInteger(status) && status >= 400 && status < 600);
  const message = text(error.message) ?? text(error.detail) ?? text(outer.error) ?? text(body) ?? "";
  return { status: httpStatus ?? implied, codes, message: message.slice(0, LONGEST_MESSAGE), error };
}

function matches({ status, code, message, when }: ErrorRule, facts: ErrorFacts): boolean {
  return (
    (!status || facts.status === undefined || status.includes(facts.status)) &&
    (!code || code.some((wanted) => facts.codes.includes(wanted))) &&
    (!message || message.test(facts.message)) &&
    (!when || when(facts))
  );
}

function reasonOfStatus(status: number | undefined): Reason {
  if (status === 529) return "overloaded";
  if (status === undefined || status === 408 || status === 499 || status >= 500) return "server_error";
  if (status === 409) return "conflict";
  if (status === 429) return "rate_limited";
  if (status === 401 || status === 403) return "bad_key";
  return status === 402 ? "no_credit" : "bad_request";
}
