import { type JsonObject, text } from "../../../util/json.js";
import { closeSchema } from "../../neutral/closed-schema.js";
import { cannotCarry } from "../../neutral/codec.js";
import { type DroppedSettings, without } from "../../neutral/fit-settings.js";
import { everyNode, isClosed, mapSchema } from "../../neutral/json-schema.js";

/** Keywords that Claude's constrained decoding refuses. */
const BOUNDS = [
  ...["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"],
  ...["minLength", "maxLength", "minItems", "maxItems", "uniqueItems"],
];

const boundsIn = (node: JsonObject) => BOUNDS.filter((keyword) => keyword in node);

export const isEnforceable = (schema: JsonObject): boolean =>
  everyNode(schema, (node) => isClosed(node) && boundsIn(node).length === 0);

/** An output schema that Claude can enforce. Its bounds become descriptions, as in Anthropic's own SDK. */
export function outputSchema(schema: JsonObject | undefined, dropped: DroppedSettings): JsonObject {
  if (!schema) cannotCarry("JSON output with no schema");
  const narrowed = closeSchema(schema) ?? cannotCarry("an output schema whose objects cannot be closed");
  return mapSchema(narrowed, (node) => {
    if (!isClosed(node)) cannotCarry("an output schema with a free-form object");
    const bounds = boundsIn(node);
    if (bounds.length === 0) return node;
    for (const keyword of bounds) dropped.add(`schema.${keyword}`);
    const note = bounds.map((keyword) => `${keyword}: ${JSON.stringify(node[keyword])}`).join(", ");
    return { ...without(node, bounds), description: `${text(node.description) ?? ""} (${note})`.trim() };
  });
}
