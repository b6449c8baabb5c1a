import type { ErrorRule } from "../failure.js";
import { gemini } from "../gemini/vendor.js";
import type { Vendor } from "../wire-api.js";

/** It captures the version, which on Vertex stands before the project. */
export const PATH = /\/(v1(?:alpha|beta1?)?)(?:\/projects\/[^/]+\/locations\/[^/]+)?\/interactions$/;

const STATUS_OF_CODE = {
  ...Object.fromEntries(
    Object.entries(gemini.errors.statusOfCode).map(([code, status]) => [code.toLowerCase(), status]),
  ),
  invalid_request: 400,
  parameter_unknown: 400,
  missing_thought_signature: 400,
  authentication: 401,
  payment_required: 402,
  model_not_found: 404,
  out_of_range: 416,
  rate_limit_exceeded: 429,
  quota_exceeded: 429,
  too_many_requests: 429,
  service_unavailable: 503,
  gateway_timeout: 504,
};

/** The codes for a prompt or an answer that policy blocks, as it would again. */
export const BLOCKED = [
  ...["safety", "recitation", "language", "prohibited_content", "spii", "blocklist", "content_blocked"],
  ...["image_safety", "image_prohibited_content", "image_recitation", "image_other"],
];

const rules: ErrorRule[] = [
  { reason: "content_policy", code: BLOCKED },
  { reason: "no_credit", code: ["failed_precondition"], message: /billing/i },
  // Other servers use this code for a limit by the minute.
  { reason: "daily_quota", code: ["quota_exceeded"], message: /daily|per[ _]?day/i },
  { reason: "overloaded", code: ["unavailable", "service_unavailable"] },
];

/** Google again, but here its error codes are words in lower case. */
export const vendor: Vendor = {
  ...gemini,
  errors: { statusOfCode: STATUS_OF_CODE, rules },
  ownsPath: (pathname) => PATH.test(pathname),
};
