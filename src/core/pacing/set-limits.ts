import type { LimitSettings } from "../settings.js";
import type { Amounts } from "./load.js";
import { TokenBucket } from "./token-bucket.js";

/** A set limit is a ceiling, so it allows only the burst that timers need. */
const BURST_MS = 100;
/** A limit that no call has named for this long has left the configuration. */
const FORGOTTEN_AFTER_MS = 60_000;

/** A rate that the user set. */
export class SetLimit {
  readonly source = "set";
  readonly unit: "requests" | "tokens";
  readonly perMinute: number;
  readonly bucket: TokenBucket;
  namedAt = -Infinity;
  /** It has been named since the configuration last changed. */
  isCurrent = true;
  /** Other processes that share it have had the turn until then. */
  heldUntil = -Infinity;

  constructor(unit: SetLimit["unit"], perMinute: number) {
    const perMs = perMinute / 60_000;
    this.unit = unit;
    this.perMinute = perMinute;
    this.bucket = new TokenBucket(perMs, Math.max(1, perMs * BURST_MS));
  }

  admitsAt(amounts: Amounts): number {
    return Math.max(this.heldUntil, this.bucket.affordsAt(amounts[this.unit]));
  }

  /** Whether these settings name it, as against being held by it for naming a tighter one. */
  isOf(limits: LimitSettings): boolean {
    return this.perMinute === limits[`${this.unit}PerMinute`];
  }
}

/**
 * The rates that are set on one target. They come with each call, since routes may differ and a target outlives a
 * change of configuration. A limit counts, and holds, the calls that are under it or under a tighter one.
 */
export class SetLimits {
  #all: readonly SetLimit[] = [];

  /** For each unit, the limit that was last named. */
  get latest(): SetLimit[] {
    const byAge = this.#all.filter(({ isCurrent }) => isCurrent).sort((a, b) => a.namedAt - b.namedAt);
    return [...new Map(byAge.map((limit) => [limit.unit, limit])).values()];
  }

  reconfigured(): void {
    for (const limit of this.#all) limit.isCurrent = false;
  }

  /** Those that hold a call with these settings. */
  over({ requestsPerMinute, tokensPerMinute }: LimitSettings, now: number): readonly SetLimit[] {
    this.#name("requests", requestsPerMinute, now);
    this.#name("tokens", tokensPerMinute, now);
    if (this.#all.length === 0) return this.#all;
    this.#all = this.#all.filter(({ namedAt, perMinute, unit, bucket }) => {
      const intervalMs = unit === "requests" ? 60_000 / perMinute : 0;
      return now - namedAt < FORGOTTEN_AFTER_MS + intervalMs || bucket.levelAt(now) < 0;
    });
    return this.#all.filter(
      ({ unit, perMinute }) => perMinute >= (unit === "requests" ? requestsPerMinute : tokensPerMinute),
    );
  }

  #name(unit: SetLimit["unit"], perMinute: number, now: number): void {
    if (perMinute === Infinity) return;
    let limit = this.#all.find((known) => known.unit === unit && known.perMinute === perMinute);
    if (!limit) {
      limit = new SetLimit(unit, perMinute);
      this.#all = [...this.#all, limit];
    }
    limit.namedAt = now;
    limit.isCurrent = true;
  }
}
