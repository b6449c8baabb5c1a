import { type JsonObject, text } from "../../../util/json.js";
import { closeSchema } from "../../neutral/closed-schema.js";
import { cannotCarry } from "../../neutral/codec.js";
import { changedItems, changedMember, type DroppedSettings } from "../../neutral/fit-settings.js";
import { described, everyNode, isClosed, mapSchema, withAnyOf } from "../../neutral/json-schema.js";
import { withPlainRoot } from "../../neutral/tools.js";
import { traitsOf } from "./models.js";

/** Keywords that Claude's constrained decoding refuses. */
const BOUNDS = [
  ...["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"],
  ...["minLength", "maxLength", "minItems", "maxItems", "uniqueItems", "contains"],
  ...["minProperties", "maxProperties", "propertyNames", "contentEncoding", "not", "oneOf"],
];
const FORMATS = /^(date-time|time|date|duration|email|hostname|uri|ipv4|ipv6|uuid)$/;

function refusedIn(node: JsonObject): string[] {
  const format = node.format === undefined || FORMATS.test(text(node.format) ?? "") ? [] : ["format"];
  return [...BOUNDS.filter((keyword) => keyword in node), ...format];
}

export const isEnforceable = (schema: JsonObject): boolean =>
  everyNode(schema, (node) => isClosed(node) && refusedIn(node).length === 0);

/** An output schema that Claude can enforce. What it cannot becomes descriptions, as in Anthropic's own SDK. */
export function outputSchema(schema: JsonObject | undefined, dropped: DroppedSettings): JsonObject {
  if (!schema) cannotCarry("JSON output with no schema");
  const narrowed = closeSchema(schema) ?? cannotCarry("an output schema whose objects cannot be closed");
  return mapSchema(narrowed, (given) => {
    if (!isClosed(given)) cannotCarry("an output schema with a free-form object");
    const node = withAnyOf(given);
    return described(node, refusedIn(node), dropped);
  });
}

/** Claude takes a `minItems` of 0 or 1, so that alone is no reason to change a caller's own schema. */
const isTaken = (node: JsonObject) => refusedIn(node).every((keyword) => keyword === "minItems");

export function fitSchemas(request: JsonObject, model: string, dropped: DroppedSettings): JsonObject {
  if (!traitsOf(model)) return request;
  const fitFormat = (format: JsonObject) =>
    changedMember(format, "schema", (schema) => (everyNode(schema, isTaken) ? schema : outputSchema(schema, dropped)));
  const tools = changedItems(request.tools, (tool) =>
    changedMember(tool, "input_schema", (schema) => withPlainRoot(schema, dropped)),
  );
  const fitted = changedMember(request, "output_config", (config) => changedMember(config, "format", fitFormat));
  return tools === request.tools ? fitted : { ...fitted, tools };
}
