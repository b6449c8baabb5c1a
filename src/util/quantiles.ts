import { DDSketch } from "@datadog/sketches-js";

/** A floor keeps the sketch's range, and so its size, bounded. */
const SMALLEST = 0.1;

/** Quantiles of positive values, within 1%, in memory that does not grow with their number. */
export class Quantiles {
  readonly #sketch = new DDSketch();

  get count(): number {
    return this.#sketch.count;
  }

  add(value: number): void {
    this.#sketch.accept(Math.max(value, SMALLEST));
  }

  merge(other: Quantiles): void {
    this.#sketch.merge(other.#sketch);
  }

  /** The least value that this share of all are at or under. `null` while there are none. */
  at(share: number): number | null {
    const { count } = this;
    if (count === 0) return null;
    // The sketch rounds ranks down, by which the 95th percentile of two values would be the lesser.
    return this.#sketch.getValueAtQuantile(Math.min(1, (Math.ceil(share * count) - 0.5) / Math.max(1, count - 1)));
  }
}
