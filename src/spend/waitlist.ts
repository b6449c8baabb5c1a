import { Queue, type Queued } from "../core/gate/queue.js";
import { Alarm, type AlarmOwner } from "../util/alarm.js";
import type { Clock } from "../util/clock.js";

/** Other processes free money without telling us. */
const POLL_MS = 100;

let arrivals = 0;

/** One call's place among those that wait for money. It keeps its seniority from one wait to the next. */
export class Claim implements Queued<Claim> {
  readonly arrival = arrivals++;
  readonly priority: number;
  readonly retry: () => void;
  isQueued = false;
  ahead: Claim | undefined;
  behind: Claim | undefined;
  /** The account that it waits, or last waited, for. */
  account: string | undefined;

  constructor(priority: number, retry: () => void) {
    this.priority = priority;
    this.retry = retry;
  }
}

/** Calls that would fit their budget but for others' reservations, in one line for each account. */
export class Waitlist implements AlarmOwner {
  readonly clock: Clock;
  readonly #lines = new Map<string, Queue<Claim>>();
  readonly #alarm = new Alarm(this);
  #dueAt = Infinity;

  constructor(clock: Clock) {
    this.clock = clock;
  }

  /** Whether others wait for this account, and so should go first. */
  isContested(account: string): boolean {
    return this.#lines.has(account);
  }

  join(claim: Claim, account: string): void {
    this.leave(claim);
    const line = this.#lines.get(account) ?? new Queue();
    this.#lines.set(account, line);
    claim.account = account;
    line.add(claim);
    this.#pollSoon();
  }

  leave(claim: Claim): void {
    const line = claim.isQueued ? this.#lines.get(claim.account as string) : undefined;
    line?.remove(claim);
    if (line?.size === 0) this.#lines.delete(claim.account as string);
    if (this.#lines.size > 0) return;
    this.#dueAt = Infinity;
    this.#alarm.clear();
  }

  /** Lets the first in a line try again. If that one gets an answer other than to wait, it does the same for the next. */
  advance(account: string): void {
    const claim = this.#lines.get(account)?.first;
    if (!claim) return;
    this.leave(claim);
    // Not from inside the attempt whose end or start has made the room.
    queueMicrotask(claim.retry);
  }

  onAlarm(): void {
    this.#dueAt = Infinity;
    for (const account of [...this.#lines.keys()]) this.advance(account);
    if (this.#lines.size > 0) this.#pollSoon();
  }

  #pollSoon(): void {
    const now = this.clock.now();
    this.#dueAt = Math.min(this.#dueAt, now + POLL_MS);
    this.#alarm.set(this.#dueAt, now);
  }
}
