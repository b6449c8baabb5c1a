import type { Attempt } from "../loop/attempt.js";
import type { Outcome } from "../loop/outcome.js";

/** An attempt given up after this long, while its target answered nobody, counts against that target. */
const SUSPICIOUS_SILENCE_MS = 10_000;

/** Whether a failed attempt counts against its target's health. */
export function isUnhealthy({ candidate, permit, contentAt }: Attempt, outcome: Outcome, now: number): boolean {
  const { gate, breaker } = candidate.target;
  // A breaker would make callers wait a minute for what is probably a typo.
  if (outcome.unknownAddress) return candidate.hasBackup || breaker.failures !== undefined;
  if (outcome.verdict === "transient") return true;
  const abandoned = outcome.reason === "abort" || outcome.reason === "deadline" || outcome.reason === "lost_race";
  const silentMs = contentAt === undefined && gate.answeredAt < permit.startedAt ? now - permit.startedAt : 0;
  return abandoned && silentMs >= SUSPICIOUS_SILENCE_MS;
}
