import { hintOf, LONGEST_TRUSTED_WAIT_MS } from "../gate/pause.js";
import { nextArrival } from "../gate/turn-order.js";
import type { Candidate } from "../loop/candidate.js";
import type { Failure } from "../loop/outcome.js";
import type { Slot } from "../loop/slot.js";
import { REASONS } from "../reasons.js";
import type { RetrySettings } from "../settings.js";
import type { Target } from "../target.js";
import { backoffMs } from "./backoff.js";
import { BILLED_RETRY_COST, RETRY_COST } from "./retry-bucket.js";

/** The retries that an SDK makes by itself. A call is never denied these for the sake of others. */
export const SDK_RETRIES = 2;
const RECENT_MS = 1000;

/** One call's failures so far: decides whether it goes on, and how each target now stands with it. */
export class RetryState {
  readonly #retry: RetrySettings;
  readonly #candidates: readonly Candidate[];
  #attemptsUsed = 0;
  #billed = 0;
  #isFinal = false;
  /** A target has found the request at fault. */
  isRefused = false;
  /** The previous failure, or else the start of the call. */
  #since: number;

  constructor(retry: RetrySettings, candidates: readonly Candidate[], startedAt: number) {
    this.#retry = retry;
    this.#candidates = candidates;
    this.#since = startedAt;
  }

  get allowsAnother(): boolean {
    return !this.#isFinal && !this.isRefused && this.#attemptsUsed < this.#retry.maxAttempts;
  }

  /** Counts a failed attempt. `roomMs` is the longest wait that the call can sit out, and `random` is for jitter. */
  add(
    { candidate, permit, isHedge, symptom }: Slot<Target>,
    failure: Failure,
    roomMs: number,
    now: number,
    random: number,
  ): void {
    this.#isFinal ||= failure.final === "call";
    this.isRefused ||= failure.verdict === "caller" && !isHedge;
    if (failure.amended) return;
    const { gate } = candidate.target;
    const othersGetThrough =
      gate.answeredAt > this.#since || (failure.verdict === "throttled" && gate.gotThroughAt(now) >= this.#since);
    this.#since = now;
    if (failure.verdict !== "throttled" || !othersGetThrough) this.#attemptsUsed++;
    if (failure.billed && !symptom) this.#billed++;

    candidate.failures++;
    candidate.lastFailure = failure.reason;
    if (REASONS[failure.reason].isRejection) {
      this.#addRejection(candidate);
      return;
    }
    candidate.failingSince ??= permit.startedAt;
    const isAnswering = othersGetThrough || gate.answeredAt > now - RECENT_MS;
    candidate.notBefore = now + backoffMs(this.#retry, candidate.failures, isAnswering, random);
    this.#takeHint(candidate, failure, isAnswering, roomMs, now);
    candidate.retryCost = this.#attemptsUsed > SDK_RETRIES ? retryCost(failure) : 0;
    candidate.standing = this.#standing(candidate, failure);
    // Calls take turns at probing an open target, and one that keeps failing must not use up a rate limit.
    if (gate.breaker.state !== "closed" || candidate.retryCost > 0)
      [candidate.arrival, candidate.round] = [nextArrival(), undefined];
    if (this.#billed >= this.#retry.maxBilled) {
      for (const tried of this.#candidates) if (tried.failures > 0) tried.standing = "ruledOut";
    }
  }

  /** The target is up, so its one more try needs no delay. The last that may be paid for goes to one that has had none. */
  #addRejection(candidate: Candidate): void {
    const { maxAttempts, maxBilled, maxRejected } = this.#retry;
    candidate.rejections++;
    const rejections = this.#candidates.reduce((sum, other) => sum + other.rejections, 0);
    const left = Math.min(maxRejected - rejections, maxBilled - this.#billed, maxAttempts - this.#attemptsUsed);
    this.#isFinal ||= left <= 0;
    if (candidate.rejections > 1) candidate.standing = "ruledOut";
    else if (left === 1 && this.#untried.length > 0) candidate.standing = "passed";
  }

  get #untried(): Candidate[] {
    return this.#candidates.filter((other) => other.failures === 0 && other.standing !== "ruledOut");
  }

  #takeHint(candidate: Candidate, failure: Failure, isAnswering: boolean, roomMs: number, now: number): void {
    const { retryAfterMs = 0 } = failure;
    const { answeredAt, running } = candidate.target.gate;
    const fits = retryAfterMs <= roomMs;
    candidate.advice = undefined;
    if (!fits && retryAfterMs > LONGEST_TRUSTED_WAIT_MS) {
      // To believe it is to fail the call, so at a target that has been serving it is tested first.
      const hasServed = answeredAt > -Infinity || running > 0;
      if (isAnswering || (hasServed && candidate.failures <= SDK_RETRIES)) return;
    }
    // The later attempts are spaced as the target asks, so that they outlast what an SDK's would.
    const isAmongLast = this.#attemptsUsed >= this.#retry.maxAttempts / 2;
    if (hintOf(failure) === "binds" || (isAmongLast && fits))
      candidate.notBefore = Math.max(candidate.notBefore ?? now, now + retryAfterMs);
    else if (retryAfterMs > 0) candidate.advice = { givenAt: now, until: now + retryAfterMs };
  }

  #standing(candidate: Candidate, failure: Failure): Candidate["standing"] {
    if (failure.final || (failure.verdict !== "transient" && failure.verdict !== "throttled")) return "ruledOut";
    if (failure.unknownAddress && candidate.failures > SDK_RETRIES) return "ruledOut";
    // Switching loses the prompt cache and changes the model, so a healthy target gets one quick retry.
    const looksHealthy = failure.reason !== "timeout" && candidate.target.gate.breaker.runLength < 2;
    const attemptToSpare = this.#retry.maxAttempts - this.#attemptsUsed > this.#untried.length;
    return candidate.failures === 1 && looksHealthy && attemptToSpare ? candidate.standing : "passed";
  }
}

function retryCost(failure: Failure): number {
  // A rate limit is met by pacing, and an address that nobody answers has no load to protect.
  if (failure.verdict === "throttled" || failure.unknownAddress) return 0;
  return failure.billed ? BILLED_RETRY_COST : RETRY_COST;
}
