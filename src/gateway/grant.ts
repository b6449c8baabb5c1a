import { hash } from "node:crypto";
import { DEFAULT_TENANT } from "../config/defaults.js";
import type { GatewayKeyOptions } from "../config/options.js";
import { TokenBucket } from "../core/pacing/token-bucket.js";
import type { Fleet } from "../store/fleet.js";
import type { MaybePromise } from "../util/maybe-promise.js";
import type { Refusal } from "./refusal.js";

const MINUTE_MS = 60_000;

/** Keys are looked up by their digests, so the time that it takes says nothing about how close a guess was. */
export const digestOf = (key: string): string => hash("sha256", key, "hex");

/** What the holder of one key may do. */
export class Grant {
  readonly digest: string;
  readonly name: string | undefined;
  readonly tenant: string;
  readonly maxPriority: number;
  readonly #expiresAt: number;
  readonly #models: readonly string[] | undefined;
  readonly #perMinute: number;
  readonly #rate: TokenBucket | undefined;

  /** A grant that takes over from one of the `previous` does not get a fresh minute's worth of requests. */
  constructor(options: GatewayKeyOptions, previous?: ReadonlyMap<string, Grant>) {
    const { key = "", sha256, tenant = DEFAULT_TENANT, maxPriority = 0, requestsPerMinute = Infinity } = options;
    this.digest = sha256?.toLowerCase() ?? digestOf(key.trim());
    this.name = options.name;
    this.tenant = tenant;
    this.maxPriority = maxPriority;
    this.#expiresAt = options.expires === undefined ? Infinity : Date.parse(options.expires);
    this.#models = options.models;
    this.#perMinute = requestsPerMinute;
    if (requestsPerMinute === Infinity) return;
    const before = previous?.get(this.digest);
    const rate = { perMs: requestsPerMinute / MINUTE_MS, capacity: Math.max(1, requestsPerMinute) };
    this.#rate = Object.assign((before ? before.#rate : undefined) ?? new TokenBucket(0, 0), rate);
  }

  get isHeldToModels(): boolean {
    return this.#models !== undefined;
  }

  /** Present once the key is past its expiry. */
  get expiry(): Refusal | undefined {
    if (this.#expiresAt === Infinity || Date.now() < this.#expiresAt) return undefined;
    const message = `This key expired at ${new Date(this.#expiresAt).toISOString()}.`;
    return { status: 401, code: "key_expired", message };
  }

  /** A name that ends in `*` stands for all that begin with the rest. */
  allows(model: string): boolean {
    return (
      this.#models?.some((allowed) =>
        allowed.endsWith("*") ? model.startsWith(allowed.slice(0, -1)) : model === allowed,
      ) ?? true
    );
  }

  /** Counts one request, unless that would pass the key's rate. While the fleet cannot say, this process's count does. */
  spendRequest(fleet: Fleet | undefined): MaybePromise<Refusal | undefined> {
    const rate = this.#rate;
    if (!rate) return undefined;
    const settle = (sharedWaitMs?: number) => {
      const now = performance.now();
      const waitMs = sharedWaitMs ?? rate.affordsAt(1) - now;
      return waitMs > 0 ? overRate(waitMs) : void rate.take(1, now);
    };
    return fleet ? fleet.spendRequest(this.digest, this.#perMinute).then(settle) : settle();
  }
}

function overRate(waitMs: number): Refusal {
  const headers = { "retry-after": String(Math.ceil(waitMs / 1000)) };
  return { status: 429, code: "key_rate_limited", message: "This key has passed its request rate.", headers };
}
