const FIRST_WINDOW = 32;
const YOUNG_MS = 250;
/** The wave that empties a provider's bucket is refused, so waves double only until they grow by this much. */
const MOST_GROWTH = 128;

/**
 * Releases a burst in growing waves. Only so many attempts may be young enough to be refused yet, and each that is
 * answered or outlives that age allows one more, so slow answers do not hold the rest back.
 */
export class SlowStart<Attempt> {
  #window = FIRST_WINDOW;
  /** An attempt does not age while it is still connecting. */
  readonly #unsent = new Set<Attempt>();
  /** When each comes of age, soonest first. */
  readonly #young = new Map<Attempt, number>();
  #peak = 0;
  #lastMaturesAt = 0;

  admitsAt(now: number): number {
    if (this.#size < this.#window) return -Infinity;
    for (const [attempt, maturesAt] of this.#young) {
      if (maturesAt > now) return this.#size < this.#window ? -Infinity : maturesAt;
      this.accepted(attempt);
    }
    return this.#size < this.#window ? -Infinity : Infinity;
  }

  started(attempt: Attempt): void {
    this.#unsent.add(attempt);
    this.#peak = Math.max(this.#peak, this.#size);
  }

  sent(attempt: Attempt, now: number): void {
    if (!this.#unsent.delete(attempt)) return;
    // Those sent together come of age one by one, so that a limit is met by a few attempts and not by a whole wave.
    const previous = this.#young.size > 0 ? this.#lastMaturesAt + YOUNG_MS / (2 * this.#window) : -Infinity;
    this.#lastMaturesAt = Math.max(now + YOUNG_MS, Math.min(previous, now + 2 * YOUNG_MS));
    this.#young.set(attempt, this.#lastMaturesAt);
  }

  accepted(attempt: Attempt): void {
    // A trickle of calls, however long, proves nothing about a burst.
    if (this.ended(attempt) && this.#window < 2 * this.#peak) this.#window += Math.min(1, MOST_GROWTH / this.#window);
  }

  refused(attempt: Attempt): void {
    // One that came of age first was taken for accepted, so the room that it made is taken back, and its own too.
    if (!this.ended(attempt)) this.#window = Math.max(FIRST_WINDOW, this.#window - 2);
  }

  ended(attempt: Attempt): boolean {
    return this.#young.delete(attempt) || this.#unsent.delete(attempt);
  }

  get #size(): number {
    return this.#unsent.size + this.#young.size;
  }
}
