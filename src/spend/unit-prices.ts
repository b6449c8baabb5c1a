import type { Usage } from "../apis/usage.js";
import type { Billing } from "../apis/wire-api.js";
import type { Nanos } from "../store/store.js";

/** USD for a million tokens. A tier's price holds for the whole of a request whose input passes its start. */
export type UnitPrice =
  number | { readonly base: number; readonly tiers: readonly { readonly start: number; readonly price: number }[] };

export interface UnitPrices {
  readonly input: UnitPrice;
  readonly output: UnitPrice;
  readonly cacheRead: UnitPrice;
  readonly cacheWrite: UnitPrice;
  readonly cacheWrite1h: UnitPrice;
  readonly reasoning: UnitPrice;
  readonly audioInput: UnitPrice;
  readonly cachedAudio: UnitPrice;
  readonly imageInput: UnitPrice;
  readonly audioOutput: UnitPrice;
  readonly imageOutput: UnitPrice;
  /** USD for a thousand. */
  readonly webSearch: UnitPrice;
  readonly request: UnitPrice;
  /** Its own price is unknown, and these are the standard tier's, or an earlier version's. */
  readonly isEstimate: boolean;
  /** The user gave them. */
  readonly isConfigured?: boolean;
}

/** The most that a request may use. */
export interface Bounds {
  readonly inputTokens: number;
  readonly outputTokens: number;
  readonly webSearches: number;
  /** The dearest way in which its input may be written to a cache. */
  readonly cacheWrite: "none" | "short" | "long";
  readonly hasAudioInput: boolean;
  readonly hasAudioOutput: boolean;
  readonly surcharge: number;
}

const NANOS_PER_USD = 1e9;
export const toNanos = (usd: number): Nanos => Math.round(usd * NANOS_PER_USD);
export const toUsd = (nanos: Nanos): number => nanos / NANOS_PER_USD;

function priceAt(rate: UnitPrice, inputTokens: number): number {
  return typeof rate === "number"
    ? rate
    : (rate.tiers.findLast(({ start }) => inputTokens > start)?.price ?? rate.base);
}

export function cost(rates: UnitPrices, usage: Usage, billing: Billing = {}): Nanos {
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, reasoningTokens } = usage;
  const { longCacheWriteTokens = 0, audioInputTokens = 0, audioOutputTokens = 0, imageOutputTokens = 0 } = billing;
  const { imageInputTokens = 0, cachedAudioTokens = 0 } = billing;
  const freshAudioTokens = audioInputTokens - cachedAudioTokens;
  const usd = (rate: UnitPrice, count: number) => (count > 0 ? count * priceAt(rate, inputTokens) : 0);
  const perMillion =
    usd(rates.input, inputTokens - cacheReadTokens - cacheWriteTokens - freshAudioTokens - imageInputTokens) +
    usd(rates.cacheRead, cacheReadTokens - cachedAudioTokens) +
    usd(rates.cachedAudio, cachedAudioTokens) +
    usd(rates.imageInput, imageInputTokens) +
    usd(rates.cacheWrite, cacheWriteTokens - longCacheWriteTokens) +
    usd(rates.cacheWrite1h, longCacheWriteTokens) +
    usd(rates.audioInput, freshAudioTokens) +
    usd(rates.output, outputTokens - reasoningTokens - audioOutputTokens - imageOutputTokens) +
    usd(rates.reasoning, reasoningTokens) +
    usd(rates.audioOutput, audioOutputTokens) +
    usd(rates.imageOutput, imageOutputTokens);
  const perThousand = usd(rates.webSearch, billing.webSearches ?? 0) + usd(rates.request, 1);
  return toNanos((perMillion * (billing.surcharge ?? 1)) / 1e6 + perThousand / 1e3);
}

/** How much more it would have cost with no prompt cache. Below zero where writing to it cost more than reading saved. */
export function cacheSavings(rates: UnitPrices, usage: Usage, billing: Billing): Nanos {
  if (usage.cacheReadTokens + usage.cacheWriteTokens === 0) return 0;
  const uncached = { ...usage, cacheReadTokens: 0, cacheWriteTokens: 0 };
  return (
    cost(rates, uncached, { ...billing, longCacheWriteTokens: 0, cachedAudioTokens: 0 }) - cost(rates, usage, billing)
  );
}

/** The cost if every token that may be used is, and in the dearest way. */
export function worstCost(rates: UnitPrices, bounds: Bounds): Nanos {
  const dearest = (...candidates: (UnitPrice | false)[]) =>
    Math.max(...candidates.map((rate) => (rate ? priceAt(rate, bounds.inputTokens) : 0)));
  const { cacheWrite, hasAudioInput, hasAudioOutput } = bounds;
  const input = dearest(
    rates.input,
    rates.imageInput,
    cacheWrite !== "none" && rates.cacheWrite,
    cacheWrite === "long" && rates.cacheWrite1h,
    hasAudioInput && rates.audioInput,
  );
  const output = dearest(rates.output, rates.reasoning, rates.imageOutput, hasAudioOutput && rates.audioOutput);
  const perMillion = bounds.inputTokens * input + bounds.outputTokens * output;
  const perThousand = bounds.webSearches * dearest(rates.webSearch) + dearest(rates.request);
  return toNanos((perMillion * bounds.surcharge) / 1e6 + perThousand / 1e3);
}
