import { cachedShare, type Usage } from "../../apis/usage.js";
import { Quantiles } from "../../util/quantiles.js";

const SLICES = 20;

/** What happened in the window. */
export interface Rates {
  /** Leaving out callers' own faults and aborts. */
  readonly count: number;
  readonly errors: number;
  /** From 0 to 1. */
  readonly errorRate: number;
  /** Calls that were answered although an attempt, or a better target, had failed. */
  readonly rescued: number;
  readonly perSecond: number;
  /** To the first content, which for an unstreamed call is its answer. Within 1%; `null` with no calls. */
  readonly p50Ms: number | null;
  readonly p95Ms: number | null;
  readonly p99Ms: number | null;
  /** Of the input tokens, the share that was read from providers' prompt caches. `null` with none. */
  readonly cachedShare: number | null;
}

export type CallResult = "ok" | "rescued" | "error";

interface Slice {
  readonly index: number;
  readonly results: Record<CallResult, number>;
  readonly latencies: Quantiles;
  inputTokens: number;
  cacheReadTokens: number;
}

/** Counts and latencies over a window that moves in steps, in memory that does not grow with traffic. */
export class Rolling {
  /** Of the latest result. */
  addedAt = -Infinity;

  readonly #sliceMs: number;
  /** Oldest first. */
  readonly #slices: Slice[] = [];
  #firstAt: number | undefined;

  constructor(windowMs: number) {
    this.#sliceMs = windowMs / SLICES;
  }

  add(result: CallResult, latencyMs: number | undefined, now: number, usage?: Usage): void {
    const index = Math.floor(now / this.#sliceMs);
    let slice = this.#slices.at(-1);
    if (slice?.index !== index) {
      if (this.#isEmpty(now)) this.#firstAt = now;
      slice = {
        index,
        results: { ok: 0, rescued: 0, error: 0 },
        latencies: new Quantiles(),
        inputTokens: 0,
        cacheReadTokens: 0,
      };
      this.#slices.push(slice);
    }
    this.addedAt = now;
    slice.results[result]++;
    slice.inputTokens += usage?.inputTokens ?? 0;
    slice.cacheReadTokens += usage?.cacheReadTokens ?? 0;
    if (latencyMs !== undefined) slice.latencies.add(latencyMs);
  }

  #isEmpty(now: number): boolean {
    const oldest = Math.floor(now / this.#sliceMs) - SLICES;
    while (this.#slices[0] && this.#slices[0].index < oldest) this.#slices.shift();
    return this.#slices.length === 0;
  }

  read(now: number): Rates {
    const slices = this.#isEmpty(now) ? [] : this.#slices;
    const total = (result: CallResult) => slices.reduce((sum, { results }) => sum + results[result], 0);
    const tokens = (kind: "inputTokens" | "cacheReadTokens") => slices.reduce((sum, slice) => sum + slice[kind], 0);
    const latencies = new Quantiles();
    for (const slice of slices) latencies.merge(slice.latencies);
    const count = total("ok") + total("rescued") + total("error");
    const from = Math.max(this.#firstAt ?? now, (Math.floor(now / this.#sliceMs) - SLICES) * this.#sliceMs);
    return {
      count,
      errors: total("error"),
      errorRate: count > 0 ? total("error") / count : 0,
      rescued: total("rescued"),
      perSecond: (1000 * count) / Math.max(1000, now - from),
      p50Ms: latencies.at(0.5),
      p95Ms: latencies.at(0.95),
      p99Ms: latencies.at(0.99),
      cachedShare: cachedShare({ inputTokens: tokens("inputTokens"), cacheReadTokens: tokens("cacheReadTokens") }),
    };
  }
}
