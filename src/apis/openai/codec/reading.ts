/** What Chat and Responses requests have in common. */

import { fields, isObject, type JsonObject, text } from "../../../util/json.js";
import { cannotCarry } from "../../neutral/codec.js";
import { mediaAt } from "../../neutral/media.js";
import type { Content, JsonOutput, ToolChoice } from "../../neutral/prompt.js";
import type { PromptBuilder } from "../../neutral/prompt-builder.js";
import { asObject, asString, parseInput, unknownKind } from "../../neutral/shape.js";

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

export function readCall(id: unknown, { name, arguments: json }: JsonObject, prompt: PromptBuilder): void {
  const input = parseInput(asString(json ?? "", "tool input")) ?? cannotCarry("tool input that is not a JSON object");
  prompt.call(text(id), asString(name, "tool name"), input);
}

export function fileOf({ file_data, file_url, filename }: JsonObject): Content {
  return mediaAt(asString(file_data ?? file_url, "file"), "pdf", text(filename));
}

export function toolChoiceOf(choice: unknown): ToolChoice {
  if (choice == null) return "auto";
  if (choice === "auto" || choice === "none" || choice === "required") return choice;
  const { type, name, function: named } = fields(choice);
  if (type !== "function") unknownKind("a tool_choice", type);
  return { name: asString(isObject(named) ? named.name : name, "tool_choice") };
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
