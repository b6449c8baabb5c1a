const SHARE = 0.03;
/** The first three are an advance, and no more are ever saved up. */
const MOST_SAVED = 3;
const SIZE_LEARNING_RATE = 0.05;

/** Keeps the experiments on one target within their share of its calls, and of what those cost. */
export class ExperimentBudget {
  /** Experiments whose rival is still running. */
  pending = 0;
  #credit = MOST_SAVED;
  #meanSize: number | undefined;

  get allowsOne(): boolean {
    return this.#credit >= 1;
  }

  get isFull(): boolean {
    return this.#credit === MOST_SAVED;
  }

  /** `size` is a call's, in any unit that its cost follows. */
  earn(size: number): void {
    this.#meanSize = (this.#meanSize ?? size) * (1 - SIZE_LEARNING_RATE) + size * SIZE_LEARNING_RATE;
    this.adjust(SHARE);
  }

  /** Returns what it cost: one call, or as many as its size is worth. */
  take(size: number): number {
    const cost = Math.max(1, Math.round(size / (this.#meanSize || Infinity)));
    this.adjust(-cost);
    return cost;
  }

  adjust(calls: number): void {
    this.#credit = Math.min(this.#credit + calls, MOST_SAVED);
  }

  refill(): void {
    this.#credit = MOST_SAVED;
  }
}
