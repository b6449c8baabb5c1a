import type { JsonObject } from "../../../util/json.js";
import { cannotCarry, type Destination, type WrittenRequest } from "../../neutral/codec.js";
import { DroppedSettings, nonEmpty } from "../../neutral/fit-settings.js";
import { sourceFor, WEB_IMAGES } from "../../neutral/media.js";
import {
  type Content,
  forcesTool,
  hasLateSystem,
  type Markable,
  type Prompt,
  type Tool,
  type ToolCall,
  type ToolResult,
  type WebSearch,
} from "../../neutral/prompt.js";
import { checkToolNames, withPlainRoot } from "../../neutral/tools.js";
import { cacheMarks, type Marks, partsOf } from "./cache-marks.js";
import { type ClaudeTraits, traitsOf, UNKNOWN_MODEL } from "./models.js";
import { isEnforceable, outputSchema } from "./schemas.js";
import { thinkingFor } from "./thinking.js";

/** The version that every host serves, and the last that takes sampling parameters. */
const VERSION = "2023-06-01";
/** Messages requires a cap where the other APIs do not. */
const DEFAULT_MAX_TOKENS = 32_000;
/** Other APIs drop these, and this one carries them. */
const MARK_HINTS = ["cache_control", "prompt_cache_breakpoint"];

export function writeRequest(prompt: Prompt, to: Destination): WrittenRequest {
  const model = traitsOf(to.model) ?? UNKNOWN_MODEL;
  const dropped = new DroppedSettings(prompt.dropped.filter((hint) => !MARK_HINTS.includes(hint)));
  if (hasLateSystem(prompt)) dropped.add("system.role");
  checkToolNames(prompt.tools, /^[\w-]{1,128}$/);
  if (forcesTool(prompt) && !model.forcedTools) cannotCarry("a forced tool choice, which this model refuses,");
  if (prompt.stop.some((stop) => stop.trim() === "")) cannotCarry("a stop sequence of whitespace");

  const maxTokens = dropped.cap(prompt.maxTokens, model.maxOutput) ?? DEFAULT_MAX_TOKENS;
  const { thinking, effort } = reasoningOf(prompt, model, maxTokens, dropped);
  const format = prompt.output && { type: "json_schema", schema: outputSchema(prompt.output.schema, dropped) };
  const samples = model.sampling && (thinking?.type ?? "disabled") === "disabled";
  const temperature = dropped.keepIf(samples && (prompt.temperature ?? 0) <= 1, "temperature", prompt.temperature);
  const marks = cacheMarks(prompt);
  const functions = prompt.tools.map((tool) => withMark(declarationOf(tool, dropped), tool, marks));
  const body = {
    model: to.model,
    max_tokens: maxTokens,
    tool_choice: toolChoiceOf(prompt),
    output_config: (format ?? effort) && { format, effort },
    thinking,
    stop_sequences: nonEmpty(prompt.stop),
    temperature,
    top_p: dropped.keepIf(samples && temperature === undefined, "top_p", prompt.topP),
    stream: to.stream || undefined,
    tools: nonEmpty(prompt.search ? [searchToolOf(prompt.search), ...functions] : functions),
    system: systemOf(prompt.system, marks),
    messages: prompt.turns.map((turn) => ({
      role: turn.role,
      content: partsOf(turn).map((part) => withMark(blockOf(part), part, marks)),
    })),
  };
  return { body, headers: { "anthropic-version": VERSION }, dropped: dropped.names };
}

function reasoningOf(prompt: Prompt, model: ClaudeTraits, maxTokens: number, dropped: DroppedSettings) {
  if (prompt.effort === undefined) return {};
  const last = prompt.turns.at(-1);
  const inToolLoop = last?.role === "user" && last.results.length > 0;
  const thinking = thinkingFor(prompt.effort, model, { maxTokens, forcesTool: forcesTool(prompt), inToolLoop });
  const thinkingCoversEffort = thinking !== undefined && thinking.type !== "adaptive";
  return { thinking, effort: thinkingCoversEffort ? undefined : dropped.effort(prompt.effort, model.efforts) };
}

function withMark(block: JsonObject, place: Markable, marks: Marks): JsonObject {
  const lifetime = marks.get(place);
  return lifetime
    ? { ...block, cache_control: { type: "ephemeral", ttl: lifetime === "1h" ? "1h" : undefined } }
    : block;
}

function systemOf(system: readonly string[], marks: Marks): string | JsonObject[] | undefined {
  if (!system.some((_, index) => marks.has(index))) return system.join("\n\n") || undefined;
  return system.map((text, index) => withMark({ type: "text", text }, index, marks));
}

function blockOf(part: Content | ToolCall | ToolResult): JsonObject {
  switch (part.type) {
    case "text":
      return { type: "text", text: part.text };
    case "toolCall":
      return { type: "tool_use", id: part.id, name: part.name, input: part.input };
    case "toolResult": {
      const content = nonEmpty(part.content)?.map(blockOf) ?? (part.isError ? "Error" : undefined);
      return { type: "tool_result", tool_use_id: part.id, content, is_error: part.isError || undefined };
    }
    default: {
      const from = sourceFor(part, WEB_IMAGES);
      const source =
        "url" in from
          ? { type: "url", url: from.url }
          : { type: "base64", media_type: from.mediaType, data: from.base64 };
      return part.type === "image" ? { type: "image", source } : { type: "document", source, title: part.name };
    }
  }
}

function declarationOf({ name, description, schema, strict }: Tool, dropped: DroppedSettings): JsonObject {
  const plain = withPlainRoot(schema, dropped);
  const enforced = strict ? dropped.keepIf(isEnforceable(plain), "strict", true) : undefined;
  return { name, description, input_schema: plain, strict: enforced };
}

function searchToolOf({ allowedDomains, blockedDomains, location, maxUses }: WebSearch): JsonObject {
  return {
    type: "web_search_20250305",
    name: "web_search",
    allowed_domains: allowedDomains,
    blocked_domains: blockedDomains,
    user_location: location && { type: "approximate", ...location },
    max_uses: maxUses,
  };
}

function toolChoiceOf({ tools, search, toolChoice, parallelCalls }: Prompt): JsonObject | undefined {
  if ((tools.length === 0 && !search) || (toolChoice === "auto" && parallelCalls)) return undefined;
  if (toolChoice === "none") return { type: "none" };
  const serial = { disable_parallel_tool_use: !parallelCalls || undefined };
  if (typeof toolChoice === "object") return { type: "tool", name: toolChoice.name, ...serial };
  return { type: toolChoice === "required" ? "any" : "auto", ...serial };
}
