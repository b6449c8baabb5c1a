/** Time and randomness, injected so that tests can run the engine on a virtual clock. */
export interface Clock {
  /** Milliseconds since an arbitrary start. Never goes back. */
  now(): number;
  /** Uniform in [0, 1). */
  random(): number;
  /** Wakes `sleeper` after about `ms`, possibly a little early. Returns a handle for `cancel`. */
  after(ms: number, sleeper: Sleeper): unknown;
  cancel(handle: unknown): void;
}

export interface Sleeper {
  wake(): void;
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;
const wake = (sleeper: Sleeper) => sleeper.wake();

export const systemClock: Clock = {
  now: () => performance.now(),
  random: () => Math.random(),
  after: (ms, sleeper) => setTimeout(wake, Math.min(Math.ceil(ms), LONGEST_TIMER_MS), sleeper),
  cancel: (handle) => clearTimeout(handle as ReturnType<typeof setTimeout>),
};

export interface AlarmOwner {
  onAlarm(now: number): void;
}

/** One movable timer that never rings early. Set to `Infinity`, it is off and holds nothing. */
export class Alarm implements Sleeper {
  readonly #clock: Clock;
  readonly #owner: AlarmOwner;
  #at = Infinity;
  #handle: unknown;

  constructor(clock: Clock, owner: AlarmOwner) {
    this.#clock = clock;
    this.#owner = owner;
  }

  set(at: number, now: number): void {
    if (at === this.#at) return;
    this.clear();
    this.#at = at;
    if (at !== Infinity) this.#handle = this.#clock.after(Math.max(0, at - now), this);
  }

  clear(): void {
    if (this.#at !== Infinity) this.#clock.cancel(this.#handle);
    this.#at = Infinity;
  }

  wake(): void {
    const now = this.#clock.now();
    const at = this.#at;
    this.#at = Infinity;
    if (now < at) this.set(at, now);
    else this.#owner.onAlarm(now);
  }
}
