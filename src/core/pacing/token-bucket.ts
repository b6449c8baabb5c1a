/** A token bucket that may go into debt. */
export class TokenBucket {
  perMs: number;
  /** The most that it saves up. It saves more for a request that is larger still. */
  capacity: number;
  #level = 0;
  #at = -Infinity;

  constructor(perMs: number, capacity: number) {
    this.perMs = perMs;
    this.capacity = capacity;
  }

  affordsAt(amount: number): number {
    return amount === 0 ? -Infinity : this.#at + (amount - this.#level) / this.perMs;
  }

  /** When `amount` has passed through, if all of it were waiting now. */
  passesAt(amount: number, first: number, now: number): number {
    return now + (amount - this.levelAt(now, first)) / this.perMs;
  }

  levelAt(now: number, wanted = 0): number {
    return Math.min(this.#level + (now - this.#at) * this.perMs, Math.max(this.capacity, wanted));
  }

  /** A negative amount gives back. */
  take(amount: number, now: number): void {
    this.set(this.levelAt(now, amount) - amount, now);
  }

  set(level: number, now: number): void {
    this.#level = level;
    this.#at = now;
  }
}
