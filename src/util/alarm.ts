import type { Clock, Sleeper } from "./clock.js";

export interface AlarmOwner {
  readonly clock: Clock;
  onAlarm(now: number): void;
}

/** A movable timer that never rings early. Set to `Infinity`, it is off and holds nothing. */
export class Alarm implements Sleeper {
  readonly #owner: AlarmOwner;
  #at = Infinity;
  #handle: unknown;

  constructor(owner: AlarmOwner) {
    this.#owner = owner;
  }

  set(at: number, now: number): void {
    if (at === this.#at) return;
    this.clear();
    this.#at = at;
    if (at !== Infinity) this.#handle = this.#owner.clock.after(Math.max(0, at - now), this);
  }

  clear(): void {
    if (this.#at === Infinity) return;
    this.#at = Infinity;
    this.#owner.clock.cancel(this.#handle);
  }

  wake(): void {
    const now = this.#owner.clock.now();
    const at = this.#at;
    this.#at = Infinity;
    if (now < at) this.set(at, now);
    else this.#owner.onAlarm(now);
  }
}
