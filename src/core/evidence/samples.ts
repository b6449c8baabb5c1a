/** So many of the latest count, which makes forgetting as quick as learning. */
const KEPT = 64;

/** The latest measurements of one thing. */
export class Samples {
  readonly #values: number[] = [];
  #added = 0;
  #sorted: readonly number[] = [];
  #sortedAt = 0;

  get count(): number {
    return this.#values.length;
  }

  add(value: number): void {
    this.#values[this.#added++ % KEPT] = value;
  }

  /** The least value that this share of all are at or under. `Infinity` while there are none. */
  at(share: number): number {
    // Sorting costs more than the rest of a healthy call, so it waits until an eighth are new.
    if (this.#added - this.#sortedAt > this.#sorted.length / 8) {
      this.#sorted = this.#values.toSorted((a, b) => a - b);
      this.#sortedAt = this.#added;
    }
    return this.#sorted[Math.ceil(share * this.#sorted.length) - 1] ?? Infinity;
  }
}
