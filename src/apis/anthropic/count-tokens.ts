import type { WireApi } from "../wire-api.js";
import { messages } from "./messages.js";

const SUFFIX = "/count_tokens";

/** Addressed as Messages is, so that a gateway can route it by its model. */
export const countTokens: WireApi = {
  ...messages,
  name: "count_tokens",
  isFree: true,
  codec: undefined,
  wholeness: { isWhole: ({ input_tokens }) => typeof input_tokens === "number" },
  countAnswer: (tokens) => ({ input_tokens: tokens }),
  servedPath: (pathname) => (pathname === `/v1/messages${SUFFIX}` ? pathname : undefined),
  serves: (path) => path.endsWith(`/messages${SUFFIX}`),
  intent: (path, body) => messages.intent(path.slice(0, -SUFFIX.length), body),
  address(outgoing) {
    const address = messages.address(outgoing);
    return { ...address, path: address.path + SUFFIX };
  },
  hasSideEffects: () => false,
  replayRequest: () => undefined,
};
