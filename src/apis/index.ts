import { countTokens } from "./anthropic/count-tokens.js";
import { messages } from "./anthropic/messages.js";
import { anthropic } from "./anthropic/vendor.js";
import { type ErrorDialect, type Failure, type HeaderMap, judge } from "./failure.js";
import { embedContent } from "./gemini/embed.js";
import { generateContent } from "./gemini/generate.js";
import { gemini } from "./gemini/vendor.js";
import { chat } from "./openai/chat.js";
import { embeddings } from "./openai/embeddings.js";
import { responses } from "./openai/responses.js";
import { openai } from "./openai/vendor.js";
import type { Vendor, WireApi } from "./wire-api.js";

const WIRE_APIS = [chat, messages, responses, generateContent, embeddings, embedContent];
const SERVED_APIS = [...WIRE_APIS, countTokens];
const VENDORS = [anthropic, gemini, openai];

/** With `routesByModel`, also the APIs that need routing only where a request has no origin of its own to pass through to. */
export function wireApiAt(path: string, query: string, headers: HeaderMap, routesByModel = false): WireApi | undefined {
  return (routesByModel ? SERVED_APIS : WIRE_APIS).find((api) => api.serves(path, query, headers));
}

export function vendorOf(headers: HeaderMap): Vendor {
  return VENDORS.find((vendor) => vendor.recognises(headers)) ?? openai;
}

export function onlyReads(path: string): boolean {
  return VENDORS.some((vendor) => vendor.onlyReads(path));
}

/**
 * Every vendor's way of failing, as one. A proxy or a cloud often answers in one API with another's errors, and a
 * thrown error does not say where it came from; the vendors' codes and wordings do not collide.
 */
const ANY_ERRORS: ErrorDialect = {
  rules: VENDORS.flatMap(({ errors }) => errors.rules),
  statusOfCode: Object.assign({}, ...VENDORS.map(({ errors }) => errors.statusOfCode)),
  waitHintMs: (facts) => VENDORS.map(({ errors }) => errors.waitHintMs?.(facts)).find((ms) => ms !== undefined),
};

/** Judges an error by its body as well as its status, which is `undefined` for an error inside a 200. */
export function judgeError(status: number | undefined, headers: HeaderMap, body: unknown): Failure {
  return judge(ANY_ERRORS, status, headers, body);
}

/** Headers that carry a caller's credential, in the order they are looked at. */
export const CREDENTIAL_HEADERS = ["x-api-key", "x-goog-api-key", "api-key", "authorization"];
/** Headers that mean something only together with that credential. */
export const ACCOUNT_HEADERS = [
  "openai-organization",
  "openai-project",
  "anthropic-workspace-id",
  "x-goog-user-project",
];
/** Headers that shape the request and hold no secret. No other follows a call to another origin. */
export const PORTABLE_HEADER =
  /^(accept|content-type|user-agent|traceparent|tracestate|anthropic-(version|beta|dangerous-direct-browser-access)|openai-beta|x-goog-api-client|x-server-timeout|x-stainless-.*)$/;
/** Those of them that mean the same in every API. */
export const UNIVERSAL_HEADER = /^(user-agent|traceparent|tracestate)$/;
/** Query parameters that hold no secret. */
export const PORTABLE_QUERY = ["alt", "beta"];

/** What an SDK says about itself: how long it will wait, and how often it has tried already. */
export function sdkHints(headers: HeaderMap): { readonly timeoutMs: number; readonly retries: number } {
  const seconds = Number(headers["x-stainless-timeout"] ?? headers["x-server-timeout"]);
  return {
    timeoutMs: seconds > 0 ? seconds * 1000 : Infinity,
    retries: Number(headers["x-stainless-retry-count"]) || 0,
  };
}

export function requestIdIn(headers: HeaderMap): string | undefined {
  return headers["request-id"] ?? headers["x-request-id"] ?? headers["apim-request-id"] ?? headers["x-amzn-requestid"];
}

const GENERATES_TEXT =
  /(?<!\/chat)\/completions\/?$|\/(chat\/completions|responses|v1\/messages)\/$|\/responses\/compact$|[gG]enerateContent$/;
const GENERATES_MEDIA = /\/(images|audio|videos)(\/|$)|:predict\w*$/;

/** For a POST that passes through unread, what a model would make for it. */
export function passThroughOutput(path: string): "text" | "media" | undefined {
  return GENERATES_TEXT.test(path) ? "text" : GENERATES_MEDIA.test(path) ? "media" : undefined;
}
