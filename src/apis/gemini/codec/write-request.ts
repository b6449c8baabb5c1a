import type { JsonObject } from "../../../util/json.js";
import { cannotCarry, type Destination, type WrittenRequest } from "../../neutral/codec.js";
import { DroppedSettings, nonEmpty } from "../../neutral/fit-settings.js";
import { attachmentsOf, PDF, resultText, sourceFor } from "../../neutral/media.js";
import type { Content, Media, Prompt, ToolCall, ToolResult, Turn } from "../../neutral/prompt.js";
import { checkToolNames } from "../../neutral/tools.js";
import { type GeminiTraits, thinkingConfigFor, traitsOf, UNKNOWN_MODEL } from "./models.js";
import { SKIP_SIGNATURE } from "./proto.js";

const IMAGES = ["image/jpeg", "image/png", "image/webp", "image/heic", "image/heif"];
const MAX_STOPS = 5;
const MODES = { auto: "AUTO", none: "NONE", required: "ANY" };

export function writeRequest(prompt: Prompt, to: Destination): WrittenRequest {
  const model = traitsOf(to.model) ?? UNKNOWN_MODEL;
  const dropped = new DroppedSettings(prompt.dropped);
  if (prompt.stop.length > MAX_STOPS) cannotCarry(`more than ${MAX_STOPS} stop sequences`);
  const body = {
    systemInstruction: prompt.system.length > 0 ? { parts: [{ text: prompt.system.join("\n\n") }] } : undefined,
    contents: prompt.turns.map(contentOf),
    ...(prompt.tools.length > 0 && toolsOf(prompt, model, dropped)),
    generationConfig: {
      maxOutputTokens: dropped.cap(prompt.maxTokens, model.maxOutput),
      stopSequences: nonEmpty(prompt.stop),
      responseMimeType: prompt.output && "application/json",
      responseJsonSchema: prompt.output?.schema,
      thinkingConfig: prompt.effort && thinkingConfigFor(prompt.effort, model, dropped),
      temperature: prompt.temperature,
      topP: prompt.topP,
    },
  };
  return { body, headers: {}, dropped: dropped.names };
}

function toolsOf(
  { tools, toolChoice, parallelCalls, output }: Prompt,
  model: GeminiTraits,
  dropped: DroppedSettings,
): JsonObject {
  checkToolNames(tools, /^[a-zA-Z_][\w.:-]{0,127}$/);
  if (toolChoice !== "none") {
    if (output && !model.toolsWithJson) cannotCarry("JSON output beside tools, which this model refuses,");
    // A caller who forbids parallel calls may answer only the first. Where one tool is forced, only that call matters.
    if (!parallelCalls && typeof toolChoice !== "object") cannotCarry("a ban on parallel tool calls");
    if (!parallelCalls) dropped.add("parallel_tool_calls");
  }
  if (tools.some(({ strict }) => strict)) dropped.add("strict");
  const functionDeclarations = tools.map(({ name, description, schema }) => ({
    name,
    description,
    parametersJsonSchema: schema,
  }));
  const functionCallingConfig =
    typeof toolChoice === "object"
      ? { mode: "ANY", allowedFunctionNames: [toolChoice.name] }
      : { mode: MODES[toolChoice] };
  return { tools: [{ functionDeclarations }], toolConfig: { functionCallingConfig } };
}

function contentOf(turn: Turn): JsonObject {
  if (turn.role === "assistant") return { role: "model", parts: turn.content.map(partOf) };
  return { role: "user", parts: [...turn.results, ...attachmentsOf(turn.results), ...turn.content].map(partOf) };
}

/** Calls and results are paired by their order, since Vertex refuses ids. */
function partOf(part: Content | ToolCall | ToolResult): JsonObject {
  switch (part.type) {
    case "text":
      return { text: part.text };
    case "toolCall":
      return { functionCall: { name: part.name, args: part.input }, thoughtSignature: SKIP_SIGNATURE };
    case "toolResult":
      return {
        functionResponse: { name: part.name, response: { [part.isError ? "error" : "output"]: resultText(part) } },
      };
    default: {
      const source = sourceFor(part, IMAGES);
      if ("url" in source) return { fileData: { fileUri: source.url, mimeType: likelyType(part.type, source.url) } };
      return { inlineData: { mimeType: source.mediaType, data: source.base64 } };
    }
  }
}

/** Gemini wants to be told the type of a linked file, and the other APIs never say it. */
function likelyType(kind: Media["type"], url: string): string {
  if (kind === "pdf") return PDF;
  return `image/${/\.(png|webp|gif|heic|heif)(?:[?#]|$)/i.exec(url)?.[1]?.toLowerCase() ?? "jpeg"}`;
}
