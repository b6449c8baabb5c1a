import { isQueued } from "../gate/queue.js";
import type { RetrySettings } from "../settings.js";
import type { Candidate } from "./candidate.js";
import type { WaitDenied } from "./outcome.js";
import { awaitsRation, backoffEnd, type Horizon, stalledUntil, whyNotWait } from "./select-target.js";

/** One call's places in its targets' queues, and how much of its patience it has used. */
export class Waiting {
  readonly #candidates: readonly Candidate[];
  readonly #retry: RetrySettings;
  /** Time spent held up by failures, which is what `maxWait` bounds. */
  #stalledMs = 0;
  #stalledSince: number | undefined;

  constructor(candidates: readonly Candidate[], retry: RetrySettings) {
    this.#candidates = candidates;
    this.#retry = retry;
  }

  /** How much longer the call will wait, having waited for `waitedMs` in all. */
  horizon(waitedMs: number, waitUntil: number, now: number): Horizon {
    const { maxAttempts, maxWaitMs, switchAfterMs } = this.#retry;
    if (this.#stalledMs > 0 && this.#candidates.some((candidate) => awaitsRation(candidate, maxAttempts, now)))
      this.#stalledMs = 0;
    return {
      now,
      // Rounded, so that a sliver left by floating point does not count as time to wait.
      switchAt: now + Math.round(switchAfterMs - waitedMs),
      patienceEndsAt: now + Math.round(maxWaitMs - this.#stalledMs),
      waitUntil,
      peers: this.#candidates.length - 1,
    };
  }

  /** Queues each candidate whose backoff is over. Returns when the choice could next change, or why the call cannot wait. */
  begin(shortlisted: readonly Candidate[], horizon: Horizon): number | WaitDenied {
    const { now, switchAt, patienceEndsAt } = horizon;
    let wakeAt = horizon.waitUntil;
    let stalled = true;
    for (const candidate of shortlisted) {
      // A shortlist is all viable or all hopeless, so one denial speaks for it.
      const denied = whyNotWait(candidate, horizon);
      if (denied) return denied;
      stalled &&= stalledUntil(candidate, now) !== undefined;
      const backoff = backoffEnd(candidate, now);
      if (backoff === undefined) candidate.target.gate.enqueue(candidate, now);
      else wakeAt = Math.min(wakeAt, backoff);
    }
    if (shortlisted.length < this.#candidates.length && switchAt > now) wakeAt = Math.min(wakeAt, switchAt);
    if (stalled) this.#stalledSince = now;
    return stalled ? Math.min(wakeAt, patienceEndsAt) : wakeAt;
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
      gate.dequeue(candidate, now);
    }
    if (since !== undefined) this.#stalledMs += now - since;
  }
}
