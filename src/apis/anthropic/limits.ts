import type { LimitReading, Unit } from "../../core/pacing/load.js";
import type { HeaderMap } from "../failure.js";
import { type LimitHeaders, readLimit } from "../limit-headers.js";

function named(unit: Unit, name: string): LimitHeaders {
  const prefix = `anthropic-ratelimit-${name}`;
  return { unit, limit: `${prefix}-limit`, remaining: `${prefix}-remaining`, reset: `${prefix}-reset` };
}

const SEPARATE = [
  named("requests", "requests"),
  named("inputTokens", "input-tokens"),
  named("outputTokens", "output-tokens"),
];
const COMBINED = named("tokens", "tokens");

export function limitsIn(headers: HeaderMap): LimitReading[] {
  // By the server's own clock, which is cut to the second, so this errs on the slow side.
  const resetMs = (time: string) =>
    Math.max(1, Date.parse(time) - (Date.parse(headers.date ?? "") || Date.now())) || undefined;
  const readings = SEPARATE.flatMap((names) => readLimit(headers, names, resetMs) ?? []);
  const combined = readLimit(headers, COMBINED, resetMs);
  // It shows whichever limit is tightest, which is news only when that is a workspace's limit on both together.
  const tokenLimits = readings.filter(({ unit }) => unit !== "requests").map(({ limit }) => limit);
  const isNews =
    combined &&
    !tokenLimits.includes(combined.limit) &&
    (tokenLimits.length === 0 || combined.limit < tokenLimits.reduce((a, b) => a + b));
  return isNews ? [...readings, combined] : readings;
}
