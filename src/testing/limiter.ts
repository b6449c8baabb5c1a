import * as v from "valibot";
import type { RateLimits, ReceivedRequest, Usage } from "./types.js";
import { parse } from "./validation.js";
import type { LimitState, LimitUnit, Vendor } from "./wire.js";

const UNITS: readonly LimitUnit[] = ["requests", "tokens", "inputTokens", "outputTokens"];
const MINUTE_MS = 60_000;

const positive = v.pipe(v.number(), v.finite(), v.gtValue(0));
const limitsSchema = v.partial(
  v.strictObject({
    ...v.entriesFromList([...UNITS.map((unit) => `${unit}PerMinute`), "burstSeconds"], positive),
    headers: v.boolean(),
    retryAfter: v.boolean(),
  }),
);

/** What the limits made of one request. */
export interface Ruling {
  headers: Record<string, string>;
  refusal?: { retryAfterMs: number | undefined };
}

/** Enforces rate limits, for each model apart. What a request costs, and how limits are reported, is up to its vendor. */
export class Limiter {
  readonly #limits: RateLimits;
  readonly #byModel = new Map<string | undefined, Bucket[]>();

  constructor(limits: RateLimits) {
    parse(limitsSchema, limits, ({ kind, path, detail }) => {
      throw new TypeError(`Invalid ${["limits", ...path].join(".")}: ${kind === "invalid" ? detail : `${kind} key`}`);
    });
    this.#limits = limits;
  }

  /** Charges the request to every bucket, or to none. */
  rule(request: ReceivedRequest, usage: Usage, vendor: Vendor): Ruling {
    const { headers = true, retryAfter = true } = this.#limits;
    const buckets = this.#bucketsOf(request.model);
    const { input, output, combined } = vendor.limits.count(request, usage);
    const needs = { requests: 1, inputTokens: input, outputTokens: 0, tokens: combined };
    // Output is not known in advance, so it is let through and leaves a debt.
    const later = { requests: 0, inputTokens: 0, outputTokens: output, tokens: vendor.limits.addsOutput ? output : 0 };

    for (const bucket of buckets) bucket.refill();
    const waitMs = Math.max(0, ...buckets.map((bucket) => bucket.msUntil(needs[bucket.unit])));
    if (waitMs === 0) for (const bucket of buckets) bucket.level -= needs[bucket.unit] + later[bucket.unit];
    return {
      headers: headers ? vendor.limits.headers(buckets) : {},
      refusal: waitMs > 0 ? { retryAfterMs: retryAfter ? vendor.limits.roundWait(waitMs) : undefined } : undefined,
    };
  }

  #bucketsOf(model: string | undefined): Bucket[] {
    const buckets =
      this.#byModel.get(model) ??
      UNITS.flatMap((unit) => {
        const perMinute = this.#limits[`${unit}PerMinute`];
        return perMinute ? [new Bucket(unit, perMinute, this.#limits.burstSeconds ?? 60)] : [];
      });
    this.#byModel.set(model, buckets);
    return buckets;
  }
}

class Bucket implements LimitState {
  readonly unit: LimitUnit;
  readonly perMinute: number;
  level: number;
  readonly #capacity: number;
  #at = performance.now();

  constructor(unit: LimitUnit, perMinute: number, burstSeconds: number) {
    this.unit = unit;
    this.perMinute = perMinute;
    this.level = this.#capacity = Math.max(1, (perMinute * burstSeconds) / 60);
  }

  get remaining(): number {
    return Math.max(0, Math.floor(this.level));
  }

  get resetMs(): number {
    return Math.ceil(this.msUntil(this.#capacity));
  }

  refill(): void {
    const now = performance.now();
    this.level = Math.min(this.#capacity, this.level + ((now - this.#at) * this.perMinute) / MINUTE_MS);
    this.#at = now;
  }

  /** An amount larger than the bucket needs it full. */
  msUntil(amount: number): number {
    return Math.max(0, ((Math.min(amount, this.#capacity) - this.level) * MINUTE_MS) / this.perMinute);
  }
}
