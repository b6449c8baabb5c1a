import type { Candidate } from "../loop/candidate.js";
import type { Failure } from "../loop/outcome.js";
import type { RetrySettings } from "../settings.js";
import { backoffMs } from "./backoff.js";
import { BILLED_RETRY_COST, RETRY_COST } from "./retry-bucket.js";

const TRIES_AT_UNKNOWN_ADDRESS = 3;
const RECENT_MS = 1000;

/** One call's failures so far: decides whether it goes on, and how each target now stands with it. */
export class RetryState {
  readonly #retry: RetrySettings;
  readonly #candidates: readonly Candidate[];
  #attemptsUsed = 0;
  #billed = 0;
  #closed = false;
  /** The previous failure, or else the start of the call. */
  #since: number;

  constructor(retry: RetrySettings, candidates: readonly Candidate[], startedAt: number) {
    this.#retry = retry;
    this.#candidates = candidates;
    this.#since = startedAt;
  }

  get allowsAnother(): boolean {
    return !this.#closed && this.#attemptsUsed < this.#retry.maxAttempts;
  }

  /** Counts a failed attempt. `random` is for the jitter of its backoff. */
  add(candidate: Candidate, isHedge: boolean, failure: Failure, now: number, random: number): void {
    this.#closed ||= failure.final === "call" || (failure.verdict === "caller" && !isHedge);
    if (failure.amended) return;
    const { answeredAt } = candidate.target.gate;
    const othersGetThrough = answeredAt > this.#since;
    this.#since = now;
    if (failure.verdict !== "throttled" || !othersGetThrough) this.#attemptsUsed++;
    if (failure.billed) this.#billed++;

    candidate.failures++;
    const isAnswering = othersGetThrough || answeredAt > now - RECENT_MS;
    const delayMs = backoffMs(this.#retry, candidate.failures, isAnswering, random);
    candidate.notBefore = now + Math.max(delayMs, failure.retryAfterMs ?? 0);
    candidate.retryCost = retryCost(failure);
    candidate.standing = this.#standing(candidate, failure);
    if (this.#billed >= this.#retry.maxBilled) {
      for (const tried of this.#candidates) if (tried.failures > 0) tried.standing = "ruledOut";
    }
  }

  #standing(candidate: Candidate, failure: Failure): Candidate["standing"] {
    if (failure.final || (failure.verdict !== "transient" && failure.verdict !== "throttled")) return "ruledOut";
    if (failure.unknownAddress && candidate.failures >= TRIES_AT_UNKNOWN_ADDRESS) return "ruledOut";
    // Switching loses the prompt cache and changes the model, so a healthy target gets one quick retry.
    const looksHealthy = failure.reason !== "timeout" && candidate.target.gate.breaker.runLength < 2;
    const untried = this.#candidates.filter((other) => other.failures === 0 && other.standing !== "ruledOut");
    const attemptToSpare = this.#retry.maxAttempts - this.#attemptsUsed > untried.length;
    return candidate.failures === 1 && looksHealthy && attemptToSpare ? candidate.standing : "passed";
  }
}

function retryCost(failure: Failure): number {
  // A rate limit is met by pacing, and an address that nobody answers has no load to protect.
  if (failure.verdict === "throttled" || failure.unknownAddress) return 0;
  return failure.billed ? BILLED_RETRY_COST : RETRY_COST;
}
