/** Before any limit is known, this share of attempts may be refused without suggesting one. */
const STRAY_SHARE = 1 / 3;
/** How many refusals beyond the tolerated share are too many for chance. */
const EXCESS = 5;
/** Attempts sent within about this long are one wave, whose refusals come together. */
const WAVE_MS = 40;
const SHEDDING_MS = 300_000;
/** Shedding is over once the attempts that would have allowed this many refusals have met none. */
const MISSED_REFUSALS = 15;

/** Tells the refusals that suggest a limit from stray ones, and from the random 429s with which some providers shed load. */
export class RefusalFilter {
  #excess = 0;
  #wave = 0;
  #lastSentAt = -Infinity;
  #sentSinceRefusal = 0;
  #shedShare = 0;
  #shedsUntil = -Infinity;

  /** About this share of attempts is refused at any rate. */
  expectShedding(share: number, now: number): void {
    this.#shedShare = Math.min(0.8, share + Math.sqrt(share) / 3);
    this.#shedsUntil = now + SHEDDING_MS;
    this.#excess = 0;
  }

  sent(isLimitKnown: boolean, now: number): void {
    if (++this.#sentSinceRefusal * this.#shedShare > MISSED_REFUSALS) this.#shedsUntil = -Infinity;
    const tolerated = this.#tolerated(isLimitKnown, now);
    this.#wave *= Math.exp((this.#lastSentAt - now) / WAVE_MS);
    this.#excess = Math.max(-tolerated * this.#wave++, this.#excess - tolerated);
    this.#lastSentAt = now;
  }

  /** Returns whether to believe in a limit. `weight` is how many refusals this one is worth. */
  refused(weight: number, isLimitKnown: boolean, now: number): boolean {
    this.#sentSinceRefusal = 0;
    const tolerated = this.#tolerated(isLimitKnown, now);
    this.#excess = Math.min(this.#excess + Math.max(weight, tolerated), EXCESS);
    return tolerated === 0 || this.#excess === EXCESS;
  }

  #tolerated(isLimitKnown: boolean, now: number): number {
    return Math.max(isLimitKnown ? 0 : STRAY_SHARE, now < this.#shedsUntil ? this.#shedShare : 0);
  }
}
