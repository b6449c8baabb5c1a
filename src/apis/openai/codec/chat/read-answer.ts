import { fields, items, type JsonObject, text } from "../../../../util/json.js";
import type { StopReason } from "../../../neutral/answer.js";
import type { AnswerSink, CallInProgress } from "../../../neutral/answer-builder.js";
import { cannotCarry } from "../../../neutral/codec.js";
import type { AnswerDialect } from "../../../neutral/reading.js";
import { asToolInput } from "../free-text-tools.js";

/** Compatible servers have many words for each. Any other, such as vLLM's `abort`, may mean half an answer. */
const STOP_REASONS: readonly (readonly [RegExp, StopReason])[] = [
  [/^(stop(ped|_sequence)?|eos(_token)?|end(_turn)?|completed?|finish(ed)?|done|normal)$/i, "end"],
  [/^(tool_(calls?|use)|function_call)$/i, "tool_use"],
  [/^((model_|context_|max_)?length|max_(output_|new_)?tokens|token_limit|model_context_window_exceeded)$/i, "length"],
  [/^(content_filter(ed)?|refusal|safety|sensitive|recitation|guardrail_intervened)$/i, "refusal"],
];

/** Reads all of a message, or of a delta, but its tool calls. Returns those. */
function readText(message: JsonObject, answer: AnswerSink): JsonObject[] {
  if (message.audio || message.function_call) answer.other("an answer", message.audio ? "audio" : "function_call");
  if (items(message.images).length > 0) answer.other("an answer", "images");
  answer.reasoning(message.reasoning_content);
  answer.text(message.content);
  // Mistral sends a list of parts when the model thinks.
  for (const part of items(message.content).map(fields)) {
    if (part.type === "text") answer.text(part.text);
    else if (part.type !== "thinking") answer.other("an answer's content", part.type);
  }
  if (text(message.refusal)) answer.refusal(message.refusal);
  return items(message.tool_calls).map(fields);
}

const firstChoice = ({ choices }: JsonObject) => fields(items(choices)[0]);

export const answers: AnswerDialect = {
  choices: "choices",
  idIn: ({ id }) => id,
  stopOf: (reason) => STOP_REASONS.find(([words]) => words.test(reason))?.[1],

  readBody(body, answer) {
    const message = firstChoice(body).message ?? cannotCarry("an answer with no message");
    for (const call of readText(fields(message), answer)) {
      if (call.type === "custom") {
        const { name, input } = fields(call.custom);
        answer.input(answer.call(call.id, name), asToolInput(input));
        continue;
      }
      const { name, arguments: json } = fields(call.function);
      answer.input(answer.call(call.id, name), json);
    }
  },

  readStream(answer) {
    const calls = new Map<unknown, { readonly givenId: unknown; readonly call: CallInProgress }>();
    /** A custom tool's input is no JSON until it is whole. */
    const freeTexts = new Map<CallInProgress, string>();
    return (chunk) => {
      const { delta, finish_reason: finishReason } = firstChoice(chunk);
      for (const { index, id, function: called, custom } of readText(fields(delta), answer)) {
        const { name, arguments: json, input } = fields(called ?? custom);
        let open = calls.get(index);
        // Some servers give every call the same index, or none.
        if (!open || (text(id) && text(name) && id !== open.givenId)) {
          open = { givenId: id, call: answer.call(id, name) };
          calls.set(index, open);
        }
        if (called || !custom) answer.input(open.call, json);
        else freeTexts.set(open.call, (freeTexts.get(open.call) ?? "") + (text(input) ?? ""));
      }
      if (!finishReason) return;
      for (const [call, input] of freeTexts) answer.input(call, asToolInput(input));
      freeTexts.clear();
    };
  },
};
