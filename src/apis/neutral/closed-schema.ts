/** Constrained decoding wants every object closed to properties that it does not list. */

import { fields, isObject, items, type JsonObject, text } from "../../util/json.js";
import { without } from "./fit-settings.js";
import { definitionIn, describesObject, everyNode, isClosed, mapSchema } from "./json-schema.js";

/** Definitions that refer to each other can grow without end as they are merged. */
const MAX_MERGES = 1000;
const ANNOTATIONS = ["title", "default", "examples", "$comment"];
const OBJECT_KEYWORDS = ["properties", "required", "additionalProperties", "$ref", "allOf", "anyOf", "oneOf"];

/**
 * Forbids other properties in each object that lists its own and says nothing of others. Whatever matches the result
 * matches the original too. `undefined` where that would forbid a property that the schema asks for elsewhere.
 */
export function closeSchema(schema: JsonObject): JsonObject | undefined {
  if (everyNode(schema, isClosed)) return schema;
  let merges = 0;
  let isFaithful = true;

  /** The schemas that a value must match all of, with `allOf` and references unfolded. */
  function partsOf(node: unknown): unknown[] {
    if (!isObject(node) || ++merges > MAX_MERGES) return [undefined];
    const referred = node.$ref === undefined ? [] : [definitionIn(schema, node.$ref)];
    return [without(node, ["allOf", "$ref"]), ...[...referred, ...items(node.allOf)].flatMap(partsOf)];
  }

  const result = mapSchema(schema, (given) => {
    const node = isFaithful && isSplitDefinition(given) ? merged(partsOf(given)) : given;
    if (isFaithful && node && canClose(node)) return isOpen(node) ? { ...node, additionalProperties: false } : node;
    isFaithful = false;
    return {};
  });
  return isFaithful ? result : undefined;
}

const listsProperties = (node: JsonObject) => Object.keys(fields(node.properties)).length > 0;
const isOpen = (node: JsonObject) =>
  describesObject(node) && node.additionalProperties === undefined && listsProperties(node);
const mayShapeObject = (node: unknown) => OBJECT_KEYWORDS.some((keyword) => keyword in fields(node));

/** One object is described in several places, each of which, if closed, would forbid the others' properties. */
function isSplitDefinition(node: JsonObject): boolean {
  if (node.allOf === undefined && node.$ref === undefined) return false;
  const places = [without(node, ["allOf", "$ref"]), ...items(node.allOf)].filter(mayShapeObject);
  return places.length + (node.$ref === undefined ? 0 : 1) > 1;
}

/** One schema that means what all of these do, if there is a plain one. */
function merged(parts: readonly unknown[]): JsonObject | undefined {
  const all = new Map<string, unknown>();
  for (const part of parts) {
    // What a part says of other properties is about those that it does not list itself.
    if (!isObject(part) || part.additionalProperties !== undefined) return undefined;
    for (const [keyword, value] of Object.entries(part)) {
      const both = all.has(keyword) ? joined(keyword, all.get(keyword), value) : value;
      if (both === undefined) return undefined;
      all.set(keyword, both);
    }
  }
  return Object.fromEntries(all);
}

function joined(keyword: string, first: unknown, second: unknown): unknown {
  if (ANNOTATIONS.includes(keyword) || JSON.stringify(first) === JSON.stringify(second)) return first;
  if (keyword === "description") return `${first}\n${second}`;
  if (keyword === "required") return [...new Set([...items(first), ...items(second)])];
  if (keyword !== "properties") return undefined;
  const properties = new Map(Object.entries(fields(first)));
  for (const [name, property] of Object.entries(fields(second))) {
    properties.set(name, properties.has(name) ? { allOf: [properties.get(name), property] } : property);
  }
  return Object.fromEntries(properties);
}

function canClose(node: JsonObject): boolean {
  // To narrow what is ruled out would widen what is allowed.
  if (isObject(node.not) && !everyNode(node.not, isClosed)) return false;
  if (!listsProperties(node)) return true;
  const branches = [node.anyOf, node.oneOf, node.then, node.else, Object.values(fields(node.dependentSchemas))];
  const conditions = branches.flat().map(fields);
  if (conditions.some((branch) => mayShapeObject(without(branch, ["required"])))) return false;
  const required = [node, ...conditions].flatMap((part) => items(part.required));
  return !isOpen(node) || required.every((name) => Object.hasOwn(fields(node.properties), text(name) ?? ""));
}
