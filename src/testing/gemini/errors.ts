import type { ErrorName } from "../types.js";
import { bracketed, type Flaw, reject } from "../validation.js";
import { bearerOf, type Failure, headerOf, queryOf, type Vendor } from "../wire.js";
import { limits } from "./limits.js";

const INVALID = "INVALID_ARGUMENT";

const detail = (type: string, fields: object) => ({ "@type": `type.googleapis.com/google.rpc.${type}`, ...fields });

const PER_MINUTE_QUOTA = detail("QuotaFailure", {
  violations: [
    {
      quotaMetric: "generativelanguage.googleapis.com/generate_requests_per_model",
      quotaId: "GenerateRequestsPerMinutePerProjectPerModel",
      quotaValue: "1000",
    },
  ],
});
const BAD_KEY = detail("ErrorInfo", { reason: "API_KEY_INVALID", domain: "googleapis.com" });

const ERRORS: Record<ErrorName, [code: number, status: string, message: string, ...details: object[]]> = {
  overloaded: [503, "UNAVAILABLE", "The model is overloaded. Please try again later."],
  server_error: [500, "INTERNAL", "An internal error has occurred. Please retry or report it."],
  rate_limit: [
    429,
    "RESOURCE_EXHAUSTED",
    "You exceeded your current quota, please check your plan and billing details.",
    PER_MINUTE_QUOTA,
  ],
  no_credit: [402, "RESOURCE_EXHAUSTED", "Your prepayment credits are depleted."],
  bad_key: [400, INVALID, "API key not valid. Please pass a valid API key.", BAD_KEY],
  unknown_model: [
    404,
    "NOT_FOUND",
    "models/{model} is not found for API version v1beta, or is not supported for generateContent.",
  ],
  context_length: [
    400,
    INVALID,
    "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
  ],
  content_policy: [400, INVALID, "The prompt contains sensitive words that violate the Prohibited Use policy."],
  bad_request: [400, INVALID, "Request contains an invalid argument."],
};

function failure(code: number, status: string, message: string, details: object[] = []): Failure {
  return {
    status: code,
    body: { error: { code, message, status, details: details.length > 0 ? details : undefined } },
  };
}

export const gemini: Vendor = {
  limits,
  keyOf: (request) => headerOf(request, "x-goog-api-key") ?? queryOf(request, "key") ?? bearerOf(request),
  failure(name, { model, retryAfterMs }) {
    const [code, status, message, ...details] = ERRORS[name];
    if (retryAfterMs !== undefined) details.push(detail("RetryInfo", { retryDelay: `${retryAfterMs / 1000}s` }));
    return failure(code, status, message.replace("{model}", model), details);
  },
  rejection: ({ status, message }) => failure(status, status === 404 ? "NOT_FOUND" : INVALID, message),
};

export function rejectFlaw({ kind, path, detail }: Flaw): never {
  if (kind === "missing") reject(`* ${bracketed(path)}: ${path.at(-1)} is not specified`);
  if (kind === "invalid") reject(`Invalid value at '${bracketed(path)}': ${detail}`);
  const place = path.length > 1 ? ` at '${bracketed(path.slice(0, -1))}'` : "";
  reject(`Invalid JSON payload received. Unknown name "${path.at(-1)}"${place}: Cannot find field.`);
}
