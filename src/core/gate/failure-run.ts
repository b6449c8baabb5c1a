const REMEMBERED = 4096;

/**
 * Measures runs of failures in the order that attempts started. Refusals come back in milliseconds and answers in
 * seconds, so in order of arrival any brownout would look total. An attempt still in flight breaks a run.
 */
export class FailureRun {
  #started = 0;
  /** Attempts up to here no longer count: a later one has succeeded. */
  #forgivenThrough = 0;
  /** Ended attempts by their place: 1 for a failure, 0 for one that said nothing about health. */
  readonly #ended = new Map<number, 0 | 1>();

  /** Gives a new attempt its place in the order. */
  start(): number {
    return ++this.#started;
  }

  succeeded(place: number): void {
    if (place > this.#forgivenThrough) this.#forgivenThrough = place;
    if (this.#ended.size === 0) return;
    // They ended roughly in order, and a later success gets any that this leaves.
    for (const ended of this.#ended.keys()) {
      if (ended > this.#forgivenThrough) return;
      this.#ended.delete(ended);
    }
  }

  dismissed(place: number): void {
    this.#record(place, 0);
  }

  /** Returns the length of the run that this failure is part of. */
  failed(place: number): number {
    if (!this.#record(place, 1)) return 0;
    return 1 + this.#count(place, -1) + this.#count(place, 1);
  }

  /** Nothing that has started so far will count. */
  reset(): void {
    this.#forgivenThrough = this.#started;
    this.#ended.clear();
  }

  #record(place: number, weight: 0 | 1): boolean {
    if (place <= this.#forgivenThrough) return false;
    this.#ended.set(place, weight);
    if (this.#ended.size > 2 * REMEMBERED) {
      for (const old of [...this.#ended.keys()].slice(0, REMEMBERED)) this.#ended.delete(old);
    }
    return true;
  }

  #count(from: number, step: 1 | -1): number {
    let failures = 0;
    for (let place = from + step; place > this.#forgivenThrough; place += step) {
      const weight = this.#ended.get(place);
      if (weight === undefined) break;
      failures += weight;
    }
    return failures;
  }
}
