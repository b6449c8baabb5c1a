import * as v from "valibot";
import { between, combinatorAtRoot, foreignTypeIn, isRecord, reject, subschemasOf, unchecked } from "../validation.js";

export const name = v.pipe(
  v.string(),
  v.regex(/^[a-zA-Z0-9_-]+$/, "string does not match pattern '^[a-zA-Z0-9_-]+$'"),
  v.maxLength(128),
);

export const callId = (maxLength: number) =>
  v.pipe(
    v.string(),
    v.nonEmpty("empty string"),
    v.maxLength(maxLength, `string too long. Expected a string with maximum length ${maxLength}`),
  );

export const imageUrl = v.pipe(
  v.string(),
  v.regex(
    /^(https?:\/\/|data:image\/[\w.+-]+;base64,)/,
    "expected a URL, or a base64 data URL with an image MIME type",
  ),
);

export const fileData = v.pipe(v.string(), v.regex(/^data:[^,]+;base64,/, "expected a base64 data URL"));

export const effort = v.nullish(v.picklist(["none", "minimal", "low", "medium", "high", "xhigh", "max"]));

/** The top-level fields that Chat Completions and Responses have in common. */
export const commonFields = {
  model: v.optional(v.string()),
  stream: v.nullish(v.boolean()),
  temperature: v.nullish(between(0, 2)),
  top_p: v.nullish(between(0, 1)),
  parallel_tool_calls: v.nullish(v.boolean()),
  metadata: v.nullish(v.record(v.string(), v.string())),
  store: v.nullish(v.boolean()),
  ...unchecked("moderation", "safety_identifier", "service_tier", "top_logprobs", "user"),
  ...unchecked("prompt_cache_key", "prompt_cache_options", "prompt_cache_retention"),
};

const FORMATS = ["date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"];

/** A tool's parameters or an output format. Strict mode takes only closed objects with every field required. */
export function checkJsonSchema(schema: unknown, strict: boolean | null | undefined, param: string): void {
  const refuse = (reason: string) => reject(`Invalid schema: ${reason}.`, { param, code: "invalid_json_schema" });
  if (isRecord(schema) && (schema.type ?? "object") !== "object") {
    refuse(`schema must be a JSON Schema of 'type: "object"', got 'type: "${schema.type}"'`);
  }
  if (foreignTypeIn(schema)) refuse(`'${foreignTypeIn(schema)}' is not valid under any of the given schemas`);
  if (combinatorAtRoot(schema)) refuse("schema must not have 'oneOf'/'anyOf'/'allOf' at the top level");
  if (!strict) return;
  for (const node of subschemasOf(schema)) {
    if (node.oneOf) refuse("'oneOf' is not permitted");
    if (node.format !== undefined && !FORMATS.includes(String(node.format)))
      refuse(`'${node.format}' is not a valid format`);
    if (node.type !== "object") continue;
    if (node.additionalProperties !== false)
      refuse("'additionalProperties' is required to be supplied and to be false");
    const required = Array.isArray(node.required) ? node.required : [];
    const optional = Object.keys(node.properties ?? {}).find((key) => !required.includes(key));
    if (optional) refuse(`'required' must include every key in properties. Missing '${optional}'`);
  }
}

export function checkMentionsJson(prompt: unknown, param: string): void {
  if (/json/i.test(JSON.stringify(prompt))) return;
  reject(`'${param}' must contain the word 'json' in some form, to use a format of type 'json_object'.`, { param });
}

export function rejectUnsupported(param: string, advice = ""): never {
  const message = `Unsupported parameter: '${param}' is not supported with this model.${advice}`;
  reject(message, { param, code: "unsupported_parameter" });
}

export const gptVersionOf = (model: string) => Number(/^gpt-(\d+(?:\.\d+)?)/.exec(model)?.[1]);

export function isReasoningModel(model: string): boolean {
  return /^o\d/.test(model) || (gptVersionOf(model) >= 5 && !/-(chat|search)|^gpt-35/.test(model));
}

interface Tuning {
  temperature?: number | null;
  top_p?: number | null;
  prompt_cache_options?: unknown;
}

/** Reasoning models take no sampling unless reasoning is off, and older ones take no effort. Other names take both. */
export function checkTuning(model: string, tuning: Tuning, effort: string | null | undefined, effortParam: string) {
  const version = gptVersionOf(model);
  if (effort && version < 5) rejectUnsupported(effortParam);
  if (tuning.prompt_cache_options != null && version < 5.6) rejectUnsupported("prompt_cache_options");
  if (effort === "none" && /-pro|-astra|^gpt-6\.\d-sol|^gpt-5(-|$)/.test(model)) {
    reject(`Unsupported value: 'none' is not supported with the '${model}' model.`, {
      param: effortParam,
      code: "unsupported_value",
    });
  }
  const offByDefault = version >= 5.1 && version < 5.5;
  if (!isReasoningModel(model) || effort === "none" || (!effort && offByDefault)) return;
  if ((tuning.temperature ?? 1) !== 1) {
    reject(
      `Unsupported value: 'temperature' does not support ${tuning.temperature} with this model. Only the default (1) value is supported.`,
      { param: "temperature", code: "unsupported_value" },
    );
  }
  if ((tuning.top_p ?? 1) !== 1) rejectUnsupported("top_p");
}
