import { fields, text } from "../../util/json.js";
import type { ErrorDialect, ErrorFacts } from "../failure.js";
import { waitHintMs, waitInMessageMs } from "../wait-hints.js";
import type { Vendor } from "../wire-api.js";
import { limitsIn } from "./limits.js";

const NO_CREDIT = [
  "insufficient_quota",
  "credit_balance_exhausted",
  "organization_spend_limit_exceeded",
  "project_spend_limit_exceeded",
  "organization_usage_limit_exceeded",
  "billing_hard_limit_reached",
  "usage_not_included",
  "organization_restricted",
];
const NO_SUCH_MODEL = [
  ...["model_not_found", "model_decommissioned", "DeploymentNotFound", "ModelDeprecated"],
  ...["invalid_model", "model_not_available", "dedicated_endpoint_not_running"],
];
const POLICY = [
  "invalid_prompt",
  "bio_policy",
  "misalignment_policy_violation",
  "content_filter",
  "content_policy_violation",
  "image_content_policy_violation",
];
const CONTEXT_OVERFLOW =
  /exceeds the context window|maximum (context|prompt) length|exceeds the available context size|reduce the length of the messages|input is too long|`inputs` tokens \+ `max_new_tokens`/i;

const metadata = ({ error }: ErrorFacts) => fields(error.metadata);

/** OpenAI's own errors, and those of the hosts that speak its APIs. */
const errors: ErrorDialect = {
  statusOfCode: { invalid_api_key: 401, model_not_found: 404, invalid_request_error: 400, server_error: 500 },
  rules: [
    { reason: "no_credit", code: NO_CREDIT },
    // xAI has no codes, and gives these the status of a bad request and of a rate limit. Fireworks's is a 412.
    { reason: "bad_key", status: [400], message: /^Incorrect API key provided/i },
    {
      reason: "no_credit",
      status: [403, 412, 429],
      message: /used all available credits|(reached its|reaching the) monthly spending limit|have any credits/i,
    },
    { reason: "content_policy", code: POLICY },
    { reason: "context_length", code: ["context_length_exceeded", "exceed_context_size_error"] },
    { reason: "unsupported", code: ["unsupported_parameter", "unsupported_value"] },
    { reason: "unknown_model", code: NO_SUCH_MODEL },
    // DeepSeek, OpenRouter and xAI give a retired model the status of a bad request, and no code.
    { reason: "unknown_model", status: [400], message: /^Model not (exist|found)|is not a valid model ID$/i },
    { reason: "overloaded", code: ["server_is_overloaded", "service_unavailable_error", "capacity_exceeded"] },
    // Larger than the whole per-minute limit, so it never passes. Groq says the same with a 413.
    { reason: "over_rate_limit", status: [429, 413], message: /Request too large for/i },
    { reason: "over_rate_limit", code: ["rate_limit_exceeded"], when: ({ status }) => status === 413 },
    { reason: "daily_quota", status: [429], message: /per[ -]day/i },
    { reason: "rate_limited", code: ["rate_limit_exceeded", "slow_down", "ThrottlingException"] },
    { reason: "context_length", status: [400, 413, 422], message: CONTEXT_OVERFLOW },
    {
      reason: "unknown_model",
      status: [404],
      message: /\bmodel\b.{0,200}(not found|does not exist)|No endpoints found/i,
    },
    // OpenRouter: a 402 that passes, and a 403 that is about the prompt, not the key.
    { reason: "rate_limited", when: (facts) => metadata(facts).limit_source === "openrouter_in_flight_budget" },
    { reason: "content_policy", status: [403], when: (facts) => "reasons" in metadata(facts) },
    { reason: "content_policy", status: [403], message: /moderation|flagged/i },
    // Groq's flex tier out of capacity; Bedrock's broken model stream.
    { reason: "overloaded", when: ({ status }) => status === 498 },
    { reason: "server_error", when: ({ status }) => status === 424 },
    { reason: "bad_request", when: ({ status, error }) => !status && /image|^invalid_/.test(text(error.code) ?? "") },
  ],
  waitHintMs({ error, message }) {
    const headers = Object.entries(fields(error.headers)).map(([name, value]) => [
      name.toLowerCase(),
      typeof value === "number" ? String(value) : text(value),
    ]);
    return waitHintMs(Object.fromEntries(headers)) ?? waitInMessageMs(message);
  },
};

const modelEntry = (id: string) => ({ id, object: "model", created: 0, owned_by: "stormjib" });

export const openai: Vendor = {
  provider: "openai",
  priceList: "openai",
  otelName: "openai",
  errors,
  counting: "larger",
  limitsIn,
  clientHeader: /^(x-codex-|x-openai-|(originator|x-client-request-id|(session|thread|conversation)[-_]id)$)/,
  recognises: () => true,
  onlyReads: (path) => path.endsWith("/input_tokens") || path.endsWith("/moderations"),
  modelEntry,
  modelList: (ids) => ({ object: "list", data: ids.map(modelEntry) }),
  errorBody({ status, code, message }) {
    const type = status === 429 ? "rate_limit_error" : status < 500 ? "invalid_request_error" : "server_error";
    // Clients look for OpenAI's own code before they shorten a conversation.
    return {
      error: { message, type, param: null, code: code === "context_length" ? "context_length_exceeded" : code },
    };
  },
};
