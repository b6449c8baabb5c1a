import { describe, expect, test } from "vitest";
import { judgeError } from "./index.js";

const anthropic = (type, message = "", code?) => ({
  type: "error",
  error: { type, message, details: code ? { error_code: code } : null },
});
const openai = (code, message = "", type = "invalid_request_error") => ({
  error: { message, type, param: null, code },
});
const gemini = (code, status, message = "", ...details) => ({ error: { code, status, message, details } });
const quota = (quotaId) => ({ violations: [{ quotaId }] });
const QUOTA_WORDS = "You exceeded your current quota, please check your plan and billing details.";
const INVALID = "invalid_request_error";
const IN_A_200 = undefined;

const ERRORS = {
  caller: [
    [400, anthropic(INVALID, "messages: field required")],
    [404, anthropic("not_found_error", "No such thread", "thread_not_found")],
    [413, "<html>413 Request Entity Too Large</html>"],
    [400, openai(null, "Missing required parameter")],
    ...["invalid_prompt", "bio_policy", "misalignment_policy_violation", "content_filter"].map((code) => [
      400,
      openai(code),
    ]),
    [404, openai(null, "Previous response not found")],
    [403, { error: { code: 403, message: "No", metadata: { reasons: ["violence"] } } }],
    [400, gemini(400, "INVALID_ARGUMENT", "Bad field")],
    [404, gemini(404, "NOT_FOUND", "File abc was not found")],
    [403, gemini(403, "PERMISSION_DENIED", "You do not have permission to access the File abc")],
    [IN_A_200, { error: { code: "invalid_image_url", message: "" } }],
    [IN_A_200, anthropic(INVALID, "Output blocked")],
  ],
  unusable: [
    [400, anthropic(INVALID, "Your credit balance is too low to access the API")],
    [400, anthropic(INVALID, "You have reached your specified API usage limits")],
    [400, anthropic(INVALID, "", "organization_on_hold")],
    [401, anthropic("authentication_error")],
    [402, anthropic("billing_error")],
    [403, anthropic("permission_error")],
    [404, anthropic("not_found_error", "model: claude-1")],
    [429, anthropic("rate_limit_error", "", "enforced_spend_limit_reached")],
    [429, anthropic("rate_limit_error", "", "contract_spend_limit_reached")],
    [401, openai("invalid_api_key")],
    [403, openai("unsupported_country_region_territory")],
    [404, openai("model_not_found")],
    [404, openai("DeploymentNotFound")],
    [404, { error: 'model "qwen" not found, try pulling it first' }],
    [
      429,
      openai(
        "rate_limit_exceeded",
        "Rate limit reached on requests per day (RPD). Please try again in 7m12s.",
        "requests",
      ),
    ],
    [429, openai("project_spend_limit_exceeded", QUOTA_WORDS, "insufficient_quota")],
    [IN_A_200, openai("insufficient_quota", QUOTA_WORDS, "insufficient_quota")],
    [402, { error: { code: 402, message: "Insufficient credits" } }],
    [400, [gemini(400, "INVALID_ARGUMENT", "", { reason: "API_KEY_INVALID" })]],
    [400, gemini(400, "FAILED_PRECONDITION", "User location is not supported")],
    [403, gemini(403, "PERMISSION_DENIED")],
    [402, gemini(402, "RESOURCE_EXHAUSTED")],
    [429, gemini(429, "RESOURCE_EXHAUSTED", "Your prepayment credits are depleted")],
    [404, gemini(404, "NOT_FOUND", "models/gemini-1.0-pro is not found")],
    [429, gemini(429, "RESOURCE_EXHAUSTED", QUOTA_WORDS, quota("RequestsPerDayPerProject"), { retryDelay: "36s" })],
    [429, gemini(429, "RESOURCE_EXHAUSTED", "Quota exceeded for metric: x, limit: 0.", quota("RequestsPerMinute"))],
    [429, gemini(429, "RESOURCE_EXHAUSTED", "Your project has exceeded its monthly spending cap")],
  ],
  unfit: [
    [400, anthropic(INVALID, "prompt is too long: 250000 tokens > 200000 maximum")],
    [400, anthropic(INVALID, "`temperature` is not supported for this model")],
    [400, anthropic(INVALID, "This model does not support assistant message prefill")],
    [400, { message: "Input is too long for requested model." }],
    ...["context_length_exceeded", "unsupported_parameter", "unsupported_value"].map((code) => [400, openai(code)]),
    [IN_A_200, openai(null, "Your input exceeds the context window of this model")],
    [429, openai("rate_limit_exceeded", "Request too large for gpt-4o on tokens per min", "tokens")],
    [413, openai("rate_limit_exceeded", "", "tokens")],
    [400, openai(null, "Please reduce the length of the messages")],
    [400, { object: "error", code: 400, message: "This model's maximum context length is 4096 tokens" }],
    [400, openai(400, "", "exceed_context_size_error")],
    [
      400,
      gemini(400, "INVALID_ARGUMENT", "The input token count (2000000) exceeds the maximum number of tokens allowed"),
    ],
  ],
  throttled: [
    [429, anthropic("rate_limit_error", "", "ramp_limit_exceeded")],
    [429, anthropic("rate_limit_error", "", "a_code_from_the_future")],
    [IN_A_200, anthropic("rate_limit_error")],
    [429, openai("slow_down")],
    [IN_A_200, openai("rate_limit_exceeded", "", "tokens")],
    [
      429,
      openai("rate_limit_exceeded", "Need more tokens? Upgrade at https://console.groq.com/settings/billing", "tokens"),
    ],
    [429, { message: "Too many tokens, please wait before trying again." }],
    [402, { error: { code: 402, metadata: { limit_source: "openrouter_in_flight_budget" } } }],
    [429, gemini(429, "RESOURCE_EXHAUSTED", `${QUOTA_WORDS} limit: 0.5`, quota("RequestsPerMinutePerProject"))],
  ],
  transient: [
    [409, anthropic("conflict_error")],
    [499, gemini(499, "CANCELLED")],
    [500, anthropic("api_error")],
    [504, anthropic("timeout_error")],
    [529, anthropic("overloaded_error")],
    [IN_A_200, anthropic("overloaded_error")],
    [503, openai("server_is_overloaded", "", "service_unavailable_error")],
    ...[408, 424, 498, 502, 522].map((status) => [status, "<html></html>"]),
    [503, openai(503, "Loading model", "unavailable_error")],
    [IN_A_200, { error: { code: 502, message: "Provider returned error" } }],
    [IN_A_200, { error: "something unheard of" }],
    [503, [gemini(503, "UNAVAILABLE")]],
    [504, gemini(504, "DEADLINE_EXCEEDED")],
  ],
};

