import type { Attempt } from "./attempt.js";
import type { Outcome } from "./outcome.js";

/** An attempt given up after this long, while its target answered nobody, counts against that target. */
const SUSPICIOUS_SILENCE_MS = 10_000;

/** Whether a failed attempt counts against its target's health. */
export function isUnhealthy({ ticket, trial, contentAt }: Attempt, outcome: Outcome, now: number): boolean {
  const { gate, breaker } = ticket.target;
  // A breaker would make callers wait a minute for what is probably a typo.
  if (outcome.unknownAddress) return ticket.hasBackup || breaker.failures !== undefined;
  if (outcome.verdict === "transient") return true;
  const abandoned = outcome.reason === "abort" || outcome.reason === "deadline" || outcome.reason === "lost_race";
  const silentMs = contentAt === undefined && gate.answeredAt < trial.startedAt ? now - trial.startedAt : 0;
  return abandoned && silentMs >= SUSPICIOUS_SILENCE_MS;
}
