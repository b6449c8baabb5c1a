import { fields, items, text } from "../../util/json.js";
import type { Wholeness } from "../wire-api.js";

export const messagesWholeness: Wholeness = {
  isWhole: ({ content, stop_reason }) => Array.isArray(content) && text(stop_reason) !== undefined,
  isEmpty: ({ content, stop_reason }) =>
    stop_reason === "end_turn" && items(content).every((block) => fields(block).type === "text" && !fields(block).text),
  asks({ messages }) {
    const { role, content } = fields(items(messages).at(-1));
    return role === "user" && !items(content).some((block) => fields(block).type === "tool_result");
  },
};
