import { isQueued } from "../gate/queue.js";
import { SDK_RETRIES } from "../retry/retry-state.js";
import type { RetrySettings } from "../settings.js";
import type { Target } from "../target.js";
import type { Candidate } from "./candidate.js";
import type { CallTerms } from "./job.js";
import { lookAgainAt } from "./look-again.js";
import type { WaitDenied } from "./outcome.js";
import { backoffEnd, stalledUntil, type WaitLimits, waitsForRateLimit, whyNotWait } from "./select-target.js";
import { causeOfWait, WaitLog, type WaitSummary } from "./wait-log.js";

/** One call's places in its targets' queues, and how much of its patience it has used. */
export class Waiting {
  /** When the call stops waiting for anything at all. */
  until: number;
  /** When it ends, whatever it is doing. */
  deadline: number;
  /** Absent until the call has waited. */
  log: WaitLog | undefined;
  readonly #terms: CallTerms<Target>;
  readonly #startedAt: number;
  readonly #candidates: readonly Candidate[];
  readonly #retry: RetrySettings;
  /** Time spent held up by failures, which is what `maxWait` bounds. */
  #stalledMs = 0;
  #stalledSince: number | undefined;
  /** The longest that one try has been seen to cost: its failure, and the wait that it asked for. */
  #tryCostMs = 0;

  constructor(candidates: readonly Candidate[], terms: CallTerms<Target>, startedAt: number) {
    this.#candidates = candidates;
    this.#terms = terms;
    this.#retry = terms.retry;
    this.#startedAt = startedAt;
    this.deadline = startedAt + terms.timeoutMs;
    this.until = this.#limitFrom(startedAt);
  }

  moveDeadline(at: number, now: number): void {
    this.deadline = at;
    this.until = this.#limitFrom(now);
  }

  /** An SDK gives each of its own tries the whole of its timeout. */
  timedOut(now: number): void {
    if (this.#terms.renewsWaitLimit) this.until = this.#limitFrom(now);
  }

  /** The longest wait that the call would sit out because a target asked for it. */
  roomMs(now: number): number {
    const waitUntil = this.until;
    const { maxWaitMs, isMaxWaitSet } = this.#retry;
    return isMaxWaitSet || waitUntil === Infinity ? Math.min(maxWaitMs, waitUntil - now) : waitUntil - now;
  }

  /** How much longer the call will wait, having waited for `waitedMs` in all. */
  limits(waitedMs: number, now: number): WaitLimits {
    const { maxAttempts, switchAfterMs } = this.#retry;
    if (this.#stalledMs > 0 && this.#candidates.some((candidate) => waitsForRateLimit(candidate, maxAttempts, now)))
      this.#stalledMs = 0;
    return {
      now,
      // Rounded, so that a sliver left by floating point does not count as time to wait.
      switchAt: now + Math.round(switchAfterMs - waitedMs),
      patienceEndsAt: now + Math.round(this.#patienceMs(now) - this.#stalledMs),
      waitUntil: this.until,
      peers: this.#candidates.length - 1,
    };
  }

  /** Queues each candidate whose backoff is over. Returns when the choice could next change, or why the call cannot wait. */
  begin(shortlisted: readonly Candidate[], waitLimits: WaitLimits, attempts: number): number | WaitDenied {
    const { now, switchAt, patienceEndsAt } = waitLimits;
    let wakeAt = waitLimits.waitUntil;
    let stalled = true;
    for (const candidate of shortlisted) {
      // A shortlist is all viable or all hopeless, so one denial speaks for it.
      const denied = whyNotWait(candidate, waitLimits);
      if (denied) return denied;
      stalled &&= stalledUntil(candidate, now) !== undefined;
      const backoff = backoffEnd(candidate, now);
      if (backoff === undefined) candidate.target.gate.waiting.add(candidate, now);
      else wakeAt = Math.min(wakeAt, backoff);
      if (backoff !== undefined && candidate.advice)
        wakeAt = Math.min(wakeAt, lookAgainAt(candidate.advice.givenAt, now));
    }
    if (shortlisted.length < this.#candidates.length && switchAt > now) wakeAt = Math.min(wakeAt, switchAt);
    if (stalled) this.#stalledSince = now;
    const best = shortlisted[0] as Candidate;
    this.record(causeOfWait(best, now), best, attempts, now);
    return stalled ? Math.min(wakeAt, patienceEndsAt) : wakeAt;
  }

  /** A wait begins, after so many `attempts`. */
  record(cause: WaitSummary["cause"], { target }: Candidate, attempts: number, now: number): void {
    this.log ??= new WaitLog(this.#startedAt);
    this.log.begin(cause, target.name, attempts, now);
  }

  /** Leaves every queue. */
  end(now: number): void {
    let since = this.#stalledSince;
    this.#stalledSince = undefined;
    for (const candidate of this.#candidates) {
      if (!isQueued(candidate)) continue;
      const { gate } = candidate.target;
      // Waiting for one's turn at a target that is answering is no stall.
      if (since !== undefined && candidate.retryCost === 0 && gate.answeredAt > since) since = undefined;
      gate.waiting.remove(candidate, now);
    }
    if (since !== undefined) this.#stalledMs += now - since;
  }

  #limitFrom(time: number): number {
    return Math.min(this.deadline, time + (this.#terms.waitLimitMs ?? Infinity));
  }

  /** Unless the user has said otherwise, a call outlasts the tries that an SDK would have made by itself. */
  #patienceMs(now: number): number {
    const { maxWaitMs, isMaxWaitSet } = this.#retry;
    if (isMaxWaitSet) return maxWaitMs;
    for (const { target } of this.#candidates) {
      // A target that has answered a later attempt is serving some calls, and this one may be next.
      if (target.gate.provenAt > this.#startedAt) this.#tryCostMs = Math.max(this.#tryCostMs, maxWaitMs);
      // A try that has yet to fail has cost at least this much.
      if (target.gate.breaker.state !== "closed")
        this.#tryCostMs = Math.max(this.#tryCostMs, target.gate.hangingMs(now));
      const { at, tookMs, hintMs } = target.gate.latestFailure;
      if (now > at + tookMs + hintMs) continue;
      this.#tryCostMs = Math.max(this.#tryCostMs, tookMs + (hintMs <= this.roomMs(now) ? hintMs : 0));
    }
    return Math.max(maxWaitMs, (1 + SDK_RETRIES) * this.#tryCostMs);
  }
}
