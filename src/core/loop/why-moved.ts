import type { Attempt } from "./attempt.js";
import type { Candidate } from "./candidate.js";

/** Why a call is going to a lesser target than its `first`: that one's failure, or else how it stands. */
export function whyMoved(first: Candidate, attempts: readonly Attempt[], now: number): string {
  const failure = attempts.findLast(({ candidate, outcome }) => candidate === first && outcome)?.outcome?.reason;
  const { gate } = first.target;
  if (failure) return gate.evidence.symptom ?? failure;
  if (first.standing !== "preferred") return first.standing === "passed" ? "sdk_retry" : "skipped";
  const health = gate.health(now);
  if (health === "closed") return gate.paused.until > now ? "paused" : "busy";
  return health === "open" || health === "half-open" ? "circuit_open" : health;
}
