import type { WireApi } from "../wire-api.js";
import { responses } from "./responses.js";
import { addressing } from "./shared.js";

/** Addressed as Responses is, so that a gateway can route it by its model. */
export const countInput: WireApi = {
  ...responses,
  ...addressing("/responses/input_tokens"),
  name: "input_tokens",
  isFree: true,
  codec: undefined,
  wholeness: { isWhole: ({ input_tokens }) => typeof input_tokens === "number" },
  countAnswer: (tokens) => ({ object: "response.input_tokens", input_tokens: tokens }),
  hasSideEffects: () => false,
};
