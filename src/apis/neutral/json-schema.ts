import { fields, isObject, type JsonObject, text } from "../../util/json.js";
import { cannotCarry } from "./codec.js";
import { type DroppedSettings, without } from "./fit-settings.js";

/** Keywords whose value is a schema or a list of them, and those whose value names several. */
const NESTING = new Set(["items", "prefixItems", "anyOf", "oneOf", "allOf", "not", "additionalProperties"]);
const NAMING = new Set(["properties", "patternProperties", "$defs", "definitions"]);
const MAX_DEPTH = 100;

export function mapValues(object: JsonObject, change: (value: unknown, key: string) => unknown): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
}

/** Rewrites a schema from the root down. A property called `type` or `minimum` is never taken for a keyword. */
export function mapSchema(schema: JsonObject, change: (node: JsonObject) => JsonObject, depth = 0): JsonObject {
  if (depth > MAX_DEPTH) cannotCarry("a schema nested this deeply");
  const below = (value: unknown) => (isObject(value) ? mapSchema(value, change, depth + 1) : value);
  return mapValues(change(schema), (value, keyword) => {
    if (NAMING.has(keyword) && isObject(value)) return mapValues(value, below);
    if (!NESTING.has(keyword)) return value;
    return Array.isArray(value) ? value.map(below) : below(value);
  });
}

export function everyNode(schema: JsonObject, holds: (node: JsonObject) => boolean): boolean {
  let all = true;
  mapSchema(schema, (node) => {
    all &&= holds(node);
    return node;
  });
  return all;
}

export const describesObject = ({ type }: JsonObject) =>
  type === "object" || (Array.isArray(type) && type.includes("object"));

export const isClosed = (node: JsonObject): boolean => !describesObject(node) || node.additionalProperties === false;

/** The node with these keywords, which a target refuses, put into its description, where the model still reads them. */
export function described(node: JsonObject, keywords: readonly string[], dropped: DroppedSettings): JsonObject {
  if (keywords.length === 0) return node;
  for (const keyword of keywords) dropped.add(`schema.${keyword}`);
  const note = keywords.map((keyword) => `${keyword}: ${JSON.stringify(node[keyword])}`).join(", ");
  return { ...without(node, keywords), description: `${text(node.description) ?? ""} (${note})`.trim() };
}

/** Constrained decoding has only `anyOf`. It differs for a value that matches two branches, which is rare. */
export const withAnyOf = (node: JsonObject): JsonObject =>
  node.oneOf === undefined || node.anyOf !== undefined ? node : { ...without(node, ["oneOf"]), anyOf: node.oneOf };

const LOCAL_REFERENCE = /^#\/(\$defs|definitions)\/([^/]+)$/;

export function definitionIn(root: JsonObject, reference: unknown): unknown {
  const [, section = "", name = ""] = LOCAL_REFERENCE.exec(text(reference) ?? "") ?? [];
  return fields(root[section])[name];
}
