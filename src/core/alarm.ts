import { Bag, type BagItem } from "./bag.js";
import type { Clock, Sleeper } from "./clock.js";

export interface AlarmOwner {
  readonly clock: Clock;
  onAlarm(now: number): void;
}

/** One movable timer that never rings early. Set to `Infinity`, it is off and holds nothing. */
export class Alarm implements Sleeper, BagItem {
  bagIndex = 0;
  readonly #owner: AlarmOwner;
  #at = Infinity;
  #handle: unknown;

  constructor(owner: AlarmOwner) {
    this.#owner = owner;
  }

  /** With `amongMany`, it shares a timer with others that are due in the same millisecond, as a long queue's are. */
  set(at: number, now: number, amongMany = false): void {
    if (at === this.#at) return;
    this.clear();
    this.#at = at;
    if (at === Infinity) return;
    const { clock } = this.#owner;
    this.#handle = amongMany ? SharedTimer.join(this, clock, at, now) : clock.after(Math.max(0, at - now), this);
  }

  clear(): void {
    if (this.#at === Infinity) return;
    this.#at = Infinity;
    if (this.#handle instanceof SharedTimer) this.#handle.leave(this);
    else this.#owner.clock.cancel(this.#handle);
  }

  wake(): void {
    const now = this.#owner.clock.now();
    const at = this.#at;
    this.#at = Infinity;
    if (now < at) this.set(at, now, this.#handle instanceof SharedTimer);
    else this.#owner.onAlarm(now);
  }
}

class SharedTimer extends Bag<Alarm> implements Sleeper {
  static #latest: SharedTimer | undefined;

  readonly #clock: Clock;
  readonly #at: number;
  readonly #handle: unknown;

  static join(alarm: Alarm, clock: Clock, at: number, now: number): SharedTimer {
    let timer = SharedTimer.#latest;
    if (!timer || timer.#clock !== clock || at < timer.#at || at >= timer.#at + 1)
      timer = new SharedTimer(clock, at, now);
    timer.add(alarm);
    return timer;
  }

  private constructor(clock: Clock, at: number, now: number) {
    super();
    this.#clock = clock;
    this.#at = at;
    this.#handle = clock.after(Math.max(0, at - now), this);
    SharedTimer.#latest = this;
  }

  leave(alarm: Alarm): void {
    this.remove(alarm);
    if (this.items.length > 0) return;
    this.#close();
    this.#clock.cancel(this.#handle);
  }

  wake(): void {
    this.#close();
    // Any of them may clear another, which then no longer stands at its index.
    for (const alarm of [...this.items]) {
      if (this.items[alarm.bagIndex] !== alarm) continue;
      this.remove(alarm);
      alarm.wake();
    }
  }

  #close(): void {
    if (SharedTimer.#latest === this) SharedTimer.#latest = undefined;
  }
}
