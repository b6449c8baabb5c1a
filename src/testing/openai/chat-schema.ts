import * as v from "valibot";
import { between, integer, jsonObject, stringOr, unchecked } from "../validation.js";
import { callId, commonFields, effort, fileData, imageUrl, name } from "./shared-rules.js";

// Chat Completions refuses unknown fields at the top level, but ignores them inside messages and tools.

const text = v.object({ type: v.literal("text"), text: v.string() });
const refusal = v.object({ type: v.literal("refusal"), refusal: v.string() });
const userPart = v.variant("type", [
  text,
  v.object({ type: v.literal("image_url"), image_url: v.object({ url: imageUrl }) }),
  v.object({ type: v.literal("input_audio"), input_audio: v.object({ data: v.string(), format: v.string() }) }),
  v.object({ type: v.literal("file"), file: v.object({ file_data: v.nullish(fileData) }) }),
]);

const listOf = <Item extends v.GenericSchema>(item: Item) => v.pipe(v.array(item), v.nonEmpty("empty array"));

const toolCall = v.variant("type", [
  v.object({ type: v.literal("function"), id: callId(40), function: v.object({ name, arguments: v.string() }) }),
  v.object({ type: v.literal("custom"), id: callId(40), custom: v.object({ name, input: v.string() }) }),
]);

const message = v.variant("role", [
  v.object({ role: v.literal("user"), content: stringOr(listOf(userPart)) }),
  v.object({
    role: v.literal("assistant"),
    content: v.nullish(stringOr(v.array(v.variant("type", [text, refusal])))),
    tool_calls: v.nullish(listOf(toolCall)),
    ...unchecked("audio", "function_call", "refusal"),
  }),
  v.object({ role: v.picklist(["system", "developer"]), content: stringOr(listOf(text)) }),
  v.object({ role: v.literal("tool"), tool_call_id: callId(40), content: stringOr(v.array(text)) }),
  v.object({ role: v.literal("function"), name, content: v.nullish(v.string()) }),
]);

const strict = v.nullish(v.boolean());

const tool = v.variant("type", [
  v.object({ type: v.literal("function"), function: v.object({ name, parameters: v.nullish(jsonObject), strict }) }),
  v.object({ type: v.literal("custom"), custom: v.object({ name }) }),
]);

const toolChoice = stringOr(
  v.variant("type", [
    v.object({ type: v.literal("function"), function: v.object({ name }) }),
    v.object({ type: v.picklist(["custom", "allowed_tools"]) }),
  ]),
  v.picklist(["none", "auto", "required"]),
);

const responseFormat = v.variant("type", [
  v.object({ type: v.picklist(["text", "json_object"]) }),
  v.object({ type: v.literal("json_schema"), json_schema: v.object({ name, schema: v.optional(jsonObject), strict }) }),
]);

export const chatSchema = v.strictObject({
  ...commonFields,
  messages: listOf(message),
  tools: v.nullish(v.pipe(v.array(tool), v.maxLength(128))),
  tool_choice: v.nullish(toolChoice),
  response_format: v.nullish(responseFormat),
  max_tokens: v.nullish(integer(1)),
  max_completion_tokens: v.nullish(integer(1)),
  n: v.nullish(integer(1)),
  stop: v.nullish(stringOr(v.pipe(v.array(v.string()), v.maxLength(4, "array too long. Expected at most 4")))),
  stream_options: v.nullish(
    v.strictObject({ include_usage: v.nullish(v.boolean()), ...unchecked("include_obfuscation") }),
  ),
  reasoning_effort: effort,
  frequency_penalty: v.nullish(between(-2, 2)),
  presence_penalty: v.nullish(between(-2, 2)),
  ...unchecked("audio", "function_call", "functions", "logit_bias", "logprobs", "modalities", "prediction"),
  ...unchecked("seed", "verbosity", "web_search_options"),
  // OpenRouter's and Mistral's.
  ...unchecked("cache_control", "session_id", "random_seed"),
});

export type ChatRequest = v.InferOutput<typeof chatSchema>;
