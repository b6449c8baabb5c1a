/** A pause this long in a stream may be reasoning that we are not shown. */
const PAUSE_MS = 1000;

/** How long a model has been at work on an attempt, as far as that can be seen. */
export interface Activity {
  /** The response has begun. Some providers reason before they send their headers. */
  readonly hasHead: boolean;
  /** Since the request was sent. */
  readonly elapsedMs: number;
  /** The part of that in which no output came. */
  readonly quietMs: number;
  /** A guess at the tokens that did come. */
  readonly seen: number;
}

/** Notes when one attempt's output comes. */
export class OutputTiming {
  readonly #sentAt: number;
  #outputAt: number;
  #quietMs = 0;
  #seen = 0;

  constructor(sentAt: number) {
    this.#sentAt = sentAt;
    this.#outputAt = sentAt;
  }

  saw(tokens: number, now: number): void {
    if (tokens <= this.#seen) return;
    this.#quietMs += this.#pauseUntil(now);
    this.#outputAt = now;
    this.#seen = tokens;
  }

  activity(hasHead: boolean, now: number): Activity {
    return { hasHead, elapsedMs: now - this.#sentAt, quietMs: this.#quietMs + this.#pauseUntil(now), seen: this.#seen };
  }

  #pauseUntil(now: number): number {
    const ms = now - this.#outputAt;
    return ms >= PAUSE_MS ? ms : 0;
  }
}
