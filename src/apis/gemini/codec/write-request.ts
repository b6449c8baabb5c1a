import type { JsonObject } from "../../../util/json.js";
import { cannotCarry, type Destination, type WrittenRequest } from "../../neutral/codec.js";
import { DroppedSettings, nonEmpty } from "../../neutral/fit-settings.js";
import { attachmentsOf, PDF, resultText, sourceFor } from "../../neutral/media.js";
import {
  type Content,
  hasLateSystem,
  type Media,
  type Prompt,
  type ToolCall,
  type ToolResult,
  type Turn,
  type WebSearch,
} from "../../neutral/prompt.js";
import { checkToolNames } from "../../neutral/tools.js";
import { type GeminiTraits, thinkingConfigFor, traitsOf, UNKNOWN_MODEL } from "./models.js";
import { SKIP_SIGNATURE } from "./proto.js";
import { withoutConst } from "./schemas.js";

const IMAGES = ["image/jpeg", "image/png", "image/webp", "image/heic", "image/heif"];
const MAX_STOPS = 5;
const MODES = { auto: "AUTO", none: "NONE", required: "ANY" };

export function writeRequest(prompt: Prompt, to: Destination): WrittenRequest {
  const model = traitsOf(to.model) ?? UNKNOWN_MODEL;
  const dropped = new DroppedSettings(prompt.dropped);
  if (prompt.stop.length > MAX_STOPS) cannotCarry(`more than ${MAX_STOPS} stop sequences`);
  if (hasLateSystem(prompt)) dropped.add("system.role");
  const body = {
    generationConfig: {
      maxOutputTokens: dropped.cap(prompt.maxTokens, model.maxOutput),
      stopSequences: nonEmpty(prompt.stop),
      responseMimeType: prompt.output && "application/json",
      responseJsonSchema: prompt.output?.schema && withoutConst(prompt.output.schema),
      thinkingConfig: prompt.effort && thinkingConfigFor(prompt.effort, model, dropped),
      temperature: prompt.temperature,
      topP: prompt.topP,
    },
    ...toolsOf(prompt, model, dropped),
    systemInstruction: prompt.system.length > 0 ? { parts: [{ text: prompt.system.join("\n\n") }] } : undefined,
    contents: prompt.turns.map(contentOf),
  };
  return { body, headers: {}, dropped: dropped.names };
}

/** Gemini cannot be held to one call at a time, so any others are taken out of its answer. */
function toolsOf(
  { tools, search, toolChoice, output }: Prompt,
  model: GeminiTraits,
  dropped: DroppedSettings,
): JsonObject {
  const searches = search && toolChoice !== "none" ? [searchToolOf(search, dropped)] : [];
  if (tools.length === 0) return { tools: nonEmpty(searches) };
  checkToolNames(tools, /^[a-zA-Z_][\w.:-]{0,127}$/);
  const isMixed = searches.length > 0;
  if (!model.mixesTools && toolChoice !== "none" && (output || isMixed))
    cannotCarry(`${output ? "JSON output" : "a web search"} beside tools, which this model refuses,`);
  if (tools.some(({ strict }) => strict)) dropped.add("strict");
  const functionDeclarations = tools.map(({ name, description, schema }) => ({
    name,
    description,
    parametersJsonSchema: withoutConst(schema),
  }));
  const functionCallingConfig =
    typeof toolChoice === "object"
      ? { mode: "ANY", allowedFunctionNames: [toolChoice.name] }
      : { mode: isMixed && toolChoice === "auto" ? "VALIDATED" : MODES[toolChoice] };
  const toolConfig = { functionCallingConfig, includeServerSideToolInvocations: isMixed || undefined };
  return { tools: [{ functionDeclarations }, ...searches], toolConfig };
}

function searchToolOf(
  { allowedDomains, blockedDomains, location, maxUses }: WebSearch,
  dropped: DroppedSettings,
): JsonObject {
  if (allowedDomains?.length || blockedDomains?.length) cannotCarry("a web search with a list of domains");
  if (location) dropped.add("user_location");
  if (maxUses !== undefined) dropped.add("max_uses");
  return { googleSearch: {} };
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
