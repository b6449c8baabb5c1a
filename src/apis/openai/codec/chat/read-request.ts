import { fields, type JsonObject, text } from "../../../../util/json.js";
import { readEffort } from "../../../neutral/effort.js";
import { mediaAt } from "../../../neutral/media.js";
import { type Content, type Prompt, type Tool, textPart } from "../../../neutral/prompt.js";
import { PromptBuilder } from "../../../neutral/prompt-builder.js";
import { asList, asString, optionalNumber, type Shape, unknownKind } from "../../../neutral/shape.js";
import { toolOf } from "../../../neutral/tools.js";
import { CACHE_HINTS, DEFAULTS, fileOf, HINTS, KNOWN, outputOf, readCall, roleOf, toolChoiceOf } from "../reading.js";

/** Where compatible hosts keep a model's reasoning in a message: as plain text, and signed. */
export const PLAIN_REASONING = ["reasoning", "reasoning_content"];
export const SIGNED_REASONING = ["extra_content", "reasoning_details", "thinking_blocks"];

// `parsed` and `parsed_arguments` are what the SDK's helpers add to an answer, and come back with it.
const SHAPES = {
  request: {
    known: [...KNOWN, "messages", "response_format", "stop", "max_tokens", "max_completion_tokens", "reasoning_effort"],
    hints: [...HINTS, "frequency_penalty", "presence_penalty", "prediction", "seed", "verbosity"],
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
    known: ["id", "index", "function"],
    hints: [...CACHE_HINTS, ...SIGNED_REASONING],
    defaults: { type: "function" },
  },
  called: { known: ["name", "arguments", "parsed_arguments"] },
  tool: { known: ["type", "function"], hints: CACHE_HINTS },
  declaration: { known: ["name", "description", "parameters", "strict"] },
} satisfies Record<string, Shape>;

export function readRequest(body: JsonObject): Prompt {
  const prompt = new PromptBuilder();
  prompt.read(body, "the request", SHAPES.request);
  for (const message of asList(body.messages, "messages")) readMessage(fields(message), prompt);
  const format = fields(body.response_format);
  return prompt.build({
    tools: asList(body.tools, "tools").map((tool) => readTool(fields(tool), prompt)),
    toolChoice: toolChoiceOf(body.tool_choice),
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
    return;
  }
  const role = roleOf(message.role);
  prompt.read(message, "a message", SHAPES.message);
  prompt.addContent(role, [...contentOf(message.content, prompt), ...contentOf(message.refusal, prompt)]);
  for (const value of asList(message.tool_calls, "tool_calls")) {
    const call = prompt.read(value, "a tool call", SHAPES.call);
    readCall(call.id, prompt.read(call.function, "a tool call", SHAPES.called), prompt);
  }
}

function contentOf(content: unknown, prompt: PromptBuilder): Content[] {
  if (typeof content === "string") return [textPart(content)];
  return asList(content, "content").map((part) => readPart(fields(part), prompt));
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
  if (tool.type !== "function") unknownKind("a tool", tool.type);
  const declaration = prompt.read(prompt.read(tool, "a tool", SHAPES.tool).function, "a tool", SHAPES.declaration);
  return toolOf(declaration, declaration.parameters);
}
