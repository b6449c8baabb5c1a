/** Writing that Chat and Responses share. */

import type { JsonObject } from "../../../util/json.js";
import { cannotCarry } from "../../neutral/codec.js";
import type { DroppedSettings } from "../../neutral/fit-settings.js";
import {
  type Content,
  isLateSystem,
  isText,
  type JsonOutput,
  type Prompt,
  type Turn,
  textPart,
} from "../../neutral/prompt.js";
import { checkToolNames, withPlainRoot } from "../../neutral/tools.js";
import type { Usage } from "../../usage.js";
import { enforced } from "./schemas.js";

/** Neither API has a flag for a failed tool. */
export const ERROR_MARK = "Error: ";
export const DEFAULT_FILE_NAME = "document.pdf";

export function functionsOf({ tools }: Prompt, dropped: DroppedSettings) {
  checkToolNames(tools, /^[\w-]{1,128}$/);
  return tools.map((tool) => {
    const { schema, strict } = enforced(withPlainRoot(tool.schema, dropped), tool.strict, dropped);
    return { name: tool.name, description: tool.description, parameters: schema, strict };
  });
}

/** Both APIs refuse these settings in a request with no tools. */
export function toolSettingsOf(
  { tools, search, toolChoice, parallelCalls }: Prompt,
  named: (name: string) => JsonObject,
) {
  if (tools.length === 0 && !search) return {};
  const choice = typeof toolChoice === "object" ? { type: "function", ...named(toolChoice.name) } : toolChoice;
  return {
    tool_choice: choice === "auto" ? undefined : choice,
    parallel_tool_calls: parallelCalls ? undefined : false,
  };
}

/** `place` puts the schema and its name where the API wants them. */
export function formatOf(
  output: JsonOutput | undefined,
  dropped: DroppedSettings,
  place: (details: JsonObject) => JsonObject,
): JsonObject | undefined {
  if (!output) return undefined;
  if (!output.schema) return { type: "json_object" };
  if (output.schema.type !== "object") cannotCarry("an output schema whose root is not an object");
  const details = { name: output.name ?? "response", ...enforced(output.schema, output.strict, dropped) };
  return { type: "json_schema", ...place(details) };
}

/** JSON mode is refused unless the conversation contains the word "JSON". */
export function turnsOf({ turns, output }: Prompt): readonly Turn[] {
  const last = turns.at(-1);
  if (!output || output.schema || last?.role !== "user") return turns;
  const saysJson = turns.some(({ content }) => content.some((part) => isText(part) && /json/i.test(part.text)));
  return saysJson ? turns : turns.with(-1, { ...last, content: [...last.content, textPart("Answer in JSON.")] });
}

/** A user turn's content as messages: the user's own, by `userMessage`, and any system text among it. */
export function withSystemTurns(
  content: readonly Content[],
  userMessage: (parts: Content[]) => JsonObject,
): JsonObject[] {
  const runs: (string | Content[])[] = [];
  for (const part of content) {
    const last = runs.at(-1);
    if (isLateSystem(part)) runs.push(part.asSystem);
    else if (Array.isArray(last)) last.push(part);
    else runs.push([part]);
  }
  return runs.map((run) => (typeof run === "string" ? { role: "system", content: run } : userMessage(run)));
}

export function usageOf(usage: Usage, input: string, output: string): JsonObject {
  return {
    [input]: usage.inputTokens,
    [output]: usage.outputTokens,
    total_tokens: usage.inputTokens + usage.outputTokens,
    [`${input}_details`]: { cached_tokens: usage.cacheReadTokens, cache_write_tokens: usage.cacheWriteTokens },
    [`${output}_details`]: { reasoning_tokens: usage.reasoningTokens },
  };
}

export const exchangeOf = (assistantText: string, userText: string): JsonObject[] => [
  { role: "assistant", content: assistantText },
  { role: "user", content: userText },
];

export const nowInSeconds = (): number => Math.floor(Date.now() / 1000);
