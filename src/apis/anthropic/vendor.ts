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

const FEATURE_OFF = /^(organization|workspace)_\w+_disabled$/;
/** Agents compact a conversation on reading these words. */
const TOO_LONG = "prompt is too long";

const errors: ErrorDialect = {
  statusOfCode: STATUS_OF_TYPE,
  rules: [
    { reason: "overloaded", code: ["overloaded_error"] },
    {
      reason: "no_credit",
      code: ["organization_on_hold", "enforced_spend_limit_reached", "contract_spend_limit_reached"],
    },
    { reason: "no_credit", status: [400], message: /credit balance is too low|You have reached your specified/i },
    { reason: "no_credit", status: [400, 403], message: /organization has been disabled/i },
    // A feature that the account has turned off says nothing about its other requests.
    { reason: "unsupported", status: [403], when: ({ codes }) => codes.some((code) => FEATURE_OFF.test(String(code))) },
    {
      reason: "unsupported",
      status: [403],
      message: /\b(URLs?|feature|tool|search|beta)\b.{0,80}(disabled|not enabled)/i,
    },
    { reason: "context_length", status: [400], message: /prompt is too long|input is too long|exceed context limit/i },
    {
      reason: "unsupported",
      status: [400],
      message:
        /is (not supported|deprecated) (for|on) this model|`\w+` is deprecated|does not support assistant message prefill/i,
    },
    { reason: "content_policy", status: [400], message: /content filtering policy|Usage Policy/i },
    { reason: "unknown_model", status: [404], message: /^model:/ },
  ],
};

const modelEntry = (id: string) => ({ type: "model", id, display_name: id, created_at: "1970-01-01T00:00:00Z" });

export const anthropic: Vendor = {
  provider: "anthropic",
  priceList: "anthropic",
  otelName: "anthropic",
  errors,
  counting: "used",
  exemptsCacheReads: true,
  limitsIn,
  clientHeader: /^(anthropic-|x-claude-code-|x-app$)/,
  recognises: (headers) => headers["anthropic-version"] !== undefined,
  onlyReads: (path) => path.endsWith("/count_tokens"),
  ownsPath: (pathname) => pathname.startsWith("/v1/messages"),
  modelEntry,
  modelList: (ids) => ({
    data: ids.map(modelEntry),
    has_more: false,
    first_id: ids[0] ?? null,
    last_id: ids.at(-1) ?? null,
  }),
  errorBody({ status, code, message }) {
    const type = Object.entries(STATUS_OF_TYPE).find(([, known]) => known === status)?.[0];
    const words = code === "context_length" && !message.includes(TOO_LONG) ? `${TOO_LONG}: ${message}` : message;
    const error = { type: type ?? (status < 500 ? "invalid_request_error" : "api_error"), message: words };
    return { type: "error", error: { ...error, details: { error_code: code } } };
  },
};
