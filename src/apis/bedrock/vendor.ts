import { fields, type JsonObject, text } from "../../util/json.js";
import { anthropic } from "../anthropic/vendor.js";
import type { ErrorDialect } from "../failure.js";
import type { Vendor } from "../wire-api.js";

/** For each status, the first is the name that our own errors take. */
const STATUS_OF_EXCEPTION = {
  ValidationException: 400,
  ServiceQuotaExceededException: 400,
  AccessDeniedException: 403,
  ResourceNotFoundException: 404,
  ModelTimeoutException: 408,
  ModelStreamErrorException: 424,
  ModelErrorException: 424,
  ThrottlingException: 429,
  ModelNotReadyException: 429,
  InternalServerException: 500,
  ServiceUnavailableException: 503,
};

const errors: ErrorDialect = {
  statusOfCode: STATUS_OF_EXCEPTION,
  rules: [
    { reason: "daily_quota", code: ["ThrottlingException"], message: /tokens per day/i },
    { reason: "rate_limited", code: ["ServiceQuotaExceededException"] },
    { reason: "overloaded", code: ["ServiceUnavailableException", "ModelNotReadyException"] },
    { reason: "server_error", code: ["ModelStreamErrorException", "ModelErrorException"] },
    { reason: "unknown_model", code: ["ResourceNotFoundException"] },
    {
      reason: "unknown_model",
      code: ["ValidationException"],
      message: /model identifier is invalid|on-demand throughput isn.t supported/i,
    },
    {
      reason: "context_length",
      code: ["ValidationException"],
      message: /too many input tokens|maximum context length/i,
    },
    // What Anthropic takes and Bedrock does not yet.
    {
      reason: "unsupported",
      code: ["ValidationException"],
      message: /invalid beta flag|extra inputs are not permitted/i,
    },
  ],
};

function exceptionFor(status: number): string {
  const exact = Object.entries(STATUS_OF_EXCEPTION).find(([, known]) => known === status)?.[0];
  if (status === 401 || status === 402) return "AccessDeniedException";
  return exact ?? (status < 500 ? "ValidationException" : "ServiceUnavailableException");
}

/** The name of the exception that an error body stands for. Claude's own errors may come through as they are. */
export function exceptionIn({ __type, error }: JsonObject): string {
  return text(__type) ?? exceptionFor(anthropic.errors.statusOfCode[text(fields(error).type) ?? ""] ?? 500);
}

export const bedrock: Vendor = {
  provider: "bedrock",
  priceList: "aws",
  otelName: "aws.bedrock",
  errors,
  counting: "used",
  exemptsCacheReads: true,
  limitsIn: () => [],
  clientHeader: /^x-amzn-bedrock-(guardrail|trace$)/,
  recognises: (headers) => headers["amz-sdk-invocation-id"] !== undefined,
  onlyReads: (path) => path.endsWith("/count-tokens"),
  ownsPath: (pathname) => pathname.startsWith("/model/"),
  modelEntry: (modelId) => ({ modelDetails: { modelId } }),
  modelList: (ids) => ({ modelSummaries: ids.map((modelId) => ({ modelId })) }),
  errorBody: ({ status, code, message }) => ({ __type: exceptionFor(status), message, details: { error_code: code } }),
};
