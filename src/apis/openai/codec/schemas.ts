/** Fits schemas to what Chat and Responses take. */

import { fields, items, type JsonObject, someObject, text } from "../../../util/json.js";
import { closeSchema } from "../../neutral/closed-schema.js";
import { changedItems, changedMember, type DroppedSettings } from "../../neutral/fit-settings.js";
import { described, everyNode, isClosed, mapSchema, withAnyOf } from "../../neutral/json-schema.js";
import { withPlainRoot } from "../../neutral/tools.js";
import { traitsOf } from "./models.js";

/** Strict mode takes only closed objects whose every property is required. */
function isEnforceable(schema: JsonObject): boolean {
  return everyNode(schema, (node) => {
    const required = new Set(items(node.required));
    const hasRefusedKeyword = "oneOf" in node || "allOf" in node || "not" in node;
    return (
      isClosed(node) && !hasRefusedKeyword && Object.keys(fields(node.properties)).every((key) => required.has(key))
    );
  });
}

const FORMATS = /^(date-time|time|date|duration|email|hostname|ipv4|ipv6|uuid)$/;
const LOOKAROUND = /\(\?<?[=!]/;
const UNENFORCED = ["propertyNames", "uniqueItems", "contains", "minProperties", "maxProperties", "contentEncoding"];

function refusedIn(node: JsonObject): string[] {
  return [
    ...UNENFORCED.filter((keyword) => keyword in node),
    ...(node.format === undefined || FORMATS.test(text(node.format) ?? "") ? [] : ["format"]),
    ...(LOOKAROUND.test(text(node.pattern) ?? "") ? ["pattern"] : []),
  ];
}

export function enforced(
  schema: JsonObject,
  strict: boolean,
  dropped: DroppedSettings,
): { schema: JsonObject; strict: boolean } {
  if (!strict) return { schema, strict };
  const closed = closeSchema(schema);
  const narrowed = closed && mapSchema(closed, withAnyOf);
  if (narrowed && isEnforceable(narrowed))
    return { schema: mapSchema(narrowed, (node) => described(node, refusedIn(node), dropped)), strict };
  dropped.add("strict");
  return { schema, strict: false };
}

const isRefused = (node: JsonObject) => Array.isArray(node.oneOf) || refusedIn(node).length > 0;

/** `holder` has a schema under `name`, and beside that its `strict`. */
function fitStrict(holder: JsonObject, name: string, dropped: DroppedSettings): JsonObject {
  const given = fields(holder[name]);
  // The first walk is the quick one, but takes a property's name for a keyword.
  if (holder.strict !== true || !someObject(given, isRefused) || everyNode(given, (node) => !isRefused(node)))
    return holder;
  const { schema, strict } = enforced(given, true, dropped);
  return { ...holder, [name]: schema, strict };
}

export function fitSchemas(request: JsonObject, model: string, dropped: DroppedSettings): JsonObject {
  if (!traitsOf(model)) return request;
  const fitFunction = (declared: JsonObject) =>
    fitStrict(
      changedMember(declared, "parameters", (schema) => withPlainRoot(schema, dropped)),
      "parameters",
      dropped,
    );
  const fitFormat = (format: JsonObject) => fitStrict(format, "schema", dropped);
  // Chat nests both, and Responses does not.
  const tools = changedItems(request.tools, (tool) => changedMember(fitFunction(tool), "function", fitFunction));
  const fitted =
    request.messages === undefined
      ? changedMember(request, "text", (settings) => changedMember(settings, "format", fitFormat))
      : changedMember(request, "response_format", (format) => changedMember(format, "json_schema", fitFormat));
  return tools === request.tools ? fitted : { ...fitted, tools };
}
