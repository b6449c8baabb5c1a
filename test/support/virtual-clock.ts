import { setImmediate as nextTurn } from "node:timers/promises";
import { Heap } from "../../src/util/heap.js";

/** A clock that moves only when told to, with seeded randomness. */
export class VirtualClock {
  time = 0;
  #startedAt = Date.now();
  #seed;
  #made = 0;
  #timers = new Heap((a, b) => (a.at === b.at ? a.order < b.order : a.at < b.at));

  constructor(seed = 1) {
    this.#seed = seed;
  }

  get pending() {
    return this.#timers.size;
  }

  now = () => this.time;

  wallTime = () => this.#startedAt + this.time;

  random = () => {
    this.#seed = (this.#seed + 0x9e3779b9) | 0;
    let mixed = Math.imul(this.#seed ^ (this.#seed >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((mixed ^ (mixed >>> 15)) >>> 0) / 2 ** 32;
  };

  after(ms, sleeper) {
    const timer = { at: this.time + ms, order: this.#made++, sleeper, heapIndex: -1 };
    this.#timers.add(timer);
    return timer;
  }

  cancel(timer) {
    if (timer?.heapIndex >= 0) this.#timers.remove(timer);
  }

  in(ms, wake) {
    return this.after(ms, { wake });
  }

  sleep(ms) {
    return new Promise((wake) => this.in(ms, wake));
  }

  /** Runs the timers that fall due, with no turn for promises between them. */
  advance(ms = Infinity) {
    const until = this.time + ms;
    while (this.#step(until));
    if (until !== Infinity) this.time = until;
  }

  /** Like `advance`, for code that uses promises. */
  async run(ms = Infinity) {
    const until = this.time + ms;
    do await nextTurn();
    while (this.#step(until));
    if (until !== Infinity) this.time = until;
  }

  #step(until) {
    const timer = this.#timers.first;
    if (!(timer?.at <= until)) return false;
    this.#timers.remove(timer);
    this.time = timer.at;
    timer.sleeper.wake();
    return true;
  }
}
