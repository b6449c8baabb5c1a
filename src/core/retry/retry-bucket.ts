const CAPACITY = 100;
const EARNED_BY_SUCCESS = 2;
const MS_PER_TOKEN = 1000;

export const RETRY_COST = 1;
export const BILLED_RETRY_COST = 3;

/** Successes fund retries, so that retries cannot multiply the load on a target that is failing. */
export class RetryBucket {
  /** The whole state: tokens trickle in with time, and the bucket is full from this moment on. */
  #fullAt = -Infinity;

  affordsAt(cost: number): number {
    return cost === 0 ? -Infinity : this.#fullAt - (CAPACITY - cost) * MS_PER_TOKEN;
  }

  spend(cost: number, now: number): void {
    this.#fullAt = Math.max(this.#fullAt, now) + cost * MS_PER_TOKEN;
  }

  earn(): void {
    this.#fullAt -= EARNED_BY_SUCCESS * MS_PER_TOKEN;
  }
}
