/** A `custom` tool takes free text, which other APIs lack. It crosses as a function of one string. */

import { fields, type JsonObject, text } from "../../../util/json.js";
import type { Tool } from "../../neutral/prompt.js";
import type { PromptBuilder } from "../../neutral/prompt-builder.js";
import { asString, parseInput, unknownKind } from "../../neutral/shape.js";

const SCHEMA = {
  type: "object",
  properties: { input: { type: "string", description: "The tool's whole input, as raw text." } },
  required: ["input"],
  additionalProperties: false,
};

/** Its grammar is described to the model, and no longer enforced. */
export function freeTextTool({ name, description, format }: JsonObject, prompt: PromptBuilder): Tool {
  const { type = "text", grammar } = fields(format);
  if (type !== "text" && type !== "grammar") unknownKind("a custom tool's format", type);
  // Chat nests the grammar, and Responses does not.
  const { syntax, definition } = fields(grammar ?? format);
  const rule =
    type === "grammar" &&
    `The input must match this ${asString(syntax, "grammar")} grammar:\n${asString(definition, "grammar")}`;
  if (rule) prompt.drop("grammar");
  const words = [text(description), rule].filter(Boolean).join("\n\n");
  return { name: asString(name, "tool name"), description: text(words), schema: SCHEMA, strict: false };
}

export const asToolInput = (freeText: unknown): JsonObject => ({ input: asString(freeText, "tool input") });

/** A model that ignored the schema is taken at its word, so that the tool can tell it what is wrong. */
export function asFreeText(json: string): string {
  const given = parseInput(json);
  if (!given) return "";
  return typeof given.input === "string" ? given.input : json;
}
