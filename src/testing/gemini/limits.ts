import type { LimitRules } from "../wire.js";

/** Only input counts as tokens, and no header reports on a limit. */
export const limits: LimitRules = {
  count: (_, { inputTokens, outputTokens }) => ({ input: inputTokens, output: outputTokens, combined: inputTokens }),
  headers: () => ({}),
  roundWait: Math.ceil,
};
