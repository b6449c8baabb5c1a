import { messageOf } from "../../core/errors.js";
import type { CacheStore } from "../../store/cache/cache-store.js";
import { defaultCacheBytes, openCacheStore } from "../../store/cache/index.js";
import type { Clock } from "../../util/clock.js";
import { andThen, type MaybePromise } from "../../util/maybe-promise.js";
import { type CachedAnswer, fromBytes, toBytes } from "./cached-answer.js";

const RECHECK_MS = 2000;
const LONGEST_KEEP_MS = 100 * 365 * 86_400_000;
const LARGEST_ANSWER_BYTES = 64 * 1024 * 1024;

/** The answers in a store, which is opened when first needed. While that is down it has none, and nothing throws. */
export class ResponseCache {
  /** The configuration's, where it sets one. */
  maxBytes: number | undefined;

  readonly #place: string;
  readonly #clock: Clock;
  /** On their way to the store. */
  readonly #writing = new Map<string, { readonly answer: CachedAnswer; readonly done: Promise<void> }>();
  #store: CacheStore | undefined;
  /** Absent while the store is up. */
  #recheckAt: number | undefined;
  #isClosed = false;

  constructor(place: string, clock: Clock) {
    this.#place = place;
    this.#clock = clock;
  }

  /** No one answer may push out all the others. */
  get largestAnswerBytes(): number {
    return Math.min(this.#maxBytes / 2, LARGEST_ANSWER_BYTES);
  }

  get(key: string): MaybePromise<CachedAnswer | undefined> {
    const wasDown = this.#recheckAt !== undefined;
    const stored = this.#use((store) => andThen(store.get(key), (bytes) => bytes && fromBytes(bytes)));
    // No call waits to see whether the store is back.
    if (wasDown && stored instanceof Promise) return undefined;
    return andThen(stored, (answer) => this.#writing.get(key)?.answer ?? answer);
  }

  put(key: string, answer: CachedAnswer, keepMs: number): void {
    const now = Math.floor(this.#clock.wallTime());
    const limits = { now, expiresAt: now + Math.ceil(Math.min(keepMs, LONGEST_KEEP_MS)), maxBytes: this.#maxBytes };
    const done = this.#use((store) => store.put(key, toBytes(answer), limits));
    if (!(done instanceof Promise)) return;
    this.#writing.set(key, { answer, done });
    void done.then(() => this.#writing.get(key)?.done === done && this.#writing.delete(key));
  }

  /** Rejects if the store cannot be used. */
  async clear(): Promise<void> {
    await this.flush();
    await this.#open().clear();
  }

  async flush(): Promise<void> {
    await Promise.all([...this.#writing.values()].map(({ done }) => done));
  }

  async close(): Promise<void> {
    await this.flush();
    this.#isClosed = true;
    await this.#store?.close();
  }

  get #maxBytes(): number {
    return this.maxBytes ?? defaultCacheBytes(this.#place);
  }

  #open(): CacheStore {
    this.#store ??= openCacheStore(this.#place);
    return this.#store;
  }

  #use<Result>(step: (store: CacheStore) => MaybePromise<Result>): MaybePromise<Result | undefined> {
    if (this.#isClosed) return undefined;
    if (this.#recheckAt !== undefined) {
      if (this.#clock.now() < this.#recheckAt) return undefined;
      this.#recheckAt = this.#clock.now() + RECHECK_MS;
    }
    try {
      const result = andThen(step(this.#open()), (value) => {
        this.#recheckAt = undefined;
        return value;
      });
      return result instanceof Promise ? result.catch((error) => this.#wentDown(error)) : result;
    } catch (error) {
      return this.#wentDown(error);
    }
  }

  #wentDown(error: unknown): undefined {
    if (this.#recheckAt === undefined && !this.#isClosed)
      console.warn(`stormjib: calls go on without the cache, whose store is down: ${messageOf(error)}`);
    this.#recheckAt = this.#clock.now() + RECHECK_MS;
  }
}
