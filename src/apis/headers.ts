import type { RedirectRules } from "../transport/redirects.js";
import type { HeaderMap } from "./failure.js";

/** The query parameter that may carry a caller's credential. */
export const KEY_PARAMETER = "key";
/** Headers that carry a caller's credential, in the order they are looked at. */
export const CREDENTIAL_HEADERS = ["x-api-key", "x-goog-api-key", "api-key", "authorization"];
/** Headers that mean something only together with that credential. */
export const ACCOUNT_HEADERS = [
  "openai-organization",
  "openai-project",
  "anthropic-workspace-id",
  "x-goog-user-project",
  "x-amz-date",
  "x-amz-security-token",
  "x-amz-content-sha256",
];
/** Headers that shape the request and hold no secret. No other follows a call to another origin. */
export const PORTABLE_HEADER =
  /^(accept|content-type|user-agent|traceparent|tracestate|anthropic-(version|beta|dangerous-direct-browser-access)|openai-beta|x-goog-api-client|x-server-timeout|x-stainless-.*)$/;
/** Those of them that mean the same in every API. */
export const UNIVERSAL_HEADER = /^(user-agent|traceparent|tracestate)$/;
/** Query parameters that hold no secret. */
export const PORTABLE_QUERY = ["alt", "beta"];

/** The header in which a server tells an SDK whether to try again. */
export const SHOULD_RETRY_HEADER = "x-should-retry";

/** Headers that describe one request's journey or its client, and not what it asks or who asks it. */
const INCIDENTAL_HEADER =
  /^(user-agent|accept-encoding|content-length|trace(parent|state)|sentry-trace|x-cloud-trace-context|baggage|b3|x-goog-api-client|x-server-timeout|(x-stainless|amz-sdk|x-b3|x-datadog)-.*)$|idempotency-key|(trace|request|correlation)[-_]id$/;

/** Whether another value of this header may get another answer. One that is unknown may be a proxy's credential or session. */
export function shapesAnswer(name: string): boolean {
  return !INCIDENTAL_HEADER.test(name);
}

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

export const REDIRECT_RULES: RedirectRules = {
  keyParameter: KEY_PARAMETER,
  harmlessHeader: /^anthropic-(version|beta)$/,
};

/** Version 1, which Gemini CLI has, may read past an error event. */
const NEWER_GOOGLE_SDK = /google-genai-sdk\/(?![01]\.)/;

/** The vendors' own SDKs throw on a stream's error event, and hang up. Other readers may not notice one. */
export const stopsAtErrorEvent = (headers: Readonly<Record<string, unknown>>): boolean =>
  headers["x-stainless-lang"] !== undefined || NEWER_GOOGLE_SDK.test(String(headers["x-goog-api-client"]));
