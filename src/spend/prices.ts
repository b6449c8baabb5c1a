import type { ModelPrice, PriceOptions } from "@pydantic/genai-prices";
import { listedNames, sellerOf } from "../apis/billing/listed-names.js";
import { canonicalModel } from "../apis/hosts.js";
import type { PriceOptions as ConfiguredPrice } from "../config/options.js";
import { latestOfFamily, MAKERS } from "./families.js";
import type { UnitPrice, UnitPrices } from "./unit-prices.js";

type Catalogue = typeof import("@pydantic/genai-prices");

/** Whose model is to be priced. */
export interface Seller {
  /** `provider/model`. */
  readonly name: string;
  /** The model that it is asked for. */
  readonly model: string;
  readonly origin?: string | undefined;
  /** The catalogue's name for the vendor, for an origin that it does not know. */
  readonly priceList?: string | undefined;
}

const USUAL_WEB_SEARCH_PRICE = 10;
/** Anthropic's two cache lifetimes cost 1.25 and 2 times the input price. */
const LONG_TO_SHORT_CACHE_WRITE = 1.6;
/** These never cost more than the standard tier. For any other, the standard price would be too low. */
const DISCOUNTED_TIERS = new Set(["flex", "batch", "scale", "offpeak"]);
/** Some prices change with the time of day. */
const REMEMBER_MS = 60_000;
const MOST_REMEMBERED = 5000;
const MOST_GUESSES = 20;

let catalogue: Catalogue | undefined;
let loading: Promise<void> | undefined;

/** The catalogue takes longer to load than all the rest, so that waits for the first call. `undefined` once it has. */
export function loadPrices(): Promise<void> | undefined {
  if (catalogue) return undefined;
  loading ??= import("@pydantic/genai-prices").then((loaded) => {
    catalogue = loaded;
  });
  return loading;
}

/** What a user adds to the options to give a model a price. */
export function priceLine(key: string, guess?: UnitPrices): string {
  const base = (price: UnitPrice = 0) => (typeof price === "number" ? price : price.base);
  const line = `prices: { ${JSON.stringify(key)}: { input: ${base(guess?.input)}, output: ${base(guess?.output)} } }`;
  return `${line}, with its USD per million tokens in place of ${guess ? "those figures" : "the zeros"}.`;
}

/** The models that the catalogue lists for this seller, or else for the vendor whose models are named like its own. */
export function listedModels({ origin, priceList, model }: Seller): string[] {
  const ways = [{ providerApiUrl: origin }, { providerId: priceList }, { modelId: model }];
  return ways.flatMap((way) => catalogue?.findProvider(way)?.models.map(({ id }) => id) ?? []);
}

/** Finds what a model costs: by the user's `prices`, else by the catalogue. */
export class Prices {
  /** The models that have been priced as the latest of their families. */
  readonly guesses = new Map<string, { readonly like: string; readonly rates: UnitPrices }>();
  readonly #configured: ReadonlyMap<string, UnitPrices>;
  readonly #remembered = new Map<string, UnitPrices | null>();
  #forgetAt = 0;

