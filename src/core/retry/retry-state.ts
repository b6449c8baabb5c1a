import type { Attempt } from "../loop/attempt.js";
import type { Candidate } from "../loop/candidate.js";
import type { Outcome } from "../loop/outcome.js";
import type { RetrySettings } from "../settings.js";
import { backoffMs } from "./backoff.js";
import { BILLED_RETRY_COST, RETRY_COST } from "./retry-bucket.js";

const TRIES_AT_UNKNOWN_ADDRESS = 3;
const RECENT_MS = 1000;

/** One call's account of its failures: decides whether it goes on, and how each target now stands with it. */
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

  /** Books a failed attempt. */
  book({ candidate, isHedge }: Attempt, outcome: Outcome, now: number, random: number): void {
    this.#closed ||= outcome.final === "call" || (outcome.verdict === "caller" && !isHedge);
    if (outcome.amended) return;
    const { answeredAt } = candidate.target.gate;
    const othersGetThrough = answeredAt > this.#since;
    this.#since = now;
    if (outcome.verdict !== "throttled" || !othersGetThrough) this.#attemptsUsed++;
    if (outcome.billed) this.#billed++;

    candidate.failures++;
    const isAnswering = othersGetThrough || answeredAt > now - RECENT_MS;
    const delayMs = backoffMs(this.#retry, candidate.failures, isAnswering, random);
    candidate.notBefore = now + Math.max(delayMs, outcome.retryAfterMs ?? 0);
    candidate.retryCost = retryCost(outcome);
    candidate.standing = this.#standing(candidate, outcome);
    if (this.#billed >= this.#retry.maxBilled) {
      for (const tried of this.#candidates) if (tried.failures > 0) tried.standing = "ruledOut";
    }
  }

  #standing(candidate: Candidate, outcome: Outcome): Candidate["standing"] {
    if (outcome.final || (outcome.verdict !== "transient" && outcome.verdict !== "throttled")) return "ruledOut";
    if (outcome.unknownAddress && candidate.failures >= TRIES_AT_UNKNOWN_ADDRESS) return "ruledOut";
    // Switching loses the prompt cache and changes the model, so a healthy target gets one quick retry.
    const looksHealthy = outcome.reason !== "timeout" && candidate.target.gate.breaker.runLength < 2;
    const untried = this.#candidates.filter((other) => other.failures === 0 && other.standing !== "ruledOut");
    const attemptToSpare = this.#retry.maxAttempts - this.#attemptsUsed > untried.length;
    return candidate.failures === 1 && looksHealthy && attemptToSpare ? candidate.standing : "passed";
  }
}

function retryCost(outcome: Outcome): number {
  // A rate limit is met by pacing, and an address that nobody answers has no load to protect.
  if (outcome.verdict === "throttled" || outcome.unknownAddress) return 0;
  return outcome.billed ? BILLED_RETRY_COST : RETRY_COST;
}
