import { fields, type JsonObject, text } from "../../../../util/json.js";
import { cannotCarry } from "../../../neutral/codec.js";
import { readEffort } from "../../../neutral/effort.js";
import { mediaAt } from "../../../neutral/media.js";
import { type Content, type Prompt, textPart } from "../../../neutral/prompt.js";
import { PromptBuilder } from "../../../neutral/prompt-builder.js";
import { asList, asObject, asString, optionalNumber, type Shape, unknownKind } from "../../../neutral/shape.js";
import { asToolInput } from "../free-text-tools.js";
import { CACHE_HINTS, DEFAULTS, fileOf, HINTS, KNOWN, outputOf, readCall, roleOf } from "../reading.js";
import { isReference, selfContained } from "./own-items.js";
import { chosenTools, flatName, flatNameOf, TOOL_SEARCH, unnested } from "./tools.js";

const ITEM = ["type", "id", "status"];
const CALL = [...ITEM, "call_id", "name", "namespace"];
const DIRECT = { async: false, caller: { type: "direct" } };

// `parsed` and `parsed_arguments` are what the SDK's helpers add to an answer, and come back with it.
const SHAPES = {
  request: {
    known: [...KNOWN, "input", "instructions", "text", "reasoning", "max_output_tokens", "max_tool_calls"],
    hints: [...HINTS, "client_metadata", "context_management", "include", "truncation"],
    defaults: { ...DEFAULTS, background: false, include: [], truncation: "disabled" },
  },
  text: { known: ["format"], hints: ["verbosity"] },
  reasoning: { known: ["effort"], hints: ["context", "generate_summary", "mode", "summary"] },
  message: { known: [...ITEM, "role", "content"], hints: ["phase"] },
  call: { known: [...CALL, "arguments", "parsed_arguments"], defaults: DIRECT },
  customCall: { known: [...CALL, "input"], defaults: DIRECT },
  result: { known: [...CALL, "output"], defaults: DIRECT },
  toolSearch: { known: [...ITEM, "call_id", "execution", "arguments", "tools"] },
  additionalTools: { known: [...ITEM, "role", "tools"] },
  update: { known: [...ITEM, "reasoning"], hints: ["text"] },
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
} satisfies Record<string, Shape>;

export function readRequest(body: JsonObject): Prompt {
  const prompt = new PromptBuilder();
  prompt.read(body, "the request", SHAPES.request);
  if (asList(body.include, "include").includes("message.output_text.logprobs")) cannotCarry("a request for logprobs");
  prompt.addContent("system", contentOf(body.instructions, prompt));
  const input = inputOf(body).flatMap(selfContained);
  for (const item of input) readItem(item, prompt);
  const updates = input.filter(({ type }) => type === "configuration_update");
  const efforts = [body, ...updates].map(
    ({ reasoning }) => prompt.read(reasoning ?? {}, "reasoning", SHAPES.reasoning).effort,
  );
  const { format } = prompt.read(body.text ?? {}, "text", SHAPES.text);
  return prompt.build({
    ...chosenTools(body, prompt),
    parallelCalls: body.parallel_tool_calls !== false,
    output: outputOf(fields(format).type, format, prompt),
    stop: [],
    maxTokens: optionalNumber(body.max_output_tokens, "max_output_tokens"),
    effort: readEffort(
      efforts.findLast((effort) => effort != null),
      "reasoning.effort",
    ),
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
  else readConversation(item, prompt);
}

function readConversation(item: JsonObject, prompt: PromptBuilder): void {
  const id = text(item.call_id);
  switch (item.type ?? "message") {
    case "message":
      prompt.read(item, "a message", SHAPES.message);
      prompt.addContent(roleOf(item.role), contentOf(item.content, prompt));
      break;
    case "function_call":
      prompt.read(item, "a tool call", SHAPES.call);
      readCall(id, flatName(item.name, item.namespace), item.arguments, prompt);
      break;
    case "custom_tool_call":
      prompt.read(item, "a tool call", SHAPES.customCall);
      prompt.call(id, flatName(item.name, item.namespace), asToolInput(item.input));
      break;
    case "function_call_output":
    case "custom_tool_call_output":
      prompt.read(item, "a tool result", SHAPES.result);
      prompt.result({ id }, contentOf(item.output, prompt), false);
      break;
    case "tool_search_call":
    case "tool_search_output":
      readToolSearch(prompt.read(item, "a tool search", SHAPES.toolSearch), prompt);
      break;
    case "web_search_call":
      prompt.drop("search_results");
      break;
    case "additional_tools":
      prompt.read(item, "additional_tools", SHAPES.additionalTools);
      break;
    case "configuration_update":
      prompt.read(item, "a configuration_update", SHAPES.update);
      break;
    default:
      unknownKind("an input item", item.type);
  }
}

/** A search that the provider ran has no call of the client's to be paired with. The tools that it found still count. */
function readToolSearch(
  { type, call_id, execution, arguments: input, tools }: JsonObject,
  prompt: PromptBuilder,
): void {
  const id = text(call_id);
  if (execution === "server" || id === undefined) prompt.drop(TOOL_SEARCH);
  else if (type === "tool_search_call") prompt.call(id, TOOL_SEARCH, asObject(input, "tool input"));
  else {
    const found = unnested(tools)
      .filter(({ tool }) => tool.name !== undefined)
      .map(flatNameOf);
    const words = found.length > 0 ? `These tools can now be called: ${found.join(", ")}.` : "No tools were found.";
    prompt.result({ id }, [textPart(words)], false);
  }
}

function contentOf(content: unknown, prompt: PromptBuilder): Content[] {
  if (typeof content === "string") return [textPart(content)];
  return asList(content, "content")
    .map(fields)
    .map((part) => prompt.marked(readPart(part, prompt), part));
}

function readPart(part: JsonObject, prompt: PromptBuilder): Content {
  const { type } = part;
  if (type === "input_file") return fileOf(prompt.read(part, "a file", SHAPES.media));
  if (type === "input_image") {
    return mediaAt(asString(prompt.read(part, "an image", SHAPES.media).image_url, "image_url"), "image");
  }
  if (type !== "input_text" && type !== "output_text" && type !== "refusal") unknownKind("content", type);
  prompt.read(part, "content", SHAPES.textPart);
  return textPart(asString(part.text ?? part.refusal, "text"));
}
