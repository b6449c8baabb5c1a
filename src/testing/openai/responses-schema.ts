import * as v from "valibot";
import { integer, isRecord, jsonObject, stringOr, unchecked } from "../validation.js";
import { callId, commonFields, effort, fileData, imageUrl, name } from "./shared-rules.js";

const idStarting = (prefix: string) =>
  v.pipe(v.string(), v.startsWith(prefix, `Expected an ID that begins with '${prefix}'`), v.maxLength(64));

const cacheable = unchecked("prompt_cache_breakpoint");

const inputPart = v.variant("type", [
  v.strictObject({ type: v.literal("input_text"), text: v.string(), ...cacheable }),
  v.strictObject({
    type: v.literal("input_image"),
    image_url: v.nullish(imageUrl),
    ...unchecked("detail", "file_id"),
    ...cacheable,
  }),
  v.object({ type: v.literal("input_file"), file_data: v.nullish(fileData) }),
  v.object({ type: v.picklist(["input_audio", "input_video"]) }),
]);

const outputPart = v.variant("type", [
  v.object({ type: v.literal("output_text"), text: v.string() }),
  v.object({ type: v.literal("refusal"), refusal: v.string() }),
]);

const messageFields = {
  type: v.optional(v.literal("message"), "message"),
  id: v.nullish(idStarting("msg")),
  ...unchecked("phase", "status"),
};

const ITEMS = {
  message: v.variant("role", [
    v.strictObject({
      role: v.picklist(["user", "system", "developer"]),
      content: stringOr(v.array(inputPart)),
      ...messageFields,
    }),
    v.strictObject({ role: v.literal("assistant"), content: stringOr(v.array(outputPart)), ...messageFields }),
  ]),
  function_call: v.object({
    type: v.literal("function_call"),
    id: v.nullish(idStarting("fc")),
    call_id: callId(64),
    name,
    arguments: v.string(),
    async: v.nullish(v.boolean()),
  }),
  function_call_output: v.object({
    type: v.literal("function_call_output"),
    call_id: callId(64),
    output: stringOr(v.array(inputPart)),
  }),
  reasoning: v.object({
    type: v.literal("reasoning"),
    id: v.optional(idStarting("rs")),
    summary: v.array(v.object({ type: v.literal("summary_text"), text: v.string() })),
    encrypted_content: v.nullish(v.string()),
  }),
  item_reference: v.object({ type: v.nullish(v.literal("item_reference"), "item_reference"), id: v.string() }),
};

/** The items of built-in tools are many and are not checked. What is refused is another API's content block. */
const otherItem = v.pipe(
  v.object({ type: v.pipe(v.string(), v.notValues(["text", "input_text", "tool_use", "tool_result", "thinking"])) }),
  v.transform(() => ({ type: "other" as const })),
);

const item = v.lazy((input) => {
  if (!isRecord(input)) return ITEMS.message;
  const type = String(input.type ?? (input.id && !input.role ? "item_reference" : "message"));
  return Object.hasOwn(ITEMS, type) ? ITEMS[type as keyof typeof ITEMS] : otherItem;
});

const strict = v.nullish(v.boolean());

const functionTool = v.object({ type: v.literal("function"), name, parameters: v.nullish(jsonObject), strict });
const builtInTool = v.object({ type: v.string() });
const tool = v.lazy((input) => (isRecord(input) && input.type === "function" ? functionTool : builtInTool));

const namedChoice = v.object({ type: v.literal("function"), name });
const builtInChoice = v.object({ type: v.pipe(v.string(), v.notValues(["auto", "any", "none", "tool"])) });
const toolChoice = stringOr(
  v.lazy((input) => (isRecord(input) && input.type === "function" ? namedChoice : builtInChoice)),
  v.picklist(["none", "auto", "required"]),
);

const format = v.variant("type", [
  v.object({ type: v.picklist(["text", "json_object"]) }),
  v.object({ type: v.literal("json_schema"), name, schema: jsonObject, strict }),
]);

export const responsesSchema = v.strictObject({
  ...commonFields,
  input: v.optional(stringOr(v.array(item))),
  instructions: v.nullish(v.string()),
  tools: v.nullish(v.array(tool)),
  tool_choice: v.nullish(toolChoice),
  text: v.nullish(v.strictObject({ format: v.nullish(format), ...unchecked("verbosity") })),
  reasoning: v.nullish(v.object({ effort })),
  max_output_tokens: v.nullish(integer(16)),
  stream_options: v.nullish(v.object({ include_usage: v.optional(v.never()) })),
  ...unchecked("access_programs", "background", "background_options", "context_management", "conversation", "image"),
  ...unchecked("client_metadata"),
  ...unchecked("include", "max_tool_calls", "previous_response_id", "prompt", "storage_routing", "truncation"),
});

export type ResponsesRequest = v.InferOutput<typeof responsesSchema>;
export type Item = v.InferOutput<typeof item>;
