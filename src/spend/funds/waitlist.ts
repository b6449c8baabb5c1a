import { isQueued, Queue, type Queued } from "../../core/gate/queue.js";
import { nextArrival } from "../../core/gate/turn-order.js";
import { Alarm, type AlarmOwner } from "../../util/alarm.js";
import type { Clock } from "../../util/clock.js";

/** Other processes free money without telling us. */
const POLL_MS = 100;
/** How many smaller calls may pass one that waits. */
const MOST_PASSES = 32;

/** One call's place among those that wait for money. It keeps its seniority from one wait to the next. */
export class Claim implements Queued {
  readonly arrival = nextArrival();
  readonly priority: number;
  heapIndex = -1;
  /** The account that it waits, or last waited, for. */
  account: string | undefined;
  /** The least that it can go ahead with. */
  nanos = 0;
  /** How many have passed it. */
  passes = 0;
  /** Ends the present wait. */
  wake: (() => void) | undefined;

  constructor(priority: number) {
    this.priority = priority;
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

  /** Whether a newcomer may ask at once. Small calls must not starve a large one, nor all wait behind it. */
  letsPass(claim: Claim, account: string): boolean {
    const first = this.#lines.get(account)?.first;
    return !first || (claim.nanos < first.nanos && first.passes++ < MOST_PASSES);
  }

  /** The first in line does not fit in what is `free`, so the next that does may try. */
  offer(account: string, free: number): void {
    const line = this.#lines.get(account);
    if (!line?.first || free === 0 || line.first.passes >= MOST_PASSES) return;
    const claim = line.toArray().find(({ nanos }) => nanos <= free);
    if (!claim) return;
    line.first.passes++;
    this.leave(claim);
    claim.wake?.();
  }

  waitingFor(account: string): number {
    return this.#lines.get(account)?.size ?? 0;
  }

  /** Resolves when the claim should ask again. */
  join(claim: Claim, account: string): Promise<void> {
    this.leave(claim);
    const line = this.#lines.get(account) ?? new Queue();
    this.#lines.set(account, line);
    claim.account = account;
    line.add(claim);
    this.#pollSoon();
    return new Promise((resolve) => {
      claim.wake = resolve;
    });
  }

  leave(claim: Claim): void {
    const line = isQueued(claim) ? this.#lines.get(claim.account as string) : undefined;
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
    claim.wake?.();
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
