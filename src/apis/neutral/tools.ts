import { fields, items, type JsonObject, text } from "../../util/json.js";
import { cannotCarry } from "./codec.js";
import { type DroppedSettings, without } from "./fit-settings.js";
import { definitionIn } from "./json-schema.js";
import type { Tool } from "./prompt.js";
import { asObject, asString } from "./shape.js";

/** A tool from its declaration, whose schema each API keeps under another name. */
export function toolOf({ name, description, strict }: JsonObject, schema: unknown): Tool {
  return {
    name: asString(name, "tool name"),
    description: text(description),
    schema: { type: "object", properties: {}, ...asObject(schema ?? {}, "tool schema") },
    strict: strict === true,
  };
}

export function checkToolNames(tools: readonly Tool[], accepted: RegExp): void {
  if (!tools.every(({ name }) => accepted.test(name))) cannotCarry("a tool name that this API refuses");
}

/** One for each name, in its first place and with its latest definition. */
export const distinctTools = (tools: readonly Tool[]): Tool[] => [
  ...new Map(tools.map((tool) => [tool.name, tool])).values(),
];

const COMBINATORS = ["anyOf", "oneOf", "allOf"];

/**
 * Claude and OpenAI refuse a combinator at the root of a tool's schema. Its branches' properties move up to the root,
 * and the description says which of them go together.
 */
export function withPlainRoot(schema: JsonObject, dropped: DroppedSettings): JsonObject {
  const present = COMBINATORS.filter((keyword) => schema[keyword] !== undefined);
  if (present.length === 0) return schema;
  const branchesOf = (keyword: string) =>
    items(schema[keyword]).map((branch) => ({
      ...fields(definitionIn(schema, fields(branch).$ref)),
      ...fields(branch),
    }));
  const alternatives = [...branchesOf("anyOf"), ...branchesOf("oneOf")];
  const always = [schema, ...branchesOf("allOf")];
  for (const keyword of present) dropped.add(`schema.${keyword}`);

  const lists = alternatives.map(({ required }) => items(required));
  const common = (lists[0] ?? []).filter((name) => lists.every((list) => list.includes(name)));
  const choice = lists.length > 0 ? `(Give at least one of these sets of properties: ${JSON.stringify(lists)})` : "";
  return {
    ...without(schema, COMBINATORS),
    properties: propertiesOf([...always, ...alternatives]),
    required: [...new Set([...always.flatMap(({ required }) => items(required)), ...common])],
    description: `${text(schema.description) ?? ""} ${choice}`.trim() || undefined,
  };
}

/** A property that is described in several ways may be any of them. */
function propertiesOf(schemas: readonly JsonObject[]): JsonObject {
  const forms = new Map<string, Map<string, unknown>>();
  for (const [name, form] of schemas.flatMap(({ properties }) => Object.entries(fields(properties)))) {
    forms.set(name, (forms.get(name) ?? new Map()).set(JSON.stringify(form), form));
  }
  return Object.fromEntries(
    [...forms].map(([name, all]) => [name, all.size === 1 ? [...all.values()][0] : { anyOf: [...all.values()] }]),
  );
}
