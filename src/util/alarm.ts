import type { Clock, Sleeper } from "./clock.js";

export interface AlarmOwner {
  readonly clock: Clock;
  onAlarm(now: number): void;
}

/**
 * Has one movable alarm that never rings early. Set to `Infinity`, it is off and holds nothing. Extending this, rather
 * than owning an `Alarm`, saves an object where there may be very many.
 */
export abstract class Alarmed implements Sleeper {
  #at = Infinity;
  #handle: unknown;
  /** Its place in a `SharedTimer`. */
  #seat = 0;

  abstract readonly clock: Clock;
  protected abstract onAlarm(now: number): void;

  wake(): void {
    const now = this.clock.now();
    const at = this.#at;
    this.#at = Infinity;
    if (now < at) this.setAlarm(at, now, this.#handle instanceof SharedTimer);
    else this.onAlarm(now);
  }

  /** With `amongMany`, it shares a timer with others that are due in the same millisecond, as a long queue's are. */
  protected setAlarm(at: number, now: number, amongMany = false): void {
    if (at === this.#at) return;
    this.clearAlarm();
    this.#at = at;
    if (at === Infinity) return;
    if (amongMany) {
      const timer = SharedTimer.for(this.clock, at, now);
      this.#handle = timer;
      this.#seat = timer.join(this);
    } else this.#handle = this.clock.after(Math.max(0, at - now), this);
  }

  protected clearAlarm(): void {
    if (this.#at === Infinity) return;
    this.#at = Infinity;
    if (this.#handle instanceof SharedTimer) this.#handle.leave(this.#seat);
    else this.clock.cancel(this.#handle);
  }
}

/** An alarm that rings its owner. */
export class Alarm extends Alarmed {
  readonly #owner: AlarmOwner;

  constructor(owner: AlarmOwner) {
    super();
    this.#owner = owner;
  }

  get clock(): Clock {
    return this.#owner.clock;
  }

  set(at: number, now: number): void {
    this.setAlarm(at, now);
  }

  clear(): void {
    this.clearAlarm();
  }

  protected onAlarm(now: number): void {
    this.#owner.onAlarm(now);
  }
}

class SharedTimer implements Sleeper {
  static #latest: SharedTimer | undefined;

  readonly #clock: Clock;
  readonly #at: number;
  readonly #handle: unknown;
  /** One who leaves is not replaced, so leaving touches nobody else. */
  readonly #seats: (Sleeper | undefined)[] = [];
  #taken = 0;

  static for(clock: Clock, at: number, now: number): SharedTimer {
    const timer = SharedTimer.#latest;
    const suits = timer && timer.#clock === clock && at >= timer.#at && at < timer.#at + 1;
    return suits ? timer : new SharedTimer(clock, at, now);
  }

  private constructor(clock: Clock, at: number, now: number) {
    this.#clock = clock;
    this.#at = at;
    this.#handle = clock.after(Math.max(0, at - now), this);
    SharedTimer.#latest = this;
  }

  /** Returns the seat to give up with `leave`. */
  join(sleeper: Sleeper): number {
    this.#taken++;
    return this.#seats.push(sleeper) - 1;
  }

  leave(seat: number): void {
    this.#seats[seat] = undefined;
    if (--this.#taken > 0) return;
    this.#close();
    this.#clock.cancel(this.#handle);
  }

  wake(): void {
    this.#close();
    for (const [seat, sleeper] of this.#seats.entries()) {
      this.#seats[seat] = undefined;
      sleeper?.wake();
    }
  }

  #close(): void {
    if (SharedTimer.#latest === this) SharedTimer.#latest = undefined;
  }
}
