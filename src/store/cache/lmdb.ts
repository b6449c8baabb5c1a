import type { Database } from "lmdb";
import { Environment } from "../lmdb/environment.js";
import { type CacheStore, type PutLimits, sizeOf } from "./cache-store.js";

/** Inside the store's folder. */
export const CACHE_FOLDER = "response-cache";

/** In files of its own, so that it can be deleted. Drops what is nearest to expiring. */
export class LmdbCache implements CacheStore {
  readonly #environment: Environment;
  readonly #values: Database<Uint8Array, string>;
  readonly #expiries: Database<number, string>;
  readonly #sizes: Database<number, [expiresAt: number, key: string]>;
  readonly #meta: Database<number, "bytes">;

  constructor(storeFolder: string) {
    const folder = `${storeFolder}/${CACHE_FOLDER}`;
    // Answers are for this user's eyes alone.
    process.getBuiltinModule("node:fs").mkdirSync(folder, { recursive: true, mode: 0o700 });
    this.#environment = new Environment(folder);
    const { root } = this.#environment;
    this.#values = root.openDB({ name: "values", encoding: "binary" });
    this.#expiries = root.openDB({ name: "expiries" });
    this.#sizes = root.openDB({ name: "sizes" });
    this.#meta = root.openDB({ name: "meta" });
  }

  get(key: string): Uint8Array | undefined {
    return this.#values.get(key);
  }

  put(key: string, value: Uint8Array, { now, expiresAt, maxBytes }: PutLimits): void {
    this.#environment.transact(() => {
      let bytes = (this.#meta.get("bytes") ?? 0) + sizeOf(value) - this.#remove(key);
      const dropped: string[] = [];
      for (const { key: place, value: size } of this.#sizes.getRange()) {
        if (bytes <= maxBytes && place[0] > now) break;
        dropped.push(place[1]);
        bytes -= size;
      }
      for (const other of dropped) this.#remove(other);
      this.#values.putSync(key, value);
      this.#expiries.putSync(key, expiresAt);
      this.#sizes.putSync([expiresAt, key], sizeOf(value));
      this.#meta.putSync("bytes", bytes);
    });
  }

  clear(): void {
    this.#environment.transact(() => {
      for (const database of [this.#values, this.#expiries, this.#sizes, this.#meta]) database.clearSync();
    });
  }

  close(): Promise<void> {
    return this.#environment.close();
  }

  /** Returns the bytes that this frees. */
  #remove(key: string): number {
    const expiresAt = this.#expiries.get(key);
    if (expiresAt === undefined) return 0;
    const size = this.#sizes.get([expiresAt, key]) ?? 0;
    this.#values.removeSync(key);
    this.#expiries.removeSync(key);
    this.#sizes.removeSync([expiresAt, key]);
    return size;
  }
}
