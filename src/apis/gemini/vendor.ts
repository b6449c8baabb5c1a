import { parseDuration } from "../../config/duration.js";
import { fields, items, text } from "../../util/json.js";
import type { ErrorDialect, ErrorFacts } from "../failure.js";
import { waitInMessageMs } from "../wait-hints.js";
import type { Vendor } from "../wire-api.js";

/** Some clients leave `models/` out of a name that has a slash of its own, as `provider/model` does. */
export const SERVED_PATH =
  /^\/(v1|v1beta)\/(?:models\/)?(.+):(generateContent|streamGenerateContent|countTokens|embedContent|batchEmbedContents)$/;

const STATUS_OF_CODE = {
  INVALID_ARGUMENT: 400,
  FAILED_PRECONDITION: 400,
  UNAUTHENTICATED: 401,
  PERMISSION_DENIED: 403,
  NOT_FOUND: 404,
  RESOURCE_EXHAUSTED: 429,
  CANCELLED: 499,
  INTERNAL: 500,
  UNAVAILABLE: 503,
  DEADLINE_EXCEEDED: 504,
};

const details = ({ error }: ErrorFacts) => items(error.details).map(fields);

function exceedsDailyQuota(facts: ErrorFacts): boolean {
  const violations = details(facts).flatMap((detail) => items(detail.violations));
  return violations.some((violation) => text(fields(violation).quotaId)?.includes("PerDay"));
}

const errors: ErrorDialect = {
  statusOfCode: STATUS_OF_CODE,
  rules: [
    { reason: "bad_key", when: (facts) => details(facts).some(({ reason }) => reason === "API_KEY_INVALID") },
    { reason: "bad_key", status: [400], message: /API key (not valid|expired)/i },
    { reason: "bad_request", code: ["FAILED_PRECONDITION"], message: /\bFile\b/ },
    { reason: "no_credit", code: ["FAILED_PRECONDITION"] },
    // A file or cache that is missing, or is someone else's, says nothing about the key.
    { reason: "bad_request", status: [403], message: /access the File|CachedContent not found/i },
    { reason: "no_credit", status: [429], message: /prepayment credits are depleted|monthly spending cap/i },
    // A per-minute 429 also speaks of quota and billing, and a daily one also carries a short delay.
    { reason: "daily_quota", status: [429], when: exceedsDailyQuota },
    { reason: "daily_quota", status: [429], message: /\blimit: 0(?![\d.]\d|\d)/ },
    { reason: "context_length", status: [400], message: /input token count.{0,100}exceeds the maximum/i },
    {
      reason: "unsupported",
      status: [400],
      message: /ending with a model turn|not (enabled|supported) (for|by) .*model/i,
    },
    { reason: "unknown_model", code: ["NOT_FOUND"], message: /\bmodels?\b/i },
    { reason: "overloaded", code: ["UNAVAILABLE"] },
  ],
  waitHintMs(facts) {
    const delay = details(facts).find(({ retryDelay }) => text(retryDelay))?.retryDelay;
    const hints = [parseDuration(text(delay) ?? ""), waitInMessageMs(facts.message)].filter((ms) => ms !== undefined);
    // `retryDelay` is at times cut to whole seconds, while the message is exact.
    return hints.length > 0 ? Math.max(...hints) : undefined;
  },
};

const modelEntry = (id: string) => ({
  name: `models/${id}`,
  displayName: id,
  supportedGenerationMethods: ["generateContent", "countTokens"],
});

export const gemini: Vendor = {
  provider: "gemini",
  priceList: "google",
  otelName: "gcp.gemini",
  errors,
  counting: "input",
  limitsIn: () => [],
  clientHeader: /^x-gemini-api-/,
  recognises: (headers) => (headers["x-goog-api-key"] ?? headers["x-goog-api-client"]) !== undefined,
  onlyReads: (path) => path.endsWith(":countTokens"),
  ownsPath: (pathname) => pathname.startsWith("/v1beta/") || SERVED_PATH.test(pathname),
  whatIsMissing: (pathname) =>
    pathname.endsWith(":streamGenerateContent")
      ? "A stream is served only as server-sent events: add ?alt=sse."
      : undefined,
  modelEntry,
  modelList: (ids) => ({ models: ids.map(modelEntry) }),
  errorBody({ status, code, message }) {
    const name = Object.entries(STATUS_OF_CODE).find(([, known]) => known === status)?.[0];
    const info = { "@type": "type.googleapis.com/google.rpc.ErrorInfo", reason: code, domain: "stormjib" };
    return {
      error: {
        code: status,
        message,
        status: name ?? (status < 500 ? "FAILED_PRECONDITION" : "UNAVAILABLE"),
        details: [info],
      },
    };
  },
};
