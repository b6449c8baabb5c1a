import type { LimitReading, Unit } from "../core/pacing/load.js";
import type { HeaderMap } from "./failure.js";

/** The three headers that report on one limit. */
export interface LimitHeaders {
  readonly unit: Unit;
  readonly limit: string;
  readonly remaining: string;
  readonly reset: string;
}

/** `undefined` where the headers are absent or say nothing, as Azure's -1 does. */
export function readLimit(
  headers: HeaderMap,
  names: LimitHeaders,
  resetMs: (value: string) => number | undefined,
): LimitReading | undefined {
  const limit = Number(headers[names.limit]);
  const remaining = Number(headers[names.remaining] || Number.NaN);
  if (!(limit >= 1 && limit < Infinity && remaining >= 0)) return undefined;
  // The time matters only for a bucket that is well drained, and parsing it is most of the cost here.
  const reset = remaining <= limit / 2 ? headers[names.reset] : undefined;
  return {
    unit: names.unit,
    limit,
    remaining: Math.min(remaining, limit),
    resetMs: reset ? resetMs(reset) : undefined,
  };
}
