import type { Attempt } from "./attempt.js";
import { backoffMs } from "./backoff.js";
import type { Outcome } from "./outcome.js";
import { BILLED_RETRY_COST, RETRY_COST } from "./retry-bucket.js";
import type { RetrySettings } from "./settings.js";
import type { Ticket } from "./ticket.js";

const TRIES_AT_UNKNOWN_ADDRESS = 3;
const RECENT_MS = 1000;

/** One call's account of its failures: decides whether it goes on, and how each target now stands with it. */
export class RetryLedger {
  readonly #retry: RetrySettings;
  readonly #tickets: readonly Ticket[];
  #attemptsUsed = 0;
  #billed = 0;
  #closed = false;
  /** The previous failure, or else the start of the call. */
  #since: number;

  constructor(retry: RetrySettings, tickets: readonly Ticket[], startedAt: number) {
    this.#retry = retry;
    this.#tickets = tickets;
    this.#since = startedAt;
  }

  get allowsAnother(): boolean {
    return !this.#closed && this.#attemptsUsed < this.#retry.maxAttempts;
  }

  /** Books a failed attempt. */
  book({ ticket, isHedge }: Attempt, outcome: Outcome, now: number, random: number): void {
    this.#closed ||= outcome.final === "call" || (outcome.verdict === "caller" && !isHedge);
    if (outcome.amended) return;
    const { answeredAt } = ticket.target.gate;
    const othersGetThrough = answeredAt > this.#since;
    this.#since = now;
    if (outcome.verdict !== "throttled" || !othersGetThrough) this.#attemptsUsed++;
    if (outcome.billed) this.#billed++;

    ticket.failures++;
    const isAnswering = othersGetThrough || answeredAt > now - RECENT_MS;
    const delayMs = backoffMs(this.#retry, ticket.failures, isAnswering, random);
    ticket.notBefore = now + Math.max(delayMs, outcome.retryAfterMs ?? 0);
    ticket.retryCost = retryCost(outcome);
    ticket.standing = this.#standing(ticket, outcome);
    if (this.#billed >= this.#retry.maxBilled) {
      for (const tried of this.#tickets) if (tried.failures > 0) tried.standing = "ruledOut";
    }
  }

  #standing(ticket: Ticket, outcome: Outcome): Ticket["standing"] {
    if (outcome.final || (outcome.verdict !== "transient" && outcome.verdict !== "throttled")) return "ruledOut";
    if (outcome.unknownAddress && ticket.failures >= TRIES_AT_UNKNOWN_ADDRESS) return "ruledOut";
    // Switching loses the prompt cache and changes the model, so a healthy target gets one quick retry.
    const looksHealthy = outcome.reason !== "timeout" && ticket.target.gate.breaker.runLength < 2;
    const untried = this.#tickets.filter((other) => other.failures === 0 && other.standing !== "ruledOut");
    const attemptToSpare = this.#retry.maxAttempts - this.#attemptsUsed > untried.length;
    return ticket.failures === 1 && looksHealthy && attemptToSpare ? ticket.standing : "passed";
  }
}

function retryCost(outcome: Outcome): number {
  // A rate limit is met by pacing, and an address that nobody answers has no load to protect.
  if (outcome.verdict === "throttled" || outcome.unknownAddress) return 0;
  return outcome.billed ? BILLED_RETRY_COST : RETRY_COST;
}
