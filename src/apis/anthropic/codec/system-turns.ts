/** What system turns change as a conversation goes on, for a model or an API that has no such turns. */

import { fields, items, type JsonObject } from "../../../util/json.js";
import { unknownKind } from "../../neutral/shape.js";

export const isSystemTurn = ({ role }: JsonObject): boolean => role === "system";
export const isToolChange = ({ type }: JsonObject): boolean => type === "tool_addition" || type === "tool_removal";

export function blocksOf(content: unknown): JsonObject[] {
  return typeof content === "string" ? [{ type: "text", text: content }] : items(content).map(fields);
}

/** The effort that the last system turn to set one has left in force. */
export function latestEffort(messages: readonly JsonObject[]): unknown {
  const efforts = messages.filter(isSystemTurn).map(({ output_config }) => fields(output_config).effort);
  return efforts.findLast((effort) => effort != null);
}

/** Empties the system turns that were to be shown only until the user next spoke. */
export function withoutExpired(messages: readonly JsonObject[]): JsonObject[] {
  const lastUser = messages.findLastIndex(({ role }) => role === "user");
  return messages.map((message, index) =>
    index < lastUser && isSystemTurn(message) && message.clear_at === "next_user_message"
      ? { ...message, content: blocksOf(message.content).filter(isToolChange) }
      : message,
  );
}

/** The request's tools after every addition and removal. */
export function currentTools(declared: readonly unknown[], messages: readonly JsonObject[]): readonly unknown[] {
  const changes = messages.filter(isSystemTurn).flatMap(({ content }) => blocksOf(content).filter(isToolChange));
  if (changes.length === 0) return declared;
  const tools = new Map(declared.map(fields).map((tool): [unknown, JsonObject] => [tool.name ?? tool, tool]));
  const removed = new Set<unknown>();
  for (const { type, tool } of changes) {
    const { type: kind, name: referred, definition } = fields(tool);
    if (kind !== "tool_reference" && kind !== "tool_definition") unknownKind("a change to a tool", kind);
    const name = referred ?? fields(definition).name;
    if (type === "tool_removal") removed.add(name);
    else {
      removed.delete(name);
      tools.set(name, { ...fields(definition ?? tools.get(name)), defer_loading: undefined });
    }
  }
  return [...tools].flatMap(([name, tool]) => (removed.has(name) ? [] : [tool]));
}
