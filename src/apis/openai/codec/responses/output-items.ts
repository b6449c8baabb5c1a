import type { JsonObject } from "../../../../util/json.js";
import { parseInput } from "../../../neutral/shape.js";
import { asFreeText } from "../free-text-tools.js";
import { newItemId, remember } from "./own-items.js";
import { declarationOf, TOOL_SEARCH } from "./tools.js";

/** An output item that is being written. `body` is its text or its arguments so far. */
export interface OpenItem {
  readonly item: JsonObject;
  body: string;
}

export const messageItem = (): JsonObject => ({ id: newItemId("msg"), type: "message", role: "assistant" });
export const outputText = (text: string): JsonObject => ({ type: "output_text", text, annotations: [], logprobs: [] });

export const searchItem = (query: string): JsonObject => ({
  id: newItemId("ws"),
  type: "web_search_call",
  action: { type: "search", query },
});

/** A call as the kind of tool that the request declared, under its own name and namespace. It has no input yet. */
export function callItem(id: string, flatName: string, request: JsonObject): JsonObject {
  const { tool, namespace } = declarationOf(flatName, request) ?? {};
  if (tool?.type === TOOL_SEARCH)
    return { id: newItemId("tsc"), type: "tool_search_call", call_id: id, execution: "client", arguments: {} };
  const named = { call_id: id, name: tool?.name ?? flatName, namespace: namespace?.name };
  return tool?.type === "custom"
    ? { id: newItemId("ctc"), type: "custom_tool_call", ...named, input: "" }
    : { id: newItemId("fc"), type: "function_call", ...named, arguments: "" };
}

export function finishedItem({ item, body }: OpenItem, status: string, request: JsonObject): JsonObject {
  switch (item.type) {
    case "message":
      if (request.store !== false) remember(item.id, body);
      return { ...item, status, content: [outputText(body)] };
    case "function_call":
      return { ...item, status, arguments: body };
    case "custom_tool_call":
      return { ...item, status, input: asFreeText(body) };
    case "tool_search_call":
      return { ...item, status, arguments: parseInput(body) ?? {} };
    default:
      return { ...item, status: "completed" };
  }
}
