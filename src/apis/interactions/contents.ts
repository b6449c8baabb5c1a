import { fields, items, type JsonObject } from "../../util/json.js";
import type { StopReason } from "../neutral/answer.js";
import type { CallInProgress } from "../neutral/answer-builder.js";
import type { AnswerInspector, DeclaredSchemas } from "../neutral/codec.js";
import { type AnswerDialect, answerReaders } from "../neutral/reading.js";
import { facts, InteractionStreamReader } from "./answer.js";

const STOP_REASONS = new Map<string, StopReason>([
  ["completed", "end"],
  ["requires_action", "tool_use"],
  ["incomplete", "length"],
  // Any other failure than one of policy is an error, and no answer.
  ["failed", "refusal"],
]);

const textIn = (content: unknown) => (fields(content).type === "text" ? fields(content).text : undefined);
const outputOf = ({ type, content }: JsonObject) => (type === "model_output" ? items(content) : []);

const answers: AnswerDialect = {
  idIn: ({ id }) => id,
  stopOf: (status) => STOP_REASONS.get(status),

  // Earlier revisions of the API have `outputs`, and no step around a text.
  readBody({ steps, outputs }, answer) {
    for (const step of items(steps ?? outputs).map(fields)) {
      for (const content of [step, ...outputOf(step)]) answer.text(textIn(content));
      if (step.type === "function_call") answer.input(answer.call(step.id, step.name), step.arguments);
    }
  },

  readStream(answer) {
    const calls = new Map<unknown, CallInProgress>();
    return ({ index, step, delta }) => {
      const part = fields(step ?? delta);
      for (const content of [part, ...outputOf(part)]) answer.text(textIn(content));
      if (part.type === "function_call") calls.set(index, answer.call(part.id, part.name));
      // A call opens with `{}` where its arguments follow in pieces.
      if (part.type === "arguments_delta" || Object.keys(fields(part.arguments)).length > 0)
        answer.input(calls.get(index), part.arguments);
    };
  },
};

function schemasIn({ response_format: format, response_mime_type: mimeType, tools }: JsonObject): DeclaredSchemas {
  const formats = [format].flat().map(fields);
  const json = formats.find(({ mime_type }) => mime_type === "application/json");
  // Earlier revisions give the schema itself as the format.
  const bare = formats.find(({ type }) => type === "object" || type === "array");
  const offered = items(tools).map(fields);
  return {
    output: json ? fields(json.schema) : (bare ?? (mimeType === "application/json" ? {} : undefined)),
    hasUnnamedTools: offered.some(({ type }) => type === "computer_use"),
    tools: new Map(offered.map(({ name, parameters }) => [name, fields(parameters)])),
  };
}

export const inspector: AnswerInspector = {
  ...answerReaders(answers, { facts, readStream: () => new InteractionStreamReader() }),
  schemasIn,
};
