import { fields, items, type JsonObject, text } from "../../../util/json.js";
import type { StopReason } from "../../neutral/answer.js";
import type { AnswerSink } from "../../neutral/answer-builder.js";
import type { AnswerDialect } from "../../neutral/reading.js";

const STOP_REASONS = new Map<string, StopReason>([
  ["STOP", "end"],
  ["MAX_TOKENS", "length"],
  // Only Google's SDK could ask for the rest.
  ["CONTINUATION", "length"],
  ...["SAFETY", "RECITATION", "PROHIBITED_CONTENT", "BLOCKLIST", "SPII", "IMAGE_SAFETY", "MODEL_ARMOR"].map(
    (reason) => [reason, "refusal"] as const,
  ),
]);

const OTHER_CONTENT = ["inlineData", "fileData", "executableCode", "codeExecutionResult", "toolCall", "toolResponse"];

export const candidateIn = ({ candidates }: JsonObject): JsonObject => fields(items(candidates)[0]);
export const partsIn = (chunk: JsonObject): JsonObject[] => items(fields(candidateIn(chunk).content).parts).map(fields);

/** The kind of a part that is neither text nor a function call. */
export const otherKindOf = (part: JsonObject): string | undefined => OTHER_CONTENT.find((kind) => part[kind] != null);

const isSearch = ({ toolCall, toolResponse }: JsonObject) =>
  text(fields(toolCall ?? toolResponse).toolType)?.startsWith("GOOGLE_SEARCH");

/** A whole answer and a chunk of one have the same form. */
function readChunk(chunk: JsonObject, answer: AnswerSink, searched = new Set<unknown>()): void {
  if (fields(chunk.promptFeedback).blockReason) answer.refusal();
  for (const part of partsIn(chunk)) {
    if (part.thought || isSearch(part)) continue;
    if (otherKindOf(part)) answer.other("an answer's part", otherKindOf(part));
    answer.text(part.text);
    if (!part.functionCall) continue;
    const { id, name, args } = fields(part.functionCall);
    answer.input(answer.call(id, name), args ?? {});
  }
  for (const query of items(fields(candidateIn(chunk).groundingMetadata).webSearchQueries)) {
    if (!searched.has(query)) answer.search(query);
    searched.add(query);
  }
}

export const answers: AnswerDialect = {
  choices: "candidates",
  malformed: ["MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "MALFORMED_RESPONSE"],
  idIn: ({ responseId }) => responseId,
  stopOf: (reason) => STOP_REASONS.get(reason),
  readBody: readChunk,
  readStream(answer) {
    const searched = new Set<unknown>();
    return (chunk) => readChunk(chunk, answer, searched);
  },
};
