/** Two, since a limit that has really dropped would explain one. */
const CONTRADICTIONS = 2;
/** Requests differ in size, so the rate that a limit on tokens serves varies a little. */
const MARGIN = 0.9;

/**
 * A series of cuts with no recovery between them. A real limit does not refuse a rate below one that it has just
 * served, so when that keeps happening the refusals are not about our rate.
 */
export class Descent {
  /** The best rate that was served on the way down. */
  peak: number;
  #lastRefused: number;
  #served: number;
  #contradictions = 0;
  #sent = 0;
  #refused = 0;

  constructor(rate: number, served: number) {
    this.#lastRefused = rate;
    this.peak = this.#served = served;
  }

  get isFutile(): boolean {
    return this.#contradictions >= CONTRADICTIONS;
  }

  get refusedShare(): number {
    return this.#refused / this.#sent;
  }

  /** Adds a run that was refused at `rate`, having been `served` at another. Returns false if the descent is over. */
  extend(rate: number, served: number, { sent, refused }: { sent: number; refused: number }): boolean {
    if (rate >= this.#lastRefused) return false;
    this.#lastRefused = rate;
    this.peak = Math.max(this.peak, served);
    if (rate < MARGIN * this.#served) {
      this.#contradictions++;
      this.#served = served;
    } else this.#served = Math.max(this.#served, served);
    if (this.#contradictions > 0) {
      this.#sent += sent;
      this.#refused += refused;
    }
    return true;
  }
}