  constructor(prices: Readonly<Record<string, Partial<ConfiguredPrice>>> = {}) {
    this.#configured = new Map(
      Object.entries(prices).map(([model, price]) => [model, { ...configuredRates(price), isConfigured: true }]),
    );
  }

  /** `null` where the price is unknown. `served` is the model that the provider says answered. */
  rates(seller: Seller, served: string | undefined, tier: string | undefined, now: number): UnitPrices | null {
    if (now >= this.#forgetAt || this.#remembered.size >= MOST_REMEMBERED) {
      this.#remembered.clear();
      this.#forgetAt = now + REMEMBER_MS;
    }
    const key = `${seller.name}\n${served}\n${tier}`;
    let rates = this.#remembered.get(key);
    if (rates === undefined) {
      rates = this.#find(seller, served ?? seller.model, tier);
      this.#remembered.set(key, rates);
    }
    return rates;
  }

  /** In USD, for a model that is sold so. */
  perAudioHour(seller: Seller): number | undefined {
    const price = listedPrice(seller, seller.model, {})?.audio_hours;
    return typeof price === "number" ? price : undefined;
  }

  #find(seller: Seller, served: string, tier: string | undefined): UnitPrices | null {
    const names = [seller.name, served, seller.model];
    const configuredFor = (suffix: string) => names.map((name) => this.#configured.get(name + suffix)).find(Boolean);
    const plain = configuredFor("");
    const configured = tier ? (configuredFor(`@${tier}`) ?? (plain && { ...plain, isEstimate: true })) : plain;
    if (configured) return configured;
    // A dated snapshot that the catalogue lacks takes the requested model's price; a different model must not.
    const isSnapshot = served.startsWith(seller.model);
    const listed = listedRates(seller, served, tier) ?? (isSnapshot ? listedRates(seller, seller.model, tier) : null);
    return listed ?? this.#guess(seller, isSnapshot ? seller.model : served, tier);
  }

  #guess(seller: Seller, model: string, tier: string | undefined): UnitPrices | null {
    // It is only its tier that has no price.
    if (listedPrice(seller, model, {})) return null;
    const known = MAKERS.flatMap((providerId) => catalogue?.findProvider({ providerId })?.models ?? []);
    const name = canonicalModel(model.slice(model.lastIndexOf("/") + 1));
    const like = latestOfFamily(
      name,
      known.map(({ id }) => id),
    );
    const rates = like && (listedRates(seller, like, tier) ?? listedRates({ name: like, model: like }, like, tier));
    if (!rates) return null;
    if (this.guesses.size < MOST_GUESSES && !this.guesses.has(model)) this.guesses.set(model, { like, rates });
    return { ...rates, isEstimate: true };
  }
}

function configuredRates(price: Partial<ConfiguredPrice>): UnitPrices {
  const { input = 0, output = 0, cacheRead, cacheWrite, cacheWrite1h, webSearch } = price;
  return ratesOf({
    input_mtok: input,
    output_mtok: output,
    cache_read_mtok: cacheRead,
    cache_write_mtok: cacheWrite,
    cache_write_1h_mtok: cacheWrite1h ?? (cacheWrite && cacheWrite * LONG_TO_SHORT_CACHE_WRITE),
    web_searches_kcount: webSearch,
  });
}

function listedPrice(seller: Seller, model: string, options: PriceOptions): ModelPrice | undefined {
  const { origin, priceList } = seller;
  const known = origin === undefined ? undefined : catalogue?.findProvider({ providerApiUrl: origin })?.id;
  // Without a provider the catalogue goes by the model's name, which suits proxies and tests but not a known host.
  const providerIds = known ? [known] : [sellerOf(seller.model) ?? priceList, undefined];
  for (const providerId of providerIds)
    for (const name of listedNames(model)) {
      const found = catalogue?.calcPrice({}, name, { ...options, providerId });
      if (found) return found.model_price;
    }
  return undefined;
}

function listedRates(seller: Seller, model: string, tier: string | undefined): UnitPrices | null {
  const look = (options: PriceOptions) => listedPrice(seller, model, options);
  const standard = look({});
  // A model that is sold by the hour or the page is not free for having no price by the token.
  if (!standard || (Object.keys(standard).length > 0 && standard.input_mtok === undefined)) return null;
  if (!tier) return ratesOf(standard);
  const tiered = look({ priceContext: tier === "batch" ? { processing: tier } : { service_tier: tier } }) ?? standard;
  if (JSON.stringify(tiered) !== JSON.stringify(standard)) return ratesOf(tiered);
  return DISCOUNTED_TIERS.has(tier) ? { ...ratesOf(standard), isEstimate: true } : null;
}

function ratesOf(price: ModelPrice): UnitPrices {
  const input: UnitPrice = price.input_mtok ?? 0;
  const output: UnitPrice = price.output_mtok ?? 0;
  const cacheWrite = price.cache_write_mtok ?? input;
  return {
    input,
    output,
    cacheRead: price.cache_read_mtok ?? input,
    cacheWrite,
    cacheWrite1h: price.cache_write_1h_mtok ?? cacheWrite,
    reasoning: price.output_reasoning_mtok ?? output,
    audioInput: price.input_audio_mtok ?? input,
    cachedAudio: price.cache_audio_read_mtok ?? price.cache_read_mtok ?? price.input_audio_mtok ?? input,
    imageInput: price.input_image_mtok ?? input,
    audioOutput: price.output_audio_mtok ?? output,
    imageOutput: price.output_image_mtok ?? output,
    webSearch: price.web_searches_kcount ?? USUAL_WEB_SEARCH_PRICE,
    request: price.requests_kcount ?? 0,
    isEstimate: false,
  };
}
