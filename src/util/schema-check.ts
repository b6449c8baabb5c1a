import { type Schema, Validator } from "@cfworker/json-schema";
import type { JsonObject } from "./json.js";

/** Says how a value departs from a schema, or returns `undefined` if it does not. */
export type SchemaCheck = (value: unknown) => string | undefined;

/** It generates no code, so it runs where `eval` is forbidden. The check throws for a `$ref` that leads nowhere. */
export function schemaCheck(schema: JsonObject): SchemaCheck {
  // The validator marks the schema that it is given.
  const validator = new Validator(structuredClone(schema) as Schema);
  return (value) => {
    const { errors } = validator.validate(value);
    const cause = errors.find(({ keyword }) => !CONTAINERS.has(keyword)) ?? errors[0];
    return cause && `${cause.instanceLocation}: ${cause.error}`;
  };
}

/** These only report that something within them failed. */
const CONTAINERS = new Set(["properties", "items", "prefixItems", "$ref", "allOf"]);
