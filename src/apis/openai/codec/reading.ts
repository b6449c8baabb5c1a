/** What Chat and Responses requests have in common. */

import { fields, type JsonObject, text } from "../../../util/json.js";
import { cannotCarry } from "../../neutral/codec.js";
import { without } from "../../neutral/fit-settings.js";
import { mediaAt } from "../../neutral/media.js";
import type { Content, JsonOutput, Prompt, WebSearch } from "../../neutral/prompt.js";
import type { PromptBuilder } from "../../neutral/prompt-builder.js";
import { asList, asObject, asString, parseInput, unknownKind } from "../../neutral/shape.js";

export const KNOWN = [
  ...["model", "stream", "stream_options", "tools", "tool_choice", "parallel_tool_calls", "temperature", "top_p"],
];
export const HINTS = [
  ...["metadata", "safety_identifier", "service_tier", "store", "user"],
  ...["prompt_cache_key", "prompt_cache_options", "prompt_cache_retention"],
];
export const DEFAULTS = { metadata: {}, service_tier: "auto", store: false, top_logprobs: 0 };
/** Compatible hosts take Anthropic's cache marks too. */
export const CACHE_HINTS = ["cache_control", "prompt_cache_breakpoint"];

export function roleOf(role: unknown): "system" | "user" | "assistant" {
  if (role === "system" || role === "user" || role === "assistant") return role;
  return role === "developer" ? "system" : unknownKind("a message", role);
}

export function readCall(id: unknown, name: unknown, json: unknown, prompt: PromptBuilder): void {
  const input = parseInput(asString(json ?? "", "tool input")) ?? cannotCarry("tool input that is not a JSON object");
  prompt.call(text(id), asString(name, "tool name"), input);
}

export function fileOf({ file_data, file_url, filename }: JsonObject): Content {
  return mediaAt(asString(file_data ?? file_url, "file"), "pdf", text(filename));
}

export type ToolUse = Pick<Prompt, "tools" | "search" | "toolChoice">;

/** Applies a `tool_choice` to what is declared. `nameOf` gives the name of the tool that an object refers to. */
export function toolUseOf(
  choice: unknown,
  declared: Omit<ToolUse, "toolChoice">,
  nameOf: (reference: JsonObject) => string,
): ToolUse {
  if (choice == null) return { ...declared, toolChoice: "auto" };
  if (choice === "auto" || choice === "none" || choice === "required") return { ...declared, toolChoice: choice };
  const { type, allowed_tools } = fields(choice);
  if (type === "function" || type === "custom") return { ...declared, toolChoice: { name: nameOf(fields(choice)) } };
  if (type !== "allowed_tools") unknownKind("a tool_choice", type);
  // Chat nests these, and Responses does not.
  const { mode, tools } = fields(allowed_tools ?? choice);
  if (mode !== "auto" && mode !== "required") unknownKind("a mode of allowed_tools", mode);
  const allowed = asList(tools, "allowed_tools").map(fields);
  const names = new Set(allowed.filter((tool) => !isWebSearch(tool)).map(nameOf));
  return {
    tools: declared.tools.filter(({ name }) => names.has(name)),
    search: allowed.some(isWebSearch) ? declared.search : undefined,
    toolChoice: mode,
  };
}

export const isWebSearch = ({ type }: JsonObject): boolean => /^web_search(_preview)?[\d_]*$/.test(text(type) ?? "");

export function locationOf(given: unknown): WebSearch["location"] {
  const location = without(fields(fields(given).approximate ?? given), ["type"]);
  return Object.keys(location).length > 0 ? location : undefined;
}

/** `details` holds the schema: Chat nests it in the format, and Responses does not. */
export function outputOf(type: unknown, details: unknown, prompt: PromptBuilder): JsonOutput | undefined {
  if (type == null || type === "text") return undefined;
  if (type === "json_object") return { schema: undefined, strict: false };
  if (type !== "json_schema") unknownKind("an output format", type);
  const format = prompt.read(details, "the output format", {
    known: ["type", "name", "description", "schema", "strict"],
  });
  const schema = asObject(format.schema, "schema");
  const description = text(format.description);
  return {
    name: text(format.name),
    schema: description ? { description, ...schema } : schema,
    strict: format.strict === true,
  };
}

export const isStructured = (format: unknown): boolean => (fields(format).type ?? "text") !== "text";
