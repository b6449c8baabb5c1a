import { fields, type JsonObject, text } from "../../../../util/json.js";
import { readEffort } from "../../../neutral/effort.js";
import { mediaAt } from "../../../neutral/media.js";
import { type Content, type Prompt, type Tool, textPart } from "../../../neutral/prompt.js";
import { PromptBuilder } from "../../../neutral/prompt-builder.js";
import { asList, asString, optionalNumber, type Shape, unknownKind } from "../../../neutral/shape.js";
import { toolOf } from "../../../neutral/tools.js";
import { asToolInput, freeTextTool } from "../free-text-tools.js";
import {
  CACHE_HINTS,
  DEFAULTS,
  fileOf,
  HINTS,
  KNOWN,
  locationOf,
  outputOf,
  readCall,
  roleOf,
  toolUseOf,
} from "../reading.js";

/** Where compatible hosts keep a model's reasoning in a message: as plain text, and signed. */
export const PLAIN_REASONING = ["reasoning", "reasoning_content"];
export const SIGNED_REASONING = ["extra_content", "reasoning_details", "thinking_blocks"];

// `parsed` and `parsed_arguments` are what the SDK's helpers add to an answer, and come back with it.
const SHAPES = {
  request: {
    known: [
      ...KNOWN,
      "messages",
      "response_format",
      "stop",
      "max_tokens",
      "max_completion_tokens",
      "reasoning_effort",
      "web_search_options",
    ],
    hints: [
      ...HINTS,
      "cache_control",
      "session_id",
      "frequency_penalty",
      "presence_penalty",
      "prediction",
      "seed",
      "verbosity",
    ],
    defaults: {
      ...DEFAULTS,
      ...{ n: 1, logprobs: false, logit_bias: {}, modalities: ["text"], frequency_penalty: 0, presence_penalty: 0 },
    },
  },
  message: {
    known: ["role", "content", "refusal", "tool_calls", "parsed"],
    hints: [...CACHE_HINTS, ...PLAIN_REASONING, ...SIGNED_REASONING, "annotations", "name"],
    defaults: { annotations: [] },
  },
  result: { known: ["role", "content", "tool_call_id", "name"], hints: CACHE_HINTS },
  part: { known: ["type", "text", "refusal", "image_url", "file"], hints: CACHE_HINTS },
  image: { known: ["url"], hints: ["detail"], defaults: { detail: "auto" } },
  file: { known: ["file_data", "filename"] },
  call: {
    known: ["id", "index", "type", "function", "custom"],
    hints: [...CACHE_HINTS, ...SIGNED_REASONING],
  },
  called: { known: ["name", "arguments", "parsed_arguments"] },
  customCall: { known: ["name", "input"] },
  customTool: { known: ["name", "description", "format"] },
  search: { known: ["user_location"], hints: ["search_context_size"] },
  tool: { known: ["type", "function", "custom"], hints: CACHE_HINTS },
  declaration: { known: ["name", "description", "parameters", "strict"] },
} satisfies Record<string, Shape>;

export function readRequest(body: JsonObject): Prompt {
  const prompt = new PromptBuilder();
  prompt.read(body, "the request", SHAPES.request);
  for (const message of asList(body.messages, "messages")) readMessage(fields(message), prompt);
  prompt.markLatest(body);
  const format = fields(body.response_format);
  const tools = asList(body.tools, "tools")
    .map(fields)
    .map((tool) => prompt.marked(readTool(tool, prompt), tool));
  const options =
    body.web_search_options == null
      ? undefined
      : prompt.read(body.web_search_options, "web_search_options", SHAPES.search);
  const search = options && { location: locationOf(options.user_location) };
  return prompt.build({
    ...toolUseOf(body.tool_choice, { tools, search }, (tool) =>
      asString(fields(tool.function ?? tool.custom ?? tool).name, "tool_choice"),
    ),
    parallelCalls: body.parallel_tool_calls !== false,
    output: outputOf(format.type, format.json_schema, prompt),
    stop: [body.stop ?? []].flat().map((stop) => asString(stop, "stop")),
    maxTokens: optionalNumber(body.max_completion_tokens ?? body.max_tokens, "max_tokens"),
    effort: readEffort(body.reasoning_effort, "reasoning_effort"),
    temperature: optionalNumber(body.temperature, "temperature"),
    topP: optionalNumber(body.top_p, "top_p"),
  });
}

function readMessage(message: JsonObject, prompt: PromptBuilder): void {
  if (message.role === "tool") {
    prompt.read(message, "a tool result", SHAPES.result);
    prompt.result({ id: text(message.tool_call_id) }, contentOf(message.content, prompt), false);
    prompt.markLatest(message);
    return;
  }
  const role = roleOf(message.role);
  prompt.read(message, "a message", SHAPES.message);
  prompt.addContent(role, [...contentOf(message.content, prompt), ...contentOf(message.refusal, prompt)]);
  for (const value of asList(message.tool_calls, "tool_calls")) {
    const call = prompt.read(value, "a tool call", SHAPES.call);
    if (call.type === "custom") {
      const { name, input } = prompt.read(call.custom, "a tool call", SHAPES.customCall);
      prompt.call(text(call.id), asString(name, "tool name"), asToolInput(input));
    } else if ((call.type ?? "function") === "function") {
      const { name, arguments: json } = prompt.read(call.function, "a tool call", SHAPES.called);
      readCall(call.id, name, json, prompt);
    } else unknownKind("a tool call", call.type);
    prompt.markLatest(call);
  }
  prompt.markLatest(message);
}

function contentOf(content: unknown, prompt: PromptBuilder): Content[] {
  if (typeof content === "string") return [textPart(content)];
  return asList(content, "content")
    .map(fields)
    .map((part) => prompt.marked(readPart(part, prompt), part));
}

function readPart(part: JsonObject, prompt: PromptBuilder): Content {
  const { type } = part;
  if (type !== "text" && type !== "refusal" && type !== "image_url" && type !== "file") unknownKind("content", type);
  const value = prompt.read(part, "content", SHAPES.part)[type];
  if (type === "file") return fileOf(prompt.read(value, "a file", SHAPES.file));
  if (type !== "image_url") return textPart(asString(value, "text"));
  const url = typeof value === "string" ? value : prompt.read(value, "an image", SHAPES.image).url;
  return mediaAt(asString(url, "image_url"), "image");
}

function readTool(tool: JsonObject, prompt: PromptBuilder): Tool {
  if (tool.type === "custom")
    return freeTextTool(
      prompt.read(prompt.read(tool, "a tool", SHAPES.tool).custom, "a tool", SHAPES.customTool),
      prompt,
    );
  if (tool.type !== "function") unknownKind("a tool", tool.type);
  const declaration = prompt.read(prompt.read(tool, "a tool", SHAPES.tool).function, "a tool", SHAPES.declaration);
  return toolOf(declaration, declaration.parameters);
}
