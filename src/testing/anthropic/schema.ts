import * as v from "valibot";
import { base64, between, integer, isRecord, jsonObject, stringOr, unchecked } from "../validation.js";

const matching = (pattern: RegExp) =>
  v.pipe(v.string(), v.regex(pattern, `String should match pattern '${pattern.source}'`));
const toolUseId = matching(/^[a-zA-Z0-9_-]+$/);

const cacheable = {
  cache_control: v.nullish(
    v.strictObject({ type: v.literal("ephemeral"), ttl: v.optional(v.picklist(["5m", "1h"])), ...unchecked("scope") }),
  ),
};

const text = v.strictObject({
  type: v.literal("text"),
  text: v.pipe(
    v.string(),
    v.nonEmpty("text content blocks must be non-empty"),
    v.regex(/\S/, "text content blocks must contain non-whitespace text"),
  ),
  citations: v.nullish(v.array(v.unknown())),
  ...cacheable,
});

const inline = (...types: string[]) =>
  v.strictObject({ type: v.literal("base64"), media_type: v.picklist(types), data: base64 });
const linked = v.strictObject({ type: v.literal("url"), url: matching(/^https?:\/\//) });
const uploaded = v.strictObject({ type: v.literal("file"), file_id: v.string() });

const image = v.strictObject({
  type: v.literal("image"),
  source: v.variant("type", [inline("image/jpeg", "image/png", "image/gif", "image/webp"), linked, uploaded]),
  ...unchecked("transformations"),
  ...cacheable,
});

const document = v.strictObject({
  type: v.literal("document"),
  source: v.variant("type", [
    inline("application/pdf"),
    v.strictObject({ type: v.literal("text"), media_type: v.literal("text/plain"), data: v.string() }),
    v.strictObject({ type: v.literal("content"), content: v.unknown() }),
    linked,
    uploaded,
  ]),
  ...unchecked("citations", "context", "title"),
  ...cacheable,
});

const toolUse = v.strictObject({
  type: v.literal("tool_use"),
  id: toolUseId,
  name: v.pipe(v.string(), v.nonEmpty()),
  input: jsonObject,
  ...unchecked("caller", "toolset_name"),
  ...cacheable,
});

const otherResult = v.object({ type: v.picklist(["search_result", "tool_reference", "browser_state"]) });

const toolResult = v.strictObject({
  type: v.literal("tool_result"),
  tool_use_id: toolUseId,
  content: v.optional(stringOr(v.array(v.variant("type", [text, image, document, otherResult])))),
  is_error: v.optional(v.boolean()),
  ...unchecked("status", "toolset_name"),
  ...cacheable,
});

/** Blocks of server tools and betas, which are known by name only. */
const otherBlock = v.object({
  type: v.picklist([
    "search_result",
    "server_tool_use",
    "web_search_tool_result",
    "web_fetch_tool_result",
    "advisor_tool_result",
    "code_execution_tool_result",
    "bash_code_execution_tool_result",
    "text_editor_code_execution_tool_result",
    "tool_search_tool_result",
    "container_upload",
    "mcp_tool_use",
    "mcp_tool_result",
    "mcp_tool_listing",
    "tool_addition",
    "tool_removal",
    "compaction",
    "fallback",
  ]),
});

const block = v.variant("type", [
  text,
  image,
  document,
  toolUse,
  toolResult,
  v.strictObject({ type: v.literal("thinking"), thinking: v.string(), signature: v.string() }),
  v.strictObject({ type: v.literal("redacted_thinking"), data: v.string() }),
  otherBlock,
]);

const turn = { role: v.picklist(["user", "assistant", "system"]), content: stringOr(v.array(block)) };
/** Betas add fields to system messages, so only the other roles are held to these two. */
const message = v.lazy((input) => (isRecord(input) && input.role === "system" ? systemMessage : strictMessage));
const systemMessage = v.object(turn);
const strictMessage = v.pipe(v.unknown(), v.transform(withoutSpacers), v.strictObject(turn));

/** opencode puts a text of one space beside signed thinking, to keep the blocks in their places. */
function withoutSpacers(input: unknown): unknown {
  if (!isRecord(input) || !Array.isArray(input.content)) return input;
  const thinks = input.content.some((part) => isRecord(part) && part.type === "thinking");
  return thinks ? { ...input, content: input.content.filter((part) => !isRecord(part) || part.text !== " ") } : input;
}

const customTool = v.strictObject({
  type: v.nullish(v.literal("custom")),
  name: matching(/^[a-zA-Z0-9_-]{1,128}$/),
  description: v.optional(v.string()),
  input_schema: v.looseObject({ type: v.literal("object") }),
  strict: v.optional(v.boolean()),
  ...unchecked("allowed_callers", "async", "defer_loading", "eager_input_streaming", "input_examples"),
  ...cacheable,
});
/** Anthropic's own tools have a dated type, such as `web_search_20250305`. */
const builtInTool = v.object({ type: matching(/_\d{8}$|^tool_search_|^mcp_toolset$/), name: v.optional(v.string()) });
const tool = v.lazy((input) => (isRecord(input) && (input.type ?? "custom") !== "custom" ? builtInTool : customTool));

const serial = { disable_parallel_tool_use: v.optional(v.boolean()) };
const toolChoice = v.variant("type", [
  v.strictObject({ type: v.picklist(["auto", "any"]), ...serial }),
  v.strictObject({ type: v.literal("tool"), name: v.string(), ...serial }),
  v.strictObject({ type: v.literal("none") }),
]);

const thinking = v.variant("type", [
  v.object({ type: v.literal("enabled"), budget_tokens: integer(1024) }),
  v.object({ type: v.picklist(["disabled", "adaptive", "between_tools"]) }),
]);

const outputConfig = v.object({
  effort: v.nullish(v.picklist(["low", "medium", "high", "xhigh", "max"])),
  format: v.nullish(v.strictObject({ type: v.literal("json_schema"), schema: jsonObject })),
});

/** Known only to a request with an `anthropic-beta` header. */
export const BETA_FIELDS = [
  "billing_policy",
  "compaction",
  "context_management",
  "fallback_credit_token",
  "fallbacks",
  "mcp_servers",
  "output_format",
  "resumption",
  "safeguards",
  "server_timeout_minutes",
  "thread",
] as const;

export const promptSchema = v.strictObject({
  model: v.pipe(v.string(), v.nonEmpty()),
  messages: v.pipe(v.array(message), v.nonEmpty("at least one message is required")),
  system: v.optional(stringOr(v.array(text))),
  tools: v.optional(v.array(tool)),
  tool_choice: v.optional(toolChoice),
  thinking: v.optional(thinking),
  output_config: v.optional(outputConfig),
  ...unchecked("speed", ...BETA_FIELDS),
  ...cacheable,
});

export const messagesSchema = v.strictObject({
  ...promptSchema.entries,
  max_tokens: integer(0),
  stream: v.optional(v.boolean()),
  stop_sequences: v.nullish(
    v.array(v.pipe(v.string(), v.regex(/\S/, "each stop sequence must contain non-whitespace"))),
  ),
  temperature: v.optional(between(0, 1)),
  top_p: v.optional(between(0, 1)),
  top_k: v.optional(integer(0)),
  metadata: v.optional(v.strictObject({ user_id: v.nullish(v.string()) })),
  service_tier: v.optional(v.picklist(["auto", "standard_only"])),
  ...unchecked("container", "diagnostics", "inference_geo"),
});

export type Prompt = v.InferOutput<typeof promptSchema>;
export type MessagesRequest = v.InferOutput<typeof messagesSchema>;
export type Message = Prompt["messages"][number];
export type Block = v.InferOutput<typeof block>;
