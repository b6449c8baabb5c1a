import { fields, items, type JsonObject, text } from "../../../../util/json.js";
import type { StopReason } from "../../../neutral/answer.js";
import type { AnswerSink, CallInProgress } from "../../../neutral/answer-builder.js";
import type { AnswerDialect } from "../../../neutral/reading.js";
import { asList } from "../../../neutral/shape.js";
import { asToolInput } from "../free-text-tools.js";
import { flatName } from "./tools.js";

const STOP_REASONS = new Map<string, StopReason>([
  ["completed", "end"],
  ["incomplete", "length"],
  ["max_output_tokens", "length"],
  ["max_messages", "length"],
  ["reasoning_deadline_exceeded", "length"],
  ["content_filter", "refusal"],
]);

const begin = ({ call_id, name, namespace }: JsonObject, answer: AnswerSink) =>
  answer.call(call_id, text(name) && flatName(name, namespace));

/** Reads a whole item, unless its content has come as deltas. `call` is the one that its opening event began. */
function readItem(item: JsonObject, answer: AnswerSink, call?: CallInProgress): void {
  if (item.type === "function_call") answer.input(call ?? begin(item, answer), item.arguments);
  else if (item.type === "custom_tool_call") answer.input(begin(item, answer), asToolInput(item.input));
  else if (item.type === "web_search_call")
    answer.search(fields(item.action).query ?? items(fields(item.action).queries)[0]);
  else if (item.type === "message") {
    for (const part of items(item.content).map(fields)) {
      if (part.type === "refusal") answer.refusal(part.refusal);
      else answer.text(part.text);
    }
  } else if (item.type !== "reasoning") answer.other("an output item", item.type);
}

export const answers: AnswerDialect = {
  idIn: (data) => data.id ?? fields(data.response).id,
  stopOf: (reason) => STOP_REASONS.get(reason),

  readBody({ output }, answer) {
    for (const item of asList(output, "answer")) readItem(fields(item), answer);
  },

  readStream(answer) {
    const calls = new Map<unknown, CallInProgress>();
    const streamed = new Set<unknown>();
    return (event) => {
      const item = fields(event.item);
      const key = event.output_index ?? event.item_id ?? item.id;
      if (text(event.delta) && event.type !== "response.custom_tool_call_input.delta") streamed.add(key);
      switch (event.type) {
        case "response.output_text.delta":
          return answer.text(event.delta);
        case "response.refusal.delta":
          return answer.refusal(event.delta);
        case "response.function_call_arguments.delta":
          return answer.input(calls.get(key), event.delta);
        case "response.output_item.added":
          if (item.type === "function_call") calls.set(key, begin(item, answer));
          return;
        case "response.output_item.done":
          if (!streamed.has(key)) readItem(item, answer, calls.get(key));
      }
    };
  },
};
