import type { AlertSettings } from "../../config/defaults.js";
import type { Rates } from "../stats/rolling.js";
import type { Finding } from "./alert.js";

/** A firing alert resolves only below this share of its threshold, so that a value that hovers does not flap. */
const CLEAR_OF = 0.8;

const percent = (share: number) => `${Number((100 * share).toFixed(1))}%`;
const seconds = (ms: number) => `${Number((ms / 1000).toPrecision(3))} s`;
/** How long a trouble must be gone before its alert resolves. */
export const resolveDelayMs = ({ windowMs }: AlertSettings) => windowMs / 10;

export function rateFindings({ count, errors, errorRate, p95Ms }: Rates, settings: AlertSettings): Finding[] {
  const { minCalls, windowMs } = settings;
  const over = (
    name: Finding["name"],
    severity: Finding["severity"],
    value: number,
    threshold: number,
    message: string,
  ): Finding[] => {
    if (value <= CLEAR_OF * threshold) return [];
    const isPast = value > threshold && count >= minCalls;
    return [
      {
        name,
        key: name,
        severity,
        value,
        threshold,
        message,
        isPast,
        fireAfterMs: 0,
        resolveAfterMs: resolveDelayMs(settings),
      },
    ];
  };
  const lately = `in the last ${seconds(windowMs)}`;
  return [
    ...over(
      "error_rate",
      "critical",
      errorRate,
      settings.errorRate,
      `${errors} of ${count} calls (${percent(errorRate)}) failed ${lately}; the threshold is ${percent(settings.errorRate)}.`,
    ),
    ...over(
      "p95_latency",
      "warning",
      p95Ms ?? 0,
      settings.p95LatencyMs,
      `The p95 latency was ${seconds(p95Ms ?? 0)} ${lately}; the threshold is ${seconds(settings.p95LatencyMs)}.`,
    ),
  ];
}
