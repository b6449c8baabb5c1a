import type { Candidate } from "./candidate.js";

const CLEARLY_WORSE = 2;
/** A member that has been passed over for this many of its usual answers is tried again, since it may have recovered. */
const STALE_AFTER_ANSWERS = 10;

/** How long a member takes for each answer that it gives, or `NaN` where that is not known. */
function costOf({ target: { gate }, probeKind = "whole" }: Candidate): number {
  const history = gate.evidence.history(probeKind);
  const usualMs = history.waitMs.count > 0 ? history.usualMs : NaN;
  const isStale = gate.clock.now() - gate.startedAt > STALE_AFTER_ANSWERS * usualMs;
  // Squared, since a member that fails fast also looks idle.
  return isStale ? NaN : usualMs / (1 - gate.failingShare) ** 2;
}

/** Negative where the first is the better choice, and 0 where the rule has no preference. */
type PoolRule = (a: Candidate, b: Candidate) => number;

/** A member is crowded with this many times another's load, and this many attempts besides. */
const CROWDED_RATIO = 2;
const CROWDED_MARGIN = 16;
/** A cold cache is worth escaping this much more delay, or this much larger a share of failures. */
const WORTH_A_CACHE_MS = 250;
const WORTH_A_CACHE_FAILING = 0.25;

const weightOf = ({ target }: Candidate) => target.weight ?? 1;
const loadOf = (member: Candidate) => member.target.gate.running / weightOf(member);

/** Whether a conversation is better off with a cold cache at the `other` member. */
function isWorthLeaving(home: Candidate, other: Candidate): boolean {
  return (
    home.target.gate.running > CROWDED_RATIO * loadOf(other) * weightOf(home) + CROWDED_MARGIN ||
    home.target.gate.failingShare > other.target.gate.failingShare + WORTH_A_CACHE_FAILING ||
    costOf(home) > CLEARLY_WORSE * costOf(other) + WORTH_A_CACHE_MS
  );
}

const fewestFailures: PoolRule = (a, b) => a.failures - b.failures;
const bestRank: PoolRule = (a, b) => a.target.rank - b.target.rank;
const holdsCache: PoolRule = (a, b) => {
  const order = (a.target.distance ?? 0) - (b.target.distance ?? 0);
  return order === 0 || (order < 0 ? isWorthLeaving(a, b) : isWorthLeaving(b, a)) ? 0 : order;
};
/** Unless one is clearly worse, differences in speed and failures are noise. */
const quickestAnswer: PoolRule = (a, b) => {
  const ratio = costOf(a) / costOf(b);
  if (!(Math.max(ratio, 1 / ratio) >= CLEARLY_WORSE)) return 0;
  return (a.target.gate.running + 1) * ratio - (b.target.gate.running + 1);
};
const leastBusy: PoolRule = (a, b) => loadOf(a) - loadOf(b);
const longestIdle: PoolRule = (a, b) => Math.sign(a.target.gate.startedAt - b.target.gate.startedAt) || 0;

/** The first rule with a preference decides. */
const POOL_RULES: readonly PoolRule[] = [fewestFailures, bestRank, holdsCache, quickestAnswer, leastBusy, longestIdle];

export function bestFirst(a: Candidate, b: Candidate): number {
  return POOL_RULES.reduce((order, rule) => order || rule(a, b), 0);
}
