import { type JsonObject, text } from "../../util/json.js";
import { cannotCarry } from "./codec.js";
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
