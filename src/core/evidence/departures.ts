/** So many attempts in a row are a surge, and so are all that are kept if they are this dense. */
const RUN = 3;
const KEPT = 8;
const DENSE = 0.4;

/**
 * The latest attempts to depart from a target's history in one way. Attempts are numbered as they start, so the gaps
 * between these are the attempts that did not.
 */
export class Departures {
  #numbers: number[] = [];
  #latestOrdinary = 0;
  #latestProven = 0;

  /** The latest are a run that chance does not explain: all that are kept, or a few where there had been none. */
  get isUnbroken(): boolean {
    const run = this.#run;
    const [before = -Infinity, last = 0] = [this.#numbers.at(-run - 1), this.#numbers.at(-1)];
    return run === KEPT || (run > RUN && last - before > KEPT / DENSE);
  }

  /** How many of the latest came one after another. */
  get #run(): number {
    const numbers = this.#numbers;
    return numbers.filter((number, index) => number + numbers.length - 1 - index === numbers.at(-1)).length;
  }

  /** They are too many to be a tail. */
  get isSurge(): boolean {
    return this.#surgeFrom !== undefined;
  }

  /** No run of ordinary attempts has come since. */
  get isRecent(): boolean {
    return this.#latestOrdinary < (this.#numbers.at(-1) ?? -Infinity) + RUN;
  }

  /** They are a surge, and a rival has shown that one of them was the target's doing. */
  get showIllness(): boolean {
    return this.#latestProven >= (this.#surgeFrom ?? Infinity);
  }

  add(number: number): void {
    this.#numbers = [...this.#numbers, number].sort((a, b) => a - b).slice(-KEPT);
  }

  ordinary(number: number): void {
    this.#latestOrdinary = Math.max(this.#latestOrdinary, number);
  }

  /** A proof that took long speaks for the surge that has gone on meanwhile. */
  proven(number: number): void {
    this.#latestProven = Math.max(this.#latestProven, number, this.#surgeFrom ?? 0);
  }

  clear(): void {
    this.#numbers = [];
  }

  get #surgeFrom(): number | undefined {
    const [first = 0, last = 0] = [this.#numbers[0], this.#numbers.at(-1)];
    if (this.#numbers.length === KEPT && KEPT / (last - first + 1) >= DENSE) return first;
    return this.#run >= RUN ? last - this.#run + 1 : undefined;
  }
}
