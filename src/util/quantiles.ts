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

  /** `null` while there are no values. */
  at(share: number): number | null {
    return this.count > 0 ? this.#sketch.getValueAtQuantile(share) : null;
  }
}
