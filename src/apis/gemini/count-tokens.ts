import { isObject } from "../../util/json.js";
import type { WireApi } from "../wire-api.js";
import { generateContent, modelPath } from "./generate.js";

/** Addressed as generation is, so that a gateway can route it by its model. */
export const countContents: WireApi = {
  ...generateContent,
  name: "gemini-count-tokens",
  isFree: true,
  codec: undefined,
  wholeness: { isWhole: ({ totalTokens }) => typeof totalTokens === "number" },
  countAnswer: (tokens) => ({ totalTokens: tokens }),
  serves: (path) => path.endsWith(":countTokens"),
  address(outgoing) {
    const { model, body } = outgoing;
    const patch = isObject(body.generateContentRequest) ? { generateContentRequest: { model: `models/${model}` } } : {};
    return { path: modelPath(outgoing), patch };
  },
  hasSideEffects: () => false,
};
