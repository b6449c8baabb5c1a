import type { JsonObject } from "../../../../util/json.js";
import { cannotCarry, type Destination, type WrittenRequest } from "../../../neutral/codec.js";
import { DroppedSettings, nonEmpty } from "../../../neutral/fit-settings.js";
import { resultText, sourceFor, urlOf, WEB_IMAGES } from "../../../neutral/media.js";
import {
  type Content,
  isText,
  type Prompt,
  type ToolResult,
  type Turn,
  textPart,
  type WebSearch,
} from "../../../neutral/prompt.js";
import { fitTranslatedSettings } from "../models.js";
import {
  DEFAULT_FILE_NAME,
  ERROR_MARK,
  formatOf,
  functionsOf,
  toolSettingsOf,
  turnsOf,
  withSystemTurns,
} from "../writing.js";

const LEAST_CAP = 16;

export function writeRequest(prompt: Prompt, to: Destination): WrittenRequest {
  if (prompt.stop.length > 0) cannotCarry("a stop sequence, which this API lacks,");
  const dropped = new DroppedSettings(prompt.dropped);
  const { maxTokens, effort, temperature, topP } = fitTranslatedSettings(prompt, to, dropped);
  const format = formatOf(prompt.output, dropped, (details) => details);
  const functions = functionsOf(prompt, dropped).map((declaration) => ({ type: "function", ...declaration }));
  const body = {
    model: to.model,
    ...toolSettingsOf(prompt, (name) => ({ name })),
    text: format && { format },
    max_output_tokens: dropped.noteChange("max_tokens", maxTokens, maxTokens && Math.max(maxTokens, LEAST_CAP)),
    reasoning: effort && { effort },
    temperature,
    top_p: topP,
    // This API alone keeps a conversation unless it is told not to, and the caller never asked for that.
    store: false,
    stream: to.stream || undefined,
    prompt_cache_key: to.conversation,
    max_tool_calls: prompt.search?.maxUses,
    tools: nonEmpty(prompt.search ? [searchToolOf(prompt.search), ...functions] : functions),
    instructions: prompt.system.join("\n\n") || undefined,
    input: turnsOf(prompt).flatMap(itemsOf),
  };
  return { body, headers: {}, dropped: dropped.names };
}

function searchToolOf({ allowedDomains, blockedDomains, location }: WebSearch): JsonObject {
  const filters = (allowedDomains ?? blockedDomains) && {
    allowed_domains: allowedDomains,
    blocked_domains: blockedDomains,
  };
  return { type: "web_search", filters, user_location: location && { type: "approximate", ...location } };
}

function itemsOf(turn: Turn): JsonObject[] {
  if (turn.role === "assistant") {
    return turn.content.map((part) =>
      part.type === "text"
        ? { role: "assistant", content: part.text }
        : { type: "function_call", call_id: part.id, name: part.name, arguments: JSON.stringify(part.input) },
    );
  }
  const results = turn.results.map((result) => ({
    type: "function_call_output",
    call_id: result.id,
    output: outputOf(result),
  }));
  return [...results, ...withSystemTurns(turn.content, (parts) => ({ role: "user", content: parts.map(partOf) }))];
}

function outputOf(result: ToolResult): string | JsonObject[] {
  const { content, isError } = result;
  if (content.every(isText)) return (isError ? ERROR_MARK : "") + resultText(result);
  return (isError ? [textPart(ERROR_MARK), ...content] : content).map(partOf);
}

function partOf(part: Content): JsonObject {
  if (part.type === "text") return { type: "input_text", text: part.text };
  const source = sourceFor(part, WEB_IMAGES);
  if (part.type === "image") return { type: "input_image", image_url: urlOf(source), detail: "auto" };
  if ("url" in source) return { type: "input_file", file_url: source.url };
  return { type: "input_file", filename: part.name ?? DEFAULT_FILE_NAME, file_data: urlOf(source) };
}
