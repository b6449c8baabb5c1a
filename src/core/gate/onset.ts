import { FIRST_PROBE_INTERVAL_MS, PROBE_PLACE_MS } from "./breaker.js";
import type { Permit } from "./permit.js";
import { nextArrival } from "./turn-order.js";

/**
 * The first failure since a target's latest answer. Requests that fail together, beside others that are getting through,
 * may share a fault of their own, so it takes a later call to show that the fault is the target's.
 */
export class Onset {
  readonly #at: number;
  readonly #arrival = nextArrival();

  constructor(now: number) {
    this.#at = now;
  }

  /** Answers that were already on their way keep coming in the first moments of an outage, and say nothing about it. */
  isEndedBy(answered: Permit, now: number): boolean {
    return answered.startedAt >= this.#at || now - this.#at > PROBE_PLACE_MS;
  }

  /** Whether a failure may be the request's own. `unrefusedAt` is the latest start of an attempt that still stands. */
  leavesDoubt({ waiter, startedAt }: Permit, unrefusedAt: number, now: number): boolean {
    // A call that came later counts by its quick retry too, and one that was only sent later by its first try.
    const isFreshTest =
      waiter.arrival > this.#arrival
        ? waiter.failures <= 1
        : waiter.failures === 0 && startedAt >= this.#at + FIRST_PROBE_INTERVAL_MS;
    return !isFreshTest && waiter.target.breaker.failures === undefined && unrefusedAt > now - PROBE_PLACE_MS;
  }
}
