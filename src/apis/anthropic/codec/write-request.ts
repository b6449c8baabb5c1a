import type { JsonObject } from "../../../util/json.js";
import { cannotCarry, type Destination, type WrittenRequest } from "../../neutral/codec.js";
import { DroppedSettings, nonEmpty } from "../../neutral/fit-settings.js";
import { sourceFor, WEB_IMAGES } from "../../neutral/media.js";
import {
  type Content,
  forcesTool,
  type Prompt,
  type Tool,
  type ToolCall,
  type ToolResult,
  type Turn,
} from "../../neutral/prompt.js";
import { checkToolNames } from "../../neutral/tools.js";
import { type ClaudeTraits, traitsOf, UNKNOWN_MODEL } from "./models.js";
import { isEnforceable, outputSchema } from "./schemas.js";
import { thinkingFor } from "./thinking.js";

/** The version that every host serves, and the last that takes sampling parameters. */
const VERSION = "2023-06-01";
/** Messages requires a cap where the other APIs do not. */
const DEFAULT_MAX_TOKENS = 32_000;

export function writeRequest(prompt: Prompt, to: Destination): WrittenRequest {
  const model = traitsOf(to.model) ?? UNKNOWN_MODEL;
  const dropped = new DroppedSettings(prompt.dropped);
  checkToolNames(prompt.tools, /^[\w-]{1,128}$/);
  if (forcesTool(prompt) && !model.forcedTools) cannotCarry("a forced tool choice, which this model refuses,");
  if (prompt.stop.some((stop) => stop.trim() === "")) cannotCarry("a stop sequence of whitespace");

  const maxTokens = dropped.cap(prompt.maxTokens, model.maxOutput) ?? DEFAULT_MAX_TOKENS;
  const { thinking, effort } = reasoningOf(prompt, model, maxTokens, dropped);
  const format = prompt.output && { type: "json_schema", schema: outputSchema(prompt.output.schema, dropped) };
  const samples = model.sampling && (thinking?.type ?? "disabled") === "disabled";
  const temperature = dropped.keepIf(samples && (prompt.temperature ?? 0) <= 1, "temperature", prompt.temperature);
  const body = {
    model: to.model,
    max_tokens: maxTokens,
    system: prompt.system.join("\n\n") || undefined,
    messages: prompt.turns.map(messageOf),
    tools: nonEmpty(prompt.tools)?.map((tool) => declarationOf(tool, dropped)),
    tool_choice: toolChoiceOf(prompt),
    output_config: (format ?? effort) && { format, effort },
    thinking,
    stop_sequences: nonEmpty(prompt.stop),
    temperature,
    top_p: dropped.keepIf(samples && temperature === undefined, "top_p", prompt.topP),
    stream: to.stream || undefined,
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

function messageOf(turn: Turn): JsonObject {
  const parts = turn.role === "user" ? [...turn.results, ...turn.content] : turn.content;
  return { role: turn.role, content: parts.map(blockOf) };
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
  const enforced = strict ? dropped.keepIf(isEnforceable(schema), "strict", true) : undefined;
  return { name, description, input_schema: schema, strict: enforced };
}

function toolChoiceOf({ tools, toolChoice, parallelCalls }: Prompt): JsonObject | undefined {
  if (tools.length === 0 || (toolChoice === "auto" && parallelCalls)) return undefined;
  if (toolChoice === "none") return { type: "none" };
  const serial = { disable_parallel_tool_use: !parallelCalls || undefined };
  if (typeof toolChoice === "object") return { type: "tool", name: toolChoice.name, ...serial };
  return { type: toolChoice === "required" ? "any" : "auto", ...serial };
}
