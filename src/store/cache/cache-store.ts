import type { MaybePromise } from "../../util/maybe-promise.js";

/** Bytes by key, which may be dropped at any time. Any method may throw. */
export interface CacheStore {
  /** The value may have expired a moment ago, or in a folder long ago. */
  get(key: string): MaybePromise<Uint8Array | undefined>;
  put(key: string, value: Uint8Array, limits: PutLimits): MaybePromise<void>;
  clear(): MaybePromise<void>;
  close(): MaybePromise<void>;
}

export interface PutLimits {
  /** In whole epoch milliseconds. */
  readonly now: number;
  readonly expiresAt: number;
  /** Other values are dropped until all fit in this. */
  readonly maxBytes: number;
}

/** With what it takes to keep and find a value. */
export const sizeOf = (value: Uint8Array): number => value.length + 256;
