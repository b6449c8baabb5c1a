import type { ErrorName } from "../types.js";
import { bracketed, type Flaw, reject } from "../validation.js";
import { bearerOf, headerOf, type Vendor } from "../wire.js";
import { limits } from "./limits.js";

const INVALID = "invalid_request_error";

const ERRORS: Record<ErrorName, [status: number, type: string, code: string | null, message: string]> = {
  overloaded: [
    503,
    "service_unavailable_error",
    "server_is_overloaded",
    "Our servers are currently overloaded. Please try again later.",
  ],
  server_error: [
    500,
    "server_error",
    "server_error",
    "The server had an error while processing your request. Sorry about that!",
  ],
  rate_limit: [
    429,
    "requests",
    "rate_limit_exceeded",
    "Rate limit reached for {model} in organization org-test on requests per min (RPM): Limit 500, Used 500, Requested 1.",
  ],
  no_credit: [
    429,
    "insufficient_quota",
    "insufficient_quota",
    "You exceeded your current quota, please check your plan and billing details.",
  ],
  bad_key: [401, INVALID, "invalid_api_key", "Incorrect API key provided."],
  unknown_model: [
    404,
    INVALID,
    "model_not_found",
    "The model `{model}` does not exist or you do not have access to it.",
  ],
  context_length: [
    400,
    INVALID,
    "context_length_exceeded",
    "Your input exceeds the context window of this model. Please adjust your input and try again.",
  ],
  content_policy: [
    400,
    INVALID,
    "invalid_prompt",
    "Invalid prompt: your prompt was flagged as potentially violating our usage policy.",
  ],
  bad_request: [400, INVALID, "invalid_value", "Invalid value: 'robot'. Supported values are: 'assistant' and 'user'."],
};

export const openai: Vendor = {
  limits,
  keyOf: (request) => bearerOf(request) ?? headerOf(request, "api-key"),
  requestIdHeader: "x-request-id",
  failure(name, { model, retryAfterMs }) {
    const [status, type, code, template] = ERRORS[name];
    const error = { message: template.replace("{model}", model), type, param: null, code };
    if (retryAfterMs === undefined) return { status, body: { error } };
    const wait = retryAfterMs < 1000 ? `${retryAfterMs}ms` : `${retryAfterMs / 1000}s`;
    if (name === "rate_limit") error.message += ` Please try again in ${wait}.`;
    const headers = { "retry-after-ms": String(retryAfterMs), "retry-after": String(Math.ceil(retryAfterMs / 1000)) };
    return { status, headers, body: { error } };
  },
  rejection: ({ status, message, param, code }) => ({
    status,
    body: { error: { message, type: INVALID, param, code } },
  }),
};

export function rejectFlaw({ kind, path, detail }: Flaw): never {
  const param = bracketed(path);
  if (kind === "missing") rejectMissing(param);
  if (kind === "unknown") reject(`Unknown parameter: '${param}'.`, { param, code: "unknown_parameter" });
  rejectInvalid(param, detail);
}

export function rejectMissing(param: string): never {
  reject(`Missing required parameter: '${param}'.`, { param, code: "missing_required_parameter" });
}

export function rejectInvalid(param: string, detail: string): never {
  reject(`Invalid '${param}': ${detail}.`, { param, code: "invalid_value" });
}
