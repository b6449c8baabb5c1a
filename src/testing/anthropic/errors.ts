import type { ErrorName } from "../types.js";
import { bearerOf, type Failure, headerOf, type Vendor } from "../wire.js";
import { limits } from "./limits.js";

const INVALID = "invalid_request_error";

const ERRORS: Record<ErrorName, [status: number, type: string, message: string]> = {
  overloaded: [529, "overloaded_error", "Overloaded"],
  server_error: [500, "api_error", "Internal server error"],
  rate_limit: [
    429,
    "rate_limit_error",
    "This request would exceed the rate limit for your organization of 50 requests per minute.",
  ],
  no_credit: [
    400,
    INVALID,
    "Your credit balance is too low to access the Anthropic API. Please go to Plans & Billing to upgrade or purchase credits.",
  ],
  bad_key: [401, "authentication_error", "invalid x-api-key"],
  unknown_model: [404, "not_found_error", "model: {model}"],
  context_length: [400, INVALID, "prompt is too long: 215000 tokens > 200000 maximum"],
  content_policy: [400, INVALID, "Output blocked by content filtering policy"],
  bad_request: [400, INVALID, "messages: at least one message is required"],
};

function failure(status: number, type: string, message: string, requestId: string): Failure {
  const body = { type: "error", error: { type, message }, request_id: requestId };
  return { status, body };
}

export const anthropic: Vendor = {
  limits,
  keyOf: (request) => headerOf(request, "x-api-key") ?? bearerOf(request),
  requestIdHeader: "request-id",
  failure(name, { model, requestId, retryAfterMs }) {
    const [status, type, message] = ERRORS[name];
    // The real header is in whole seconds. A fraction, which SDKs accept, lets a test wait less than one.
    const headers = retryAfterMs === undefined ? undefined : { "retry-after": String(retryAfterMs / 1000) };
    return { ...failure(status, type, message.replace("{model}", model), requestId), headers };
  },
  rejection: ({ status, message }, requestId) =>
    failure(status, status === 404 ? "not_found_error" : INVALID, message, requestId),
};
