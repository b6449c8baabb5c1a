import { isObject, type JsonObject } from "../../util/json.js";
import { cannotCarry } from "./codec.js";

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
