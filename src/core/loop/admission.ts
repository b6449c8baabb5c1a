import type { Symptom } from "../evidence/history.js";
import type { Permit } from "../gate/permit.js";
import type { Target } from "../target.js";
import type { Candidate } from "./candidate.js";

/** A call's slot at a target, which becomes an attempt if its preparation says so. */
export interface Admission<T extends Target> {
  readonly candidate: Candidate<T>;
  readonly permit: Permit;
  /** How long the call waited for it. */
  readonly waitMs: number;
  /** It is for a rival to another attempt. */
  readonly isHedge: boolean;
  /** It is for an experiment on an attempt that departed in this way. */
  readonly symptom: Symptom | undefined;
  /** Why it is at a lesser target than the call's first. */
  readonly movedBecause: string | undefined;
}

/** Takes a slot, for a call whose best target is `first`. A `rival` is a hedge, or an experiment on that symptom. */
export function takeSlot<T extends Target>(
  candidate: Candidate<T>,
  first: Candidate<T>,
  rival: Symptom | "hedge" | undefined,
  waitingSince: number,
  now: number,
): Admission<T> {
  return {
    candidate,
    movedBecause: candidate.target.rank > first.target.rank ? (rival ?? whyPassed(first, now)) : undefined,
    permit: candidate.target.gate.enter(candidate, now),
    waitMs: rival ? 0 : now - waitingSince,
    isHedge: rival !== undefined,
    symptom: rival === "hedge" ? undefined : rival,
  };
}

function whyPassed({ target: { gate }, standing, lastFailure }: Candidate, now: number): string {
  if (lastFailure) return gate.evidence.symptom ?? lastFailure;
  if (standing !== "preferred") return standing === "passed" ? "sdk_retry" : "skipped";
  const health = gate.health(now);
  if (health === "closed") return gate.paused.until > now ? "paused" : "busy";
  return health === "open" || health === "half-open" ? "circuit_open" : health;
}
