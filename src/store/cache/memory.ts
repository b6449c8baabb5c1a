import { type CacheStore, type PutLimits, sizeOf } from "./cache-store.js";

/** Drops what was used longest ago. */
export class MemoryCache implements CacheStore {
  /** In order of use. */
  readonly #values = new Map<string, { readonly value: Uint8Array; readonly expiresAt: number }>();
  #bytes = 0;

  get(key: string): Uint8Array | undefined {
    const kept = this.#values.get(key);
    if (kept && this.#values.delete(key)) this.#values.set(key, kept);
    return kept?.value;
  }

  put(key: string, value: Uint8Array, { now, expiresAt, maxBytes }: PutLimits): void {
    this.#remove(key);
    this.#bytes += sizeOf(value);
    for (const [oldest, kept] of this.#values) {
      if (this.#bytes <= maxBytes && kept.expiresAt > now) break;
      this.#remove(oldest);
    }
    this.#values.set(key, { value, expiresAt });
  }

  clear(): void {
    this.#values.clear();
    this.#bytes = 0;
  }

  close(): void {
    this.clear();
  }

  #remove(key: string): void {
    const kept = this.#values.get(key);
    if (kept && this.#values.delete(key)) this.#bytes -= sizeOf(kept.value);
  }
}
