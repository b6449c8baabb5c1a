import { gemini } from "../gemini/vendor.js";
import type { Vendor } from "../wire-api.js";

/** It captures the version, which on Vertex stands before the project. */
export const PATH = /\/(v1(?:alpha|beta1?)?)(?:\/projects\/[^/]+\/locations\/[^/]+)?\/interactions$/;

const STATUS_OF_CODE = {
  ...Object.fromEntries(
    Object.entries(gemini.errors.statusOfCode).map(([code, status]) => [code.toLowerCase(), status]),
  ),
  too_many_requests: 429,
  service_unavailable: 503,
  gateway_timeout: 504,
};

/** Google again, but here its error codes are in lower case. */
export const vendor: Vendor = {
  ...gemini,
  errors: { statusOfCode: STATUS_OF_CODE, rules: [{ reason: "overloaded", code: ["unavailable", "UNAVAILABLE"] }] },
  ownsPath: (pathname) => PATH.test(pathname),
};
