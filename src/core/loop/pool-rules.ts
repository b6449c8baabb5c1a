import type { Candidate } from "./candidate.js";

/** Negative where the first is the better choice, and 0 where the rule has no preference. */
type PoolRule = (a: Candidate, b: Candidate) => number;

const fewestFailures: PoolRule = (a, b) => a.failures - b.failures;
const bestRank: PoolRule = (a, b) => a.target.rank - b.target.rank;
const leastBusy: PoolRule = (a, b) => a.target.gate.running - b.target.gate.running;
const longestIdle: PoolRule = (a, b) => Math.sign(a.target.gate.startedAt - b.target.gate.startedAt) || 0;

/** The first rule with a preference decides. */
const POOL_RULES: readonly PoolRule[] = [fewestFailures, bestRank, leastBusy, longestIdle];

export function bestFirst(a: Candidate, b: Candidate): number {
  return POOL_RULES.reduce((order, rule) => order || rule(a, b), 0);
}
