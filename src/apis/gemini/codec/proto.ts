/** Gemini's JSON is a protobuf's, which has several spellings for one request. */

import { fields, isObject, type JsonObject, text } from "../../../util/json.js";
import { without } from "../../neutral/fit-settings.js";
import { mapSchema, mapValues } from "../../neutral/json-schema.js";
import { checkSafeNumbers } from "../../neutral/shape.js";

/** What Google says to send with a function call that Gemini did not make. */
export const SKIP_SIGNATURE = "skip_thought_signature_validator";

const camelCase = (name: string) => name.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase());

/** A message with its own field names in `camelCase`, and no nulls. Anything else is returned as it is. */
export function normalised(value: unknown): unknown {
  if (!isObject(value)) return value;
  const present = Object.entries(value).filter(([, field]) => field != null);
  return Object.fromEntries(present.map(([name, field]) => [camelCase(name), field]));
}

export const message = (value: unknown): JsonObject => fields(normalised(value));

/** A repeated field, which may also be one value with no list around it. */
export const repeated = (value: unknown): readonly unknown[] =>
  Array.isArray(value) ? value : value == null ? [] : [value];

/** The name under which this object holds a field, for a patch to it. */
export const spelling = (object: JsonObject, name: string): string =>
  Object.keys(object).find((key) => camelCase(key) === name) ?? name;

/** Bytes may be in either alphabet, and unpadded. The other APIs take only the standard form. */
export const standardBase64 = (data: string): string =>
  data.replaceAll("-", "+").replaceAll("_", "/") + "=".repeat((4 - (data.length % 4)) % 4);

/** Other APIs write properties in the order of their schema, and a model that reasons first answers better. */
export function inPropertyOrder(node: JsonObject): JsonObject {
  if (node.propertyOrdering === undefined) return node;
  const rest = without(node, ["propertyOrdering"]);
  const { properties } = node;
  if (!isObject(properties)) return rest;
  const names = new Set([...repeated(node.propertyOrdering).map(String), ...Object.keys(properties)]);
  const present = [...names].filter((name) => Object.hasOwn(properties, name));
  return { ...rest, properties: Object.fromEntries(present.map((name) => [name, properties[name]])) };
}

const COUNT = /^(min|max)(Items|Length|Properties)$/;

/** Google's OpenAPI subset as JSON Schema: types in lower case, `nullable` as a type, and counts as numbers. */
export function jsonSchemaOf(openApi: JsonObject): JsonObject {
  return mapSchema(openApi, (original) => {
    const node = inPropertyOrder(message(original));
    const named = typeof node.type === "string" ? node.type.toLowerCase() : undefined;
    const type = named === "type_unspecified" ? undefined : named;
    const types = Array.isArray(node.type) ? node.type.map((name) => text(name)?.toLowerCase() ?? name) : undefined;
    const orNull = (options: readonly unknown[], none: unknown) => (node.nullable ? [...options, none] : options);
    const isNumeric = type === "integer" || type === "number";
    const rest = without(node, ["type", "nullable", "example", ...(node.format === "enum" ? ["format"] : [])]);
    return {
      ...(types && { type: types }),
      ...(type && { type: node.nullable ? [type, "null"] : type }),
      ...mapValues(rest, (value, keyword) => {
        if (keyword === "enum")
          return orNull(isNumeric ? checkSafeNumbers(repeated(value).map(Number)) : repeated(value), null);
        if (keyword === "anyOf") return orNull(repeated(value), { type: "null" });
        return COUNT.test(keyword) ? Number(value) : value;
      }),
      ...(node.example !== undefined && { examples: [node.example] }),
    };
  });
}
