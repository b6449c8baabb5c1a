import { LATE, withTimeLimit } from "../../util/time-limit.js";

/** However many pages are open, the store is asked no more often than this. */
const FRESH_MS = 500;
/** The rest of the page is needed most when something is down, and that may be the store. */
const PATIENCE_MS = 1000;

/** One read of the store at a time, for all who want it. */
export class SharedRead<Value> {
  readonly #read: () => Promise<Value>;
  #value: Promise<Value | null> = Promise.resolve(null);
  #staleAt = -Infinity;

  constructor(read: () => Promise<Value>) {
    this.#read = read;
  }

  /** `null` where the store fails or is slow. Its error may hold its address, and so goes no further. */
  get(): Promise<Value | null> {
    if (performance.now() < this.#staleAt) return this.#value;
    this.#staleAt = Infinity;
    this.#value = withTimeLimit(this.#refresh(), PATIENCE_MS).then((value) => (value === LATE ? null : value));
    return this.#value;
  }

  /** A reply that comes late still serves the next reader. */
  async #refresh(): Promise<Value | null> {
    const value = await this.#read().catch(() => null);
    this.#value = Promise.resolve(value);
    this.#staleAt = performance.now() + FRESH_MS;
    return value;
  }
}
