import { fields, items, type JsonObject } from "../../util/json.js";
import type { Wholeness } from "../wire-api.js";

const partsOf = (content: unknown) => items(fields(content).parts).map(fields);
const hasFinished = ({ finishReason }: JsonObject) => finishReason && finishReason !== "FINISH_REASON_UNSPECIFIED";

export const geminiWholeness: Wholeness = {
  isWhole: ({ candidates, promptFeedback }) =>
    items(candidates).length > 0
      ? items(candidates).map(fields).every(hasFinished)
      : Boolean(fields(promptFeedback).blockReason),
  isEmpty: ({ candidates }) =>
    items(candidates).length > 0 &&
    items(candidates)
      .map(fields)
      .every(
        ({ finishReason, content }) => finishReason === "STOP" && partsOf(content).every(({ text }) => text === ""),
      ),
  asks({ contents, generationConfig, generation_config }) {
    const last = items(contents).at(-1);
    const { stopSequences, stop_sequences } = fields(generationConfig ?? generation_config);
    // A stop sequence is reported as any other stop, and may come before the first word.
    if (items(stopSequences ?? stop_sequences).length > 0 || fields(last).role === "model") return false;
    return !partsOf(last).some((part) => part.functionResponse ?? part.function_response);
  },
};
