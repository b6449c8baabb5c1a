import type { Candidate } from "./candidate.js";

const CLEARLY_WORSE = 2;
/** A member that has been passed over for this many of its usual answers is tried again, since it may have recovered. */
const STALE_AFTER_ANSWERS = 10;

/** How long a member takes for each answer that it gives, or `NaN` where that is not known. */
function costOf({ target: { gate }, probeKind = "whole" }: Candidate): number {
  const history = gate.evidence[probeKind];
  const usualMs = history.waitMs.count > 0 ? history.usualMs : NaN;
  const isStale = gate.clock.now() - gate.startedAt > STALE_AFTER_ANSWERS * usualMs;
  // Squared, since a member that fails fast also looks idle.
  return isStale ? NaN : usualMs / (1 - gate.failingShare) ** 2;
}

/** Negative where the first is the better choice, and 0 where the rule has no preference. */
type PoolRule = (a: Candidate, b: Candidate) => number;

const fewestFailures: PoolRule = (a, b) => a.failures - b.failures;
const bestRank: PoolRule = (a, b) => a.target.rank - b.target.rank;
/** Unless one is clearly worse, differences in speed and failures are noise. */
const quickestAnswer: PoolRule = (a, b) => {
  const ratio = costOf(a) / costOf(b);
  if (!(Math.max(ratio, 1 / ratio) >= CLEARLY_WORSE)) return 0;
  return (a.target.gate.running + 1) * ratio - (b.target.gate.running + 1);
};
const leastBusy: PoolRule = (a, b) => a.target.gate.running - b.target.gate.running;
const longestIdle: PoolRule = (a, b) => Math.sign(a.target.gate.startedAt - b.target.gate.startedAt) || 0;

/** The first rule with a preference decides. */
const POOL_RULES: readonly PoolRule[] = [fewestFailures, bestRank, quickestAnswer, leastBusy, longestIdle];

export function bestFirst(a: Candidate, b: Candidate): number {
  return POOL_RULES.reduce((order, rule) => order || rule(a, b), 0);
}
