import type { LimitRules, LimitState } from "../wire.js";

const NAMES = { requests: "requests", tokens: "tokens", inputTokens: "input-tokens", outputTokens: "output-tokens" };

/** Cache reads are exempt, and `max_tokens` is not reserved. */
export const limits: LimitRules = {
  count(_, { inputTokens, cacheReadTokens, outputTokens }) {
    const input = inputTokens - cacheReadTokens;
    return { input, output: outputTokens, combined: input };
  },
  addsOutput: true,
  headers: (states) => Object.fromEntries(states.flatMap(headersOf)),
  roundWait: (ms) => 1000 * Math.ceil(ms / 1000),
};

function headersOf({ unit, perMinute, remaining, resetMs }: LimitState): [string, string][] {
  const prefix = `anthropic-ratelimit-${NAMES[unit]}`;
  const fullAt = new Date(1000 * Math.ceil((Date.now() + resetMs) / 1000));
  return [
    [`${prefix}-limit`, String(perMinute)],
    [`${prefix}-remaining`, String(unit === "requests" ? remaining : 1000 * Math.round(remaining / 1000))],
    [`${prefix}-reset`, fullAt.toISOString().replace(".000", "")],
  ];
}
