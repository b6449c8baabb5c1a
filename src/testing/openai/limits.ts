import type { LimitRules, LimitState } from "../wire.js";

/** A request costs the larger of its prompt and its output cap, whatever it goes on to use. */
export const limits: LimitRules = {
  count({ body }, { inputTokens, outputTokens }) {
    const cap = Number(body?.max_output_tokens ?? body?.max_completion_tokens ?? body?.max_tokens ?? 0);
    return { input: inputTokens, output: outputTokens, combined: Math.max(inputTokens, cap) };
  },
  headers: (states) => Object.fromEntries(states.flatMap(headersOf)),
  roundWait: Math.ceil,
};

function headersOf({ unit, perMinute, remaining, resetMs }: LimitState): [string, string][] {
  if (unit !== "requests" && unit !== "tokens") return [];
  return [
    [`x-ratelimit-limit-${unit}`, String(perMinute)],
    [`x-ratelimit-remaining-${unit}`, String(remaining)],
    [`x-ratelimit-reset-${unit}`, goDuration(resetMs)],
  ];
}

function goDuration(ms: number): string {
  if (ms < 1000) return `${ms}ms`;
  const seconds = `${(ms % 60_000) / 1000}s`;
  return ms < 60_000 ? seconds : `${Math.floor(ms / 60_000)}m${seconds}`;
}
