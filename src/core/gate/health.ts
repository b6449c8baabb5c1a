import type { Failure } from "../loop/outcome.js";
import { REASONS } from "../reasons.js";
import type { Permit } from "./permit.js";

/** An attempt given up after this long, while its target answered nobody, counts against that target. */
const SUSPICIOUS_SILENCE_MS = 10_000;

/** Whether a failed attempt counts against a target, which last answered anyone at `answeredAt`. */
export function isUnhealthy(permit: Permit, failure: Failure, answeredAt: number, now: number): boolean {
  const { waiter, startedAt, contentAt } = permit;
  // A breaker would make callers wait a minute for what is probably a typo.
  if (failure.unknownAddress) return waiter.hasBackup || waiter.target.breaker.failures !== undefined;
  if (failure.verdict === "transient") return true;
  const silentMs = contentAt === undefined && answeredAt < startedAt ? now - startedAt : 0;
  return silentMs >= SUSPICIOUS_SILENCE_MS && REASONS[failure.reason].isAbandoned === true;
}
