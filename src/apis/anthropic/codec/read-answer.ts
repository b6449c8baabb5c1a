import { fields, type JsonObject, parseJson, text } from "../../../util/json.js";
import type { StopReason } from "../../neutral/answer.js";
import type { AnswerSink, CallInProgress } from "../../neutral/answer-builder.js";
import type { AnswerDialect } from "../../neutral/reading.js";
import { asList } from "../../neutral/shape.js";

const STOP_REASONS = new Map<string, StopReason>([
  ["end_turn", "end"],
  ["stop_sequence", "stop_sequence"],
  ["max_tokens", "length"],
  ["model_context_window_exceeded", "length"],
  ["tool_use", "tool_use"],
  ["refusal", "refusal"],
]);

export const isThinking = (block: unknown): boolean => /^(redacted_)?thinking$/.test(text(fields(block).type) ?? "");

/** The provider's search of the web or of the tools, or its result. Only Anthropic can read those. */
export function isSearchBlock({ type, name }: JsonObject): boolean {
  return /^(web|tool)_search/.test(text(type === "server_tool_use" ? name : type) ?? "");
}

const isWebSearch = ({ type, name }: JsonObject) => type === "server_tool_use" && name === "web_search";

function readBlock(block: JsonObject, answer: AnswerSink): CallInProgress | undefined {
  if (block.type === "tool_use") {
    const call = answer.call(block.id, block.name);
    // In a stream this is an empty placeholder. A call that stays empty is given its `{}` once it is known to be whole.
    if (Object.keys(fields(block.input)).length > 0) answer.input(call, block.input);
    return call;
  }
  if (block.type === "text") answer.text(block.text);
  else if (!isThinking(block) && !isSearchBlock(block)) answer.other("an answer's block", block.type);
  return undefined;
}

export const answers: AnswerDialect = {
  idIn: (data) => data.id ?? fields(data.message).id,
  stopOf: (reason) => STOP_REASONS.get(reason),

  readBody({ content, stop_reason }, answer) {
    const blocks = asList(content, "answer").map(fields);
    // A call that the cap cut short looks whole here, with whatever part of its input could be parsed.
    if (STOP_REASONS.get(text(stop_reason) ?? "") === "length" && blocks.at(-1)?.type === "tool_use") blocks.pop();
    for (const block of blocks) {
      if (isWebSearch(block)) answer.search(fields(block.input).query);
      else readBlock(block, answer);
    }
  },

  readStream(answer) {
    const calls = new Map<unknown, CallInProgress | undefined>();
    // The input so far of a web search that is being asked for.
    let search: string | undefined;
    return ({ type, index, content_block, delta }) => {
      if (search !== undefined) {
        search += text(fields(delta).partial_json) ?? "";
        if (type !== "content_block_stop") return;
        answer.search(fields(parseJson(search)).query);
        search = undefined;
      }
      if (isWebSearch(fields(content_block))) search = "";
      else if (type === "content_block_start") calls.set(index, readBlock(fields(content_block), answer));
      if (type !== "content_block_delta") return;
      answer.text(fields(delta).text);
      answer.input(calls.get(index), fields(delta).partial_json);
    };
  },
};
