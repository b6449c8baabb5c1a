import { fields, items, type JsonObject } from "../../util/json.js";
import type { Wholeness } from "../wire-api.js";

/** Whether a Chat message, or a delta of one, says anything. */
export function hasContent(message: JsonObject): boolean {
  for (const name in message) {
    const value = message[name];
    if (name !== "role" && value && (!Array.isArray(value) || value.length > 0)) return true;
  }
  return false;
}

export const chatWholeness: Wholeness = {
  isWhole: ({ choices }) => items(choices).length > 0 && items(choices).every((choice) => fields(choice).finish_reason),
  isEmpty: ({ choices }) =>
    items(choices)
      .map(fields)
      .every(({ finish_reason, message }) => finish_reason === "stop" && !hasContent(fields(message))),
  // A stop sequence is reported as any other stop, and may come before the first word.
  asks: ({ messages, stop }) =>
    fields(items(messages).at(-1)).role === "user" && !(typeof stop === "string" || items(stop).length > 0),
};

const isBlankMessage = ({ type, content }: JsonObject) =>
  type === "message" && items(content).every((part) => !fields(part).text && !fields(part).refusal);

export const isEmptyResponse = ({ status, output }: JsonObject): boolean =>
  status === "completed" && items(output).map(fields).every(isBlankMessage);

export const responsesWholeness: Wholeness = {
  isWhole: ({ status, background, output }) =>
    background === true || ((status === "completed" || status === "incomplete") && Array.isArray(output)),
  isEmpty: isEmptyResponse,
  asks: ({ input }) => typeof input === "string" || fields(items(input).at(-1)).role === "user",
};
