import { count, fields, type JsonObject, text } from "../../../util/json.js";
import type { HeaderMap } from "../../failure.js";
import { cannotCarry } from "../../neutral/codec.js";
import { type Effort, effortOfBudget, readEffort } from "../../neutral/effort.js";
import { inlineMedia, mediaAt } from "../../neutral/media.js";
import { type Content, type Prompt, type Tool, type ToolChoice, textPart } from "../../neutral/prompt.js";
import { PromptBuilder } from "../../neutral/prompt-builder.js";
import { asList, asObject, asString, optionalNumber, type Shape, unknownKind } from "../../neutral/shape.js";
import { toolOf } from "../../neutral/tools.js";

const SHAPES = {
  request: {
    known: [
      ...["model", "stream", "system", "messages", "tools", "tool_choice", "output_config", "output_format"],
      ...["max_tokens", "stop_sequences", "thinking", "temperature", "top_p", "anthropic_version"],
    ],
    hints: ["anthropic_beta", "cache_control", "diagnostics", "metadata", "service_tier", "speed", "thread", "top_k"],
    defaults: { inference_geo: "global", mcp_servers: [], service_tier: "auto", speed: "standard" },
  },
  message: { known: ["role", "content"] },
  text: { known: ["type", "text"], hints: ["cache_control", "citations"], defaults: { citations: [] } },
  media: {
    known: ["type", "source", "title", "context"],
    hints: ["cache_control"],
    defaults: { citations: { enabled: false } },
  },
  call: { known: ["type", "id", "name", "input"], hints: ["cache_control"], defaults: { caller: { type: "direct" } } },
  result: { known: ["type", "tool_use_id", "content", "is_error"], hints: ["cache_control"] },
  tool: {
    known: ["type", "name", "description", "input_schema", "strict"],
    hints: ["cache_control", "eager_input_streaming", "input_examples"],
    defaults: { allowed_callers: ["direct"], defer_loading: false, eager_input_streaming: false },
  },
  toolChoice: { known: ["type", "name", "disable_parallel_tool_use"] },
  thinking: { known: ["type", "budget_tokens"], hints: ["block_binding", "display"] },
  outputConfig: { known: ["effort", "format"], hints: ["task_budget"] },
  format: { known: ["schema"], defaults: { type: "json_schema" } },
} satisfies Record<string, Shape>;

export function readRequest(body: JsonObject, headers: HeaderMap): Prompt {
  const prompt = new PromptBuilder();
  prompt.read(body, "the request", SHAPES.request);
  // A thread that is being created comes with its whole history. Any other is history that only Anthropic has.
  if (body.thread != null && fields(body.thread).type !== "create") cannotCarry("a stored thread");
  if (headers["anthropic-beta"]) prompt.drop("anthropic-beta");
  prompt.addContent("system", contentOf(body.system, prompt));
  for (const message of asList(body.messages, "messages")) readMessage(message, prompt);

  const choice = prompt.read(body.tool_choice ?? { type: "auto" }, "tool_choice", SHAPES.toolChoice);
  const config = prompt.read(body.output_config ?? {}, "output_config", SHAPES.outputConfig);
  const format = config.format ?? body.output_format;
  const schema = format == null ? undefined : asObject(prompt.read(format, "format", SHAPES.format).schema, "schema");
  const thinking = prompt.read(body.thinking ?? {}, "thinking", SHAPES.thinking);
  return prompt.build({
    tools: asList(body.tools, "tools").map((tool) => readTool(tool, prompt)),
    toolChoice: toolChoiceOf(choice),
    parallelCalls: choice.disable_parallel_tool_use !== true,
    output: schema && { schema, strict: true },
    stop: asList(body.stop_sequences, "stop_sequences").map((stop) => asString(stop, "stop sequence")),
    maxTokens: optionalNumber(body.max_tokens, "max_tokens"),
    effort: thinking.type === "disabled" ? "none" : (readEffort(config.effort, "effort") ?? effortOf(thinking)),
    temperature: optionalNumber(body.temperature, "temperature"),
    topP: optionalNumber(body.top_p, "top_p"),
  });
}

function readMessage(message: unknown, prompt: PromptBuilder): void {
  const { role, content } = prompt.read(message, "a message", SHAPES.message);
  if (role !== "user" && role !== "assistant" && role !== "system") unknownKind("a message", role);
  for (const block of blocksOf(content)) {
    if (block.type === "thinking" || block.type === "redacted_thinking") prompt.drop("thinking");
    else if (block.type === "tool_use") {
      const { id, name, input } = prompt.read(block, "a tool call", SHAPES.call);
      prompt.call(text(id), asString(name, "tool name"), asObject(input, "tool input"));
    } else if (block.type === "tool_result") {
      const result = prompt.read(block, "a tool result", SHAPES.result);
      prompt.result({ id: text(result.tool_use_id) }, contentOf(result.content, prompt), result.is_error === true);
    } else prompt.addContent(role, readBlock(block, prompt));
  }
}

function blocksOf(content: unknown): JsonObject[] {
  return typeof content === "string" ? [{ type: "text", text: content }] : asList(content, "content").map(fields);
}

function contentOf(content: unknown, prompt: PromptBuilder): Content[] {
  return blocksOf(content).flatMap((block) => readBlock(block, prompt));
}

function readBlock(block: JsonObject, prompt: PromptBuilder): Content[] {
  if (block.type === "text") return [textPart(asString(prompt.read(block, "a text block", SHAPES.text).text, "text"))];
  if (block.type !== "image" && block.type !== "document") unknownKind("a content block", block.type);

  const { title, context } = prompt.read(block, `the ${block.type}`, SHAPES.media);
  const { type, media_type, data, url, content } = fields(block.source);
  const notes = (...lines: unknown[]) => lines.flatMap((line) => text(line) ?? []).map(textPart);
  switch (type) {
    case "base64":
      return [...notes(context), inlineMedia(asString(media_type, "media_type"), asString(data, "data"), text(title))];
    case "url":
      return [...notes(context), mediaAt(asString(url, "url"), block.type === "image" ? "image" : "pdf", text(title))];
    case "text":
      return notes(title, context, data);
    case "content":
      return [...notes(title, context), ...contentOf(content, prompt)];
    default:
      return unknownKind("a source", type);
  }
}

function readTool(value: unknown, prompt: PromptBuilder): Tool {
  const kind = fields(value).type ?? "custom";
  if (kind !== "custom") unknownKind("a tool", kind);
  const tool = prompt.read(value, "a tool", SHAPES.tool);
  return toolOf(tool, tool.input_schema);
}

function toolChoiceOf({ type, name }: JsonObject): ToolChoice {
  if (type === "auto" || type === "none") return type;
  if (type === "any") return "required";
  return type === "tool" ? { name: asString(name, "tool_choice") } : cannotCarry("this tool_choice");
}

/** The effort that a `thinking` setting implies. */
export function effortOf({ type, budget_tokens }: JsonObject): Effort | undefined {
  if (type === undefined) return undefined;
  return type === "enabled" ? effortOfBudget(count(budget_tokens)) : "medium";
}
