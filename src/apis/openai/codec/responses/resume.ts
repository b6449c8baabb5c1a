import { count, fields, isObject, items, type JsonObject, text } from "../../../../util/json.js";
import type { Resumption } from "../../../neutral/answer.js";
import { isStructured } from "../reading.js";
import { remember } from "./own-items.js";
import { type Progress, ResponsesEncoder } from "./write-answer.js";

export function resume(request: JsonObject, sent: readonly unknown[]): Resumption | undefined {
  if (isStructured(fields(request.text).format)) return undefined;
  const progress: Progress = { response: {}, sequence: 0, output: [], draft: undefined };
  let said = "";
  // Text can follow text or a finished message, but cannot enter a part that has been declared done.
  let canGoOn = false;
  for (const event of sent.map(fields)) {
    const item = fields(event.item);
    progress.sequence = Math.max(progress.sequence, count(event.sequence_number)) + 1;
    if (isObject(event.response)) progress.response = event.response;
    if (count(event.content_index) > 0 && progress.draft?.item.type === "message") return undefined;
    switch (event.type) {
      case "response.output_item.added":
        if (item.type !== "message" && item.type !== "reasoning") return undefined;
        progress.draft = { item, body: "" };
        canGoOn = false;
        break;
      case "response.output_text.delta": {
        if (!progress.draft) return undefined;
        const piece = text(event.delta) ?? "";
        progress.draft.body += piece;
        said += piece;
        canGoOn = true;
        break;
      }
      case "response.output_text.done":
        canGoOn = false;
        break;
      case "response.output_item.done":
        progress.output.push(item);
        progress.draft = undefined;
        canGoOn = item.type === "message";
    }
  }
  if (!canGoOn || said === "") return undefined;
  if (request.store !== false) for (const item of progress.output) remember(item.id, wordsIn(item));
  return { text: said, encoder: new ResponsesEncoder(request, progress) };
}

function wordsIn({ type, content }: JsonObject): string {
  const parts = type === "message" ? items(content) : [];
  return parts.map((part) => text(fields(part).text) ?? "").join("");
}