describe.each(Object.entries(ERRORS))("%s", (verdict, errors) => {
  test.each(errors)("%s %j", (status, body) => {
    const failure = judgeError(status, {}, body);
    expect(failure.verdict).toBe(verdict);
    expect(failure.status).toBeGreaterThanOrEqual(400);
  });
});

test("x-should-retry overrides the status", () => {
  expect(judgeError(409, { "x-should-retry": "true" }, "").verdict).toBe("transient");
  expect(judgeError(500, { "x-should-retry": "false" }, "").noRetry).toBe(true);
});

test("only a refusal proves that a request did not run", () => {
  const refused = (status, body = "") => judgeError(status, {}, body).refused;
  expect([refused(429), refused(529), refused(401), refused(503, gemini(503, "UNAVAILABLE"))]).toEqual([
    true,
    true,
    true,
    true,
  ]);
  expect([refused(500), refused(503), refused(408), refused(IN_A_200, anthropic("overloaded_error"))]).toEqual([
    false,
    false,
    false,
    false,
  ]);
});

const date = "Mon, 04 Jan 2027 10:00:00 GMT";

test.each([
  [{ "retry-after": "2" }, "", 2000],
  [{ "retry-after": "0.25" }, "", 250],
  [{ "retry-after": "2", "retry-after-ms": "150" }, "", 150],
  [{ "retry-after": "Mon, 04 Jan 2027 10:00:07 GMT", date }, "", 7000],
  [{ "retry-after": "Monday, 04-Jan-27 10:00:07 GMT", date }, "", 7000],
  [{ "retry-after": "Mon Jan  4 10:00:07 2027", date }, "", 7000],
  [{ "retry-after": "Mon, 04 Jan 2027 09:00:00 GMT", date }, "", undefined],
  [{ "retry-after": "-1" }, "", undefined],
  [{ "retry-after": "soon" }, "", undefined],
  [{}, openai("rate_limit_exceeded", "Please try again in 6.57s. Visit"), 6570],
  [{}, openai("rate_limit_exceeded", "Please try again in 1m30s."), 90_000],
  [{}, openai("rate_limit_exceeded", "Please try again in 120ms."), 120],
  [{}, openai("429", "Please retry after 6 seconds."), 6000],
  [{}, { error: { code: "rate_limit_exceeded", headers: { "Retry-After": "3" } } }, 3000],
  [{}, gemini(429, "RESOURCE_EXHAUSTED", "", { retryDelay: "45.5s" }), 45_500],
])("the wait in %j %j is %s ms", (headers, body, ms) => {
  expect(judgeError(429, headers, body).retryAfterMs).toBe(ms);
});
