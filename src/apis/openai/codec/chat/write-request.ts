import type { JsonObject } from "../../../../util/json.js";
import { cannotCarry, type Destination, type WrittenRequest } from "../../../neutral/codec.js";
import { DroppedSettings, nonEmpty } from "../../../neutral/fit-settings.js";
import { attachmentsOf, resultText, sourceFor, urlOf, WEB_IMAGES } from "../../../neutral/media.js";
import {
  type AssistantTurn,
  type Content,
  hasLateSystem,
  isText,
  isToolCall,
  type Prompt,
  type UserTurn,
} from "../../../neutral/prompt.js";
import { fitTranslatedSettings, has, isReasoningModel, traitsOf } from "../models.js";
import {
  DEFAULT_FILE_NAME,
  ERROR_MARK,
  formatOf,
  functionsOf,
  toolSettingsOf,
  turnsOf,
  withSystemTurns,
} from "../writing.js";

const MAX_STOPS = 4;

/** Reasoning models refuse `max_tokens`, and many compatible servers know nothing else. */
export const capFieldOf = ({ model, compatible }: Destination): string =>
  compatible && !isReasoningModel(model) ? "max_tokens" : "max_completion_tokens";

export function checkStops(stops: readonly unknown[], to: Destination): void {
  if (stops.length > 0 && isReasoningModel(to.model)) cannotCarry("a stop sequence, which this model refuses,");
  if (stops.length > MAX_STOPS && !to.compatible) cannotCarry(`more than ${MAX_STOPS} stop sequences`);
}

export function writeRequest(prompt: Prompt, to: Destination): WrittenRequest {
  const dropped = new DroppedSettings(prompt.dropped);
  checkStops(prompt.stop, to);
  if (prompt.search) cannotCarry("a web search, which this API lacks,");
  const settings = fitTranslatedSettings({ ...prompt, effort: effortFor(prompt, to, dropped) }, to, dropped);
  // Many models' chat templates refuse a system message that is not the first.
  if (to.compatible && hasLateSystem(prompt)) dropped.add("system.role");
  const system = prompt.system.length > 0 ? [{ role: "system", content: prompt.system.join("\n\n") }] : [];
  const history = turnsOf(prompt).flatMap((turn) =>
    turn.role === "user" ? userMessages(turn, to) : assistantMessage(turn),
  );
  const body = {
    model: to.model,
    tools: nonEmpty(functionsOf(prompt, dropped))?.map(({ strict, ...declaration }) => ({
      type: "function",
      function: { ...declaration, strict: strict || undefined },
    })),
    ...toolSettingsOf(prompt, (name) => ({ function: { name } })),
    response_format: formatOf(prompt.output, dropped, (details) => ({ json_schema: details })),
    stop: nonEmpty(prompt.stop),
    [capFieldOf(to)]: settings.maxTokens,
    reasoning_effort: settings.effort,
    temperature: settings.temperature,
    top_p: settings.topP,
    ...(to.stream && { stream: true, stream_options: { include_usage: true } }),
    prompt_cache_key: to.compatible ? undefined : to.conversation,
    messages: [...system, ...history],
  };
  return { body, headers: {}, dropped: dropped.names };
}

function effortFor({ tools, effort }: Prompt, { model, compatible }: Destination, dropped: DroppedSettings) {
  if (tools.length === 0 || compatible || !has(model, "toolsNeedResponses")) return effort;
  if (!traitsOf(model)?.efforts.includes("none")) cannotCarry("a tool, which this model takes only in Responses,");
  return dropped.noteChange("effort", effort, "none" as const);
}

function assistantMessage({ content }: AssistantTurn): JsonObject {
  const words = content.filter(isText).map(({ text }) => text);
  const calls = content.filter(isToolCall).map(({ id, name, input }) => toolCall(id, name, JSON.stringify(input)));
  return { role: "assistant", content: words.join("") || null, tool_calls: nonEmpty(calls) };
}

export const toolCall = (id: string, name: string, json: string): JsonObject => ({
  id,
  type: "function",
  function: { name, arguments: json },
});

function userMessages({ results, content }: UserTurn, to: Destination): JsonObject[] {
  const messages: JsonObject[] = results.map((result) => ({
    role: "tool",
    tool_call_id: result.id,
    content: (result.isError ? ERROR_MARK : "") + resultText(result),
  }));
  const parts = [...attachmentsOf(results), ...content];
  if (parts.length === 0) return messages;
  return [...messages, ...(to.compatible ? [userMessage(parts)] : withSystemTurns(parts, userMessage))];
}

/** A plain string is the one form that every compatible server takes. */
function userMessage(parts: readonly Content[]): JsonObject {
  const [first] = parts;
  return { role: "user", content: parts.length === 1 && first && isText(first) ? first.text : parts.map(partOf) };
}

function partOf(part: Content): JsonObject {
  if (part.type === "text") return { type: "text", text: part.text };
  const source = sourceFor(part, WEB_IMAGES);
  if (part.type === "image") return { type: "image_url", image_url: { url: urlOf(source) } };
  if ("url" in source) cannotCarry("a PDF given by its URL");
  return { type: "file", file: { filename: part.name ?? DEFAULT_FILE_NAME, file_data: urlOf(source) } };
}
