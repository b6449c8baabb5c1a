import type { Trial } from "./breaker.js";

const FIRST_WINDOW = 32;
const YOUNG_MS = 250;

/**
 * Releases a backlog in growing waves. Only so many attempts may be young enough to be refused yet, and each that is
 * answered or outlives that age allows one more, so slow answers do not hold the rest back.
 */
export class SlowStart {
  #window = FIRST_WINDOW;
  /** Oldest first. */
  readonly #young = new Set<Trial>();

  admitsAt(now: number): number {
    for (const trial of this.#young) {
      const maturesAt = trial.startedAt + YOUNG_MS;
      if (maturesAt > now) return this.#young.size < this.#window ? -Infinity : maturesAt;
      this.accepted(trial);
    }
    return -Infinity;
  }

  started(trial: Trial): void {
    this.#young.add(trial);
  }

  accepted(trial: Trial): void {
    if (this.#young.delete(trial)) this.#window++;
  }

  ended(trial: Trial): void {
    this.#young.delete(trial);
  }
}
