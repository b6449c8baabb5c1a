import { count, fields, isObject, items, type JsonObject, text } from "../../../../util/json.js";
import type { Resumption } from "../../../neutral/answer.js";
import { isStructured } from "../reading.js";
import { remember } from "./own-items.js";
import { ResponsesEncoder, type StreamState } from "./write-answer.js";

export function resume(request: JsonObject, sent: readonly unknown[]): Resumption | undefined {
  if (isStructured(fields(request.text).format)) return undefined;
  const state: StreamState = { response: {}, sequence: 0, output: [], openItem: undefined };
  let sentText = "";
  // Text can follow text or a finished message, but cannot enter a part that has been declared done.
  let canGoOn = false;
  for (const event of sent.map(fields)) {
    const item = fields(event.item);
    state.sequence = Math.max(state.sequence, count(event.sequence_number)) + 1;
    if (isObject(event.response)) state.response = event.response;
    if (count(event.content_index) > 0 && state.openItem?.item.type === "message") return undefined;
    switch (event.type) {
      case "response.output_item.added":
        if (item.type !== "message" && item.type !== "reasoning") return undefined;
        state.openItem = { item, body: "" };
        canGoOn = false;
        break;
      case "response.output_text.delta": {
        if (!state.openItem) return undefined;
        const piece = text(event.delta) ?? "";
        state.openItem.body += piece;
        sentText += piece;
        canGoOn = true;
        break;
      }
      case "response.output_text.done":
        canGoOn = false;
        break;
      case "response.output_item.done":
        state.output.push(item);
        state.openItem = undefined;
        canGoOn = item.type === "message";
    }
  }
  if (!canGoOn || sentText === "") return undefined;
  if (request.store !== false) for (const item of state.output) remember(item.id, itemText(item));
  return { text: sentText, encoder: new ResponsesEncoder(request, state) };
}

function itemText({ type, content }: JsonObject): string {
  const parts = type === "message" ? items(content) : [];
  return parts.map((part) => text(fields(part).text) ?? "").join("");
}
