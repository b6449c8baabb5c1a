import { fields, type JsonObject, text } from "../../../../util/json.js";
import { cannotCarry } from "../../../neutral/codec.js";
import { readEffort } from "../../../neutral/effort.js";
import { mediaAt } from "../../../neutral/media.js";
import { type Content, type Prompt, type Tool, textPart } from "../../../neutral/prompt.js";
import { PromptBuilder } from "../../../neutral/prompt-builder.js";
import { asList, asString, optionalNumber, type Shape, unknownKind } from "../../../neutral/shape.js";
import { toolOf } from "../../../neutral/tools.js";
import { CACHE_HINTS, DEFAULTS, fileOf, HINTS, KNOWN, outputOf, readCall, roleOf, toolChoiceOf } from "../reading.js";
import { isReference, selfContained } from "./own-items.js";

const ITEM = ["type", "id", "status"];
const DIRECT = { async: false, caller: { type: "direct" } };

// `parsed` and `parsed_arguments` are what the SDK's helpers add to an answer, and come back with it.
const SHAPES = {
  request: {
    known: [...KNOWN, "input", "instructions", "text", "reasoning", "max_output_tokens"],
    hints: [...HINTS, "include", "truncation"],
    defaults: { ...DEFAULTS, background: false, include: [], truncation: "disabled" },
  },
  text: { known: ["format"], hints: ["verbosity"] },
  reasoning: { known: ["effort"], hints: ["context", "generate_summary", "mode", "summary"] },
  message: { known: [...ITEM, "role", "content"], hints: ["phase"] },
  call: { known: [...ITEM, "call_id", "name", "arguments", "parsed_arguments"], defaults: DIRECT },
  result: { known: [...ITEM, "call_id", "name", "output"], defaults: DIRECT },
  textPart: {
    known: ["type", "text", "refusal", "logprobs", "parsed"],
    hints: [...CACHE_HINTS, "annotations"],
    defaults: { annotations: [] },
  },
  media: {
    known: ["type", "image_url", "file_data", "file_url", "filename"],
    hints: [...CACHE_HINTS, "detail"],
    defaults: { detail: "auto" },
  },
  tool: {
    known: ["type", "name", "description", "parameters", "strict"],
    hints: ["output_schema"],
    defaults: { allowed_callers: ["direct"], async: false, defer_loading: false },
  },
} satisfies Record<string, Shape>;

export function readRequest(body: JsonObject): Prompt {
  const prompt = new PromptBuilder();
  prompt.read(body, "the request", SHAPES.request);
  if (asList(body.include, "include").includes("message.output_text.logprobs")) cannotCarry("a request for logprobs");
  prompt.addContent("system", contentOf(body.instructions, prompt));
  for (const item of inputOf(body).flatMap(selfContained)) readItem(item, prompt);
  const { format } = prompt.read(body.text ?? {}, "text", SHAPES.text);
  return prompt.build({
    tools: asList(body.tools, "tools").map((tool) => readTool(fields(tool), prompt)),
    toolChoice: toolChoiceOf(body.tool_choice),
    parallelCalls: body.parallel_tool_calls !== false,
    output: outputOf(fields(format).type, format, prompt),
    stop: [],
    maxTokens: optionalNumber(body.max_output_tokens, "max_output_tokens"),
    effort: readEffort(prompt.read(body.reasoning ?? {}, "reasoning", SHAPES.reasoning).effort, "reasoning.effort"),
    temperature: optionalNumber(body.temperature, "temperature"),
    topP: optionalNumber(body.top_p, "top_p"),
  });
}

/** The input as a list of items, which it need not be. */
export function inputOf({ input }: JsonObject): JsonObject[] {
  if (typeof input === "string") return [{ role: "user", content: input }];
  return Array.isArray(input) ? input.map(fields) : [];
}

export const isReasoning = (item: JsonObject): boolean =>
  item.type === "reasoning" || (isReference(item) && (text(item.id) ?? "").startsWith("rs_"));

function readItem(item: JsonObject, prompt: PromptBuilder): void {
  if (isReasoning(item)) prompt.drop("reasoning");
  else if (isReference(item)) cannotCarry("an item_reference to stored state");
  else if (item.type === "function_call") readCall(item.call_id, prompt.read(item, "a tool call", SHAPES.call), prompt);
  else if (item.type === "function_call_output") {
    prompt.read(item, "a tool result", SHAPES.result);
    prompt.result({ id: text(item.call_id) }, contentOf(item.output, prompt), false);
  } else if ((item.type ?? "message") === "message") {
    prompt.read(item, "a message", SHAPES.message);
    prompt.addContent(roleOf(item.role), contentOf(item.content, prompt));
  } else unknownKind("an input item", item.type);
}

function contentOf(content: unknown, prompt: PromptBuilder): Content[] {
  if (typeof content === "string") return [textPart(content)];
  return asList(content, "content").map((value) => {
    const { type } = fields(value);
    if (type === "input_file") return fileOf(prompt.read(value, "a file", SHAPES.media));
    if (type === "input_image") {
      return mediaAt(asString(prompt.read(value, "an image", SHAPES.media).image_url, "image_url"), "image");
    }
    if (type !== "input_text" && type !== "output_text" && type !== "refusal") unknownKind("content", type);
    const part = prompt.read(value, "content", SHAPES.textPart);
    return textPart(asString(part.text ?? part.refusal, "text"));
  });
}

function readTool(tool: JsonObject, prompt: PromptBuilder): Tool {
  if (tool.type !== "function") unknownKind("a tool", tool.type);
  return toolOf(prompt.read(tool, "a tool", SHAPES.tool), tool.parameters);
}
