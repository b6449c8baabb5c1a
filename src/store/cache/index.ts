import { isServer } from "../index.js";
import type { CacheStore } from "./cache-store.js";
import { LmdbCache } from "./lmdb.js";
import { MemoryCache } from "./memory.js";
import { RedisCache } from "./redis.js";

const MB = 1024 * 1024;

/** `place` is that of the store: `"memory"`, a folder or a Redis URL. */
export function openCacheStore(place: string): CacheStore {
  if (place === "memory") return new MemoryCache();
  return isServer(place) ? new RedisCache(place) : new LmdbCache(place);
}

/** A disk has more room than memory, ours or Redis's. */
export function defaultCacheBytes(place: string): number {
  return (place === "memory" || isServer(place) ? 64 : 256) * MB;
}
