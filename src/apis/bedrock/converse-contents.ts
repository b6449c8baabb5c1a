import { fields, items, type JsonObject, parseJson, text } from "../../util/json.js";
import type { StopReason } from "../neutral/answer.js";
import type { CallInProgress } from "../neutral/answer-builder.js";
import type { AnswerInspector, DeclaredSchemas } from "../neutral/codec.js";
import { type AnswerDialect, answerReaders } from "../neutral/reading.js";
import type { FactReaders } from "../wire-api.js";

const STOP_REASONS = new Map<string, StopReason>([
  ["end_turn", "end"],
  ["stop_sequence", "stop_sequence"],
  ["tool_use", "tool_use"],
  ["max_tokens", "length"],
  ["model_context_window_exceeded", "length"],
  ["content_filtered", "refusal"],
  ["guardrail_intervened", "refusal"],
]);

/** A use of the caller's own tools, and not of the provider's. */
const callIn = ({ toolUse }: JsonObject) =>
  toolUse != null && fields(toolUse).type !== "server_tool_use" ? fields(toolUse) : undefined;

const answers: AnswerDialect = {
  malformed: ["malformed_tool_use", "malformed_model_output"],
  idIn: () => undefined,
  stopOf: (reason) => STOP_REASONS.get(reason),

  readBody({ output }, answer) {
    for (const block of items(fields(fields(output).message).content).map(fields)) {
      answer.text(block.text);
      for (const cited of items(fields(block.citationsContent).content)) answer.text(fields(cited).text);
      const call = callIn(block);
      if (call) answer.input(answer.call(call.toolUseId, call.name), call.input);
    }
  },

  readStream(answer) {
    const calls = new Map<unknown, CallInProgress>();
    return ({ contentBlockIndex: index, start, delta }) => {
      const call = callIn(fields(start));
      if (call) calls.set(index, answer.call(call.toolUseId, call.name));
      answer.text(fields(delta).text);
      answer.input(calls.get(index), fields(fields(delta).toolUse).input);
    };
  },
};

function schemasIn({ outputConfig, toolConfig }: JsonObject): DeclaredSchemas {
  const { schema } = fields(fields(fields(fields(outputConfig).textFormat).structure).jsonSchema);
  const specs = items(fields(toolConfig).tools).map((tool) => fields(fields(tool).toolSpec));
  return {
    output: schema == null ? undefined : fields(parseJson(text(schema) ?? "")),
    tools: new Map(specs.map(({ name, inputSchema }) => [name, fields(fields(inputSchema).json)])),
  };
}

export const converseInspector = (readers: FactReaders): AnswerInspector => ({
  ...answerReaders(answers, readers),
  schemasIn,
});
