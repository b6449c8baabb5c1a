import type { ErrorDialect } from "../failure.js";
import type { Vendor } from "../wire-api.js";
import { limitsIn } from "./limits.js";

const STATUS_OF_TYPE = {
  invalid_request_error: 400,
  authentication_error: 401,
  billing_error: 402,
  permission_error: 403,
  not_found_error: 404,
  conflict_error: 409,
  request_too_large: 413,
  rate_limit_error: 429,
  api_error: 500,
  timeout_error: 504,
  overloaded_error: 529,
};

const errors: ErrorDialect = {
  statusOfCode: STATUS_OF_TYPE,
  rules: [
    { reason: "overloaded", code: ["overloaded_error"] },
    {
      reason: "no_credit",
      code: ["organization_on_hold", "enforced_spend_limit_reached", "contract_spend_limit_reached"],
    },
    { reason: "no_credit", status: [400], message: /credit balance is too low|You have reached your specified/i },
    { reason: "context_length", status: [400], message: /prompt is too long|input is too long|exceed context limit/i },
    {
      reason: "unsupported",
      status: [400],
      message: /is not supported for this model|does not support assistant message prefill/i,
    },
    { reason: "content_policy", status: [400], message: /content filtering policy|Usage Policy/i },
    { reason: "unknown_model", status: [404], message: /^model:/ },
  ],
};

export const anthropic: Vendor = {
  provider: "anthropic",
  priceList: "anthropic",
  errors,
  counting: "used",
  exemptsCacheReads: true,
  limitsIn,
  recognises: (headers) => headers["anthropic-version"] !== undefined,
  onlyReads: (path) => path.endsWith("/count_tokens"),
  generates: (path) => (path.endsWith("/v1/messages/") ? "text" : undefined),
  ownsPath: (pathname) => pathname.startsWith("/v1/messages"),
  modelList: (ids) => ({
    data: ids.map((id) => ({ type: "model", id, display_name: id, created_at: "1970-01-01T00:00:00Z" })),
    has_more: false,
    first_id: ids[0] ?? null,
    last_id: ids.at(-1) ?? null,
  }),
  errorBody({ status, code, message }) {
    const type = Object.entries(STATUS_OF_TYPE).find(([, known]) => known === status)?.[0];
    const error = { type: type ?? (status < 500 ? "invalid_request_error" : "api_error"), message };
    return { type: "error", error: { ...error, details: { error_code: code } } };
  },
};
