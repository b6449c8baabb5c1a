import { withFields } from "../../util/json.js";
import type { Candidate } from "./candidate.js";
import { backoffEnd } from "./select-target.js";

/** A stretch of a call in which no attempt was running. */
export interface WaitSummary {
  /**
   * - `backoff`: our own delay after a failure.
   * - `retry_after`: the target asked this call to wait.
   * - `paused`: the target asked everyone to wait.
   * - `circuit_open`: its breaker was open.
   * - `rate_limit`: a limit that is set or learned had no room.
   * - `queue`: the target was busy, or was taking few retries.
   * - `budget`: other calls had reserved the money.
   */
  readonly cause: "backoff" | "retry_after" | "paused" | "circuit_open" | "rate_limit" | "queue" | "budget";
  /** The best of those that it waited for. */
  readonly target: string;
  /** From the start of the call. */
  readonly offsetMs: number;
  readonly durationMs: number;
}

/** A call that changes its reason more often than this has the rest added to its last wait. */
const MOST_WAITS = 100;

export function causeOfWait(candidate: Candidate, now: number): WaitSummary["cause"] {
  const { target, advice } = candidate;
  const { gate } = target;
  if (gate.paused.until > now) return "paused";
  if (gate.breaker.state !== "closed") return "circuit_open";
  const backoff = backoffEnd(candidate, now);
  if (backoff !== undefined) return backoff === advice?.until ? "retry_after" : "backoff";
  return (gate.pacer?.admitsAt(target, now) ?? now) > now ? "rate_limit" : "queue";
}

/** One call's waits. Those that follow each other for one cause are one. */
export class WaitLog {
  readonly waits: WaitSummary[] = [];
  readonly #startedAt: number;
  #open: Omit<WaitSummary, "durationMs"> | undefined;
  /** How many attempts had been made before the latest wait. */
  #attempts = -1;

  constructor(startedAt: number) {
    this.#startedAt = startedAt;
  }

  begin(cause: WaitSummary["cause"], target: string, attempts: number, now: number): void {
    this.end(now);
    const last = this.waits.at(-1);
    const isSame = attempts === this.#attempts && last?.cause === cause && last.target === target;
    this.#attempts = attempts;
    this.#open =
      isSame || this.waits.length >= MOST_WAITS ? this.waits.pop() : { cause, target, offsetMs: now - this.#startedAt };
  }

  end(now: number): void {
    const open = this.#open;
    if (open) this.waits.push(withFields(open, { durationMs: now - this.#startedAt - open.offsetMs }));
    this.#open = undefined;
  }
}
