import { Bag, type BagItem } from "./bag.js";

export interface Abortable extends BagItem {
  abort(reason: unknown): void;
}

const followersOf = new WeakMap<AbortSignal, Followers>();

/** All the calls that follow one signal. They share a listener, because adding many to one signal is quadratic. */
export class Followers extends Bag<Abortable> {
  readonly signal: AbortSignal;

  static of(signal: AbortSignal): Followers {
    return followersOf.get(signal) ?? new Followers(signal);
  }

  private constructor(signal: AbortSignal) {
    super();
    this.signal = signal;
    followersOf.set(signal, this);
  }

  override add(follower: Abortable): void {
    if (this.items.length === 0) this.signal.addEventListener("abort", this);
    super.add(follower);
  }

  override remove(follower: Abortable): void {
    super.remove(follower);
    if (this.items.length === 0) this.signal.removeEventListener("abort", this);
  }

  handleEvent(): void {
    for (const follower of this.items.toReversed()) follower.abort(this.signal.reason);
  }
}
