export interface Abortable {
  abort(reason: unknown): void;
}

const followersOf = new WeakMap<AbortSignal, Followers>();

/** All the calls that follow one signal. They share a listener, because adding many to one signal is quadratic. */
export class Followers {
  readonly signal: AbortSignal;
  readonly #followers = new Set<Abortable>();

  static of(signal: AbortSignal): Followers {
    return followersOf.get(signal) ?? new Followers(signal);
  }

  private constructor(signal: AbortSignal) {
    this.signal = signal;
    followersOf.set(signal, this);
  }

  add(follower: Abortable): void {
    if (this.#followers.size === 0) this.signal.addEventListener("abort", this);
    this.#followers.add(follower);
  }

  remove(follower: Abortable): void {
    this.#followers.delete(follower);
    if (this.#followers.size === 0) this.signal.removeEventListener("abort", this);
  }

  /** Newest first, so that those who wait have left before a slot comes free. */
  handleEvent(): void {
    for (const follower of [...this.#followers].reverse()) follower.abort(this.signal.reason);
  }
}
