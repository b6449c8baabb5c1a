import type { Target } from "../target.js";
import type { Candidate } from "./candidate.js";
import type { WaitDenied } from "./outcome.js";
import { bestFirst } from "./pool-rules.js";

/** How long a call is prepared to wait, as points in time. */
export interface WaitLimits {
  readonly now: number;
  /** For a preferred target, while a lesser one could serve. */
  readonly switchAt: number;
  /** For a target that is down. */
  readonly patienceEndsAt: number;
  /** For anything at all. */
  readonly waitUntil: number;
  /** How many other targets the calls in a queue may also be waiting for. */
  readonly peers: number;
}

/** While the call is backing off from this target, when that ends. */
export function backoffEnd({ notBefore, advice, target }: Candidate, now: number): number | undefined {
  const end = advice && target.gate.provenAt < advice.givenAt ? Math.max(advice.until, notBefore ?? now) : notBefore;
  return end !== undefined && end > now ? end : undefined;
}

export function canStart(candidate: Candidate, now: number): boolean {
  return backoffEnd(candidate, now) === undefined && candidate.target.gate.waiting.admits(candidate, now);
}

/** While the candidate is held up by a failure, its own or the target's, the earliest that this could end. */
export function stalledUntil(candidate: Candidate, now: number): number | undefined {
  const downUntil = candidate.target.gate.downUntil(candidate, now);
  const backoff = backoffEnd(candidate, now);
  return backoff === undefined ? downUntil : Math.max(backoff, downUntil ?? now);
}

/** Whether the call is only waiting its turn under a rate limit, whose pauses must each fit `maxWait` but do not add up. */
export function waitsForRateLimit(
  { target, standing, retryCost, failures }: Candidate,
  maxAttempts: number,
  now: number,
): boolean {
  return standing !== "ruledOut" && retryCost === 0 && failures < maxAttempts && target.gate.isPausedButWell(now);
}

/** Why the call cannot wait for this candidate's turn, if it cannot. */
export function whyNotWait(
  candidate: Candidate,
  { now, patienceEndsAt, waitUntil, peers }: WaitLimits,
): WaitDenied | undefined {
  const { gate, breaker, limits } = candidate.target;
  const until = stalledUntil(candidate, now);
  if (until !== undefined) {
    const isOpen = gate.breaker.state !== "closed";
    const tooLong = until > Math.min(patienceEndsAt, waitUntil) || now >= patienceEndsAt;
    if (tooLong || (isOpen && breaker.whenOpen === "fail")) {
      const { claimedUntil } = gate.paused;
      if (isOpen && claimedUntil > until) return { kind: "paused", retryAfterMs: claimedUntil - now };
      return { kind: isOpen ? "circuit_open" : "paused", retryAfterMs: until - now };
    }
  }
  if (now >= waitUntil) return { kind: "deadline" };
  const turnAt = waitUntil === Infinity ? now : gate.turnAt(candidate, peers, now);
  if (turnAt > waitUntil) return { kind: "rate_limited", retryAfterMs: turnAt - now };
  return backoffEnd(candidate, now) === undefined && gate.queued >= limits.queue ? { kind: "queue_full" } : undefined;
}

/** Whether another of the call's targets could take over from this one. */
export function hasBackup(candidate: Candidate, candidates: readonly Candidate[], now: number): boolean {
  return candidates.some(
    (other) => other !== candidate && other.standing !== "ruledOut" && other.target.gate.isWell(now),
  );
}

export interface Suitability<T extends Target> {
  /** Whether the target can take this job at all. Finding out may be costly, so it is asked as late as possible. */
  suits?(target: T): boolean;
}

/** Rules out the targets that cannot take the job, and returns whether all of them can. */
export function ruleOutUnsuited<T extends Target>(candidates: readonly Candidate<T>[], job: Suitability<T>): boolean {
  let allSuit = true;
  for (const candidate of candidates) {
    if (candidate.standing === "ruledOut" || (job.suits?.(candidate.target) ?? true)) continue;
    candidate.standing = "ruledOut";
    allSuit = false;
  }
  return allSuit;
}

/** The shortlist, once all that are on it have been found to suit the job. */
export function suitedShortlist<T extends Target>(
  candidates: readonly Candidate<T>[],
  waitLimits: WaitLimits,
  job: Suitability<T>,
): readonly Candidate<T>[] {
  const best = shortlist(candidates, waitLimits);
  return ruleOutUnsuited(best, job) ? best : suitedShortlist(candidates, waitLimits, job);
}

/**
 * The candidates that a call should start on or wait for, best first: the best pool that can serve soon, or failing
 * that, every target that can serve at all.
 */
function shortlist<T extends Target>(
  candidates: readonly Candidate<T>[],
  waitLimits: WaitLimits,
): readonly Candidate<T>[] {
  if (candidates.length === 1) return candidates[0]?.standing === "ruledOut" ? [] : candidates;
  const { now } = waitLimits;
  const remaining = candidates.filter((candidate) => candidate.standing !== "ruledOut");
  for (const candidate of remaining) candidate.hasBackup = hasBackup(candidate, candidates, now);
  const viable = narrow(remaining, (candidate) => canStart(candidate, now) || !whyNotWait(candidate, waitLimits));
  const usable = narrow(
    viable,
    ({ target: { gate }, hasBackup, probeKind }) =>
      gate.unusableUntil <= now && !(hasBackup && gate.evidence.turnsAway(probeKind, now)),
  );
  const preferred = usable.filter(
    (candidate) => candidate.standing === "preferred" && servesSoon(candidate, waitLimits),
  );
  const rank = preferred[0]?.target.rank;
  return (rank === undefined ? usable : preferred.filter((candidate) => candidate.target.rank === rank)).sort(
    bestFirst,
  );
}

/** Those that pass the test, or all of them when none does. */
function narrow<T>(items: T[], test: (item: T) => boolean): T[] {
  const passing = items.filter(test);
  return passing.length > 0 ? passing : items;
}

function servesSoon(candidate: Candidate, { now, switchAt, peers }: WaitLimits): boolean {
  if (canStart(candidate, now)) return true;
  if (now >= switchAt || candidate.target.gate.breaker.state !== "closed") return false;
  return Math.max(stalledUntil(candidate, now) ?? now, candidate.target.gate.turnAt(candidate, peers, now)) <= switchAt;
}
