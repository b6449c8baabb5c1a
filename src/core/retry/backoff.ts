import type { RetrySettings } from "../settings.js";

/** Against a target that sheds load at random, a longer sleep buys nothing. */
const SHEDDING_CAP_MS = 1000;

/** Full jitter: anywhere from zero to a ceiling that doubles with each failure. */
export function backoffMs(retry: RetrySettings, failures: number, targetIsAnswering: boolean, random: number): number {
  const doubled = retry.baseDelayMs * 2 ** Math.min(failures - 1, 40);
  const shedding = targetIsAnswering ? Math.max(SHEDDING_CAP_MS, retry.baseDelayMs) : Infinity;
  return random * Math.min(doubled, shedding, retry.maxDelayMs);
}
