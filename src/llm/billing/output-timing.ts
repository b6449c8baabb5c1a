/** A pause this long in a stream may be reasoning that we are not shown. */
const PAUSE_MS = 1000;

/** How long a model has been at work on an attempt, as far as that can be seen. */
export interface Activity {
  /** The response has begun. */
  readonly hasHead: boolean;
  /** Since the request was sent, or for a stream since its headers came. */
  readonly elapsedMs: number;
  /** The part of that in which no output came. */
  readonly quietMs: number;
  /** A guess at the tokens that did come. */
  readonly seen: number;
}

/** Notes when one attempt's output comes. */
export class OutputTiming {
  readonly #sentAt: number;
  #headAt: number | undefined;
  #outputAt: number | undefined;
  #quietMs = 0;
  #seen = 0;

  constructor(sentAt: number) {
    this.#sentAt = sentAt;
  }

  opened(now: number): void {
    this.#headAt = now;
  }

  saw(tokens: number, now: number): void {
    if (tokens <= this.#seen) return;
    this.#quietMs += this.#pauseUntil(now);
    this.#outputAt = now;
    this.#seen = tokens;
  }

  activity(isStream: boolean, now: number): Activity {
    const elapsedMs = now - (isStream ? (this.#headAt ?? now) : this.#sentAt);
    const quietMs = isStream ? this.#quietMs + this.#pauseUntil(now) : elapsedMs;
    return { hasHead: this.#headAt !== undefined, elapsedMs, quietMs, seen: this.#seen };
  }

  #pauseUntil(now: number): number {
    const ms = now - (this.#outputAt ?? this.#headAt ?? now);
    return ms >= PAUSE_MS || this.#outputAt === undefined ? ms : 0;
  }
}
