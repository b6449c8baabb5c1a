import type { AnswerFacts, Usage } from "../../apis/wire-api.js";
import type { Prices } from "../../spend/prices.js";
import { cost, type UnitPrices, worstCost } from "../../spend/unit-prices.js";
import type { Hold, Nanos } from "../../store/store.js";
import type { TargetRequest } from "../attempt/target-requests.js";
import type { EngineParts } from "../engine.js";
import type { LlmTarget } from "../routing/target.js";
import type { AttemptUsage } from "./attempt-usage.js";
import { boundsOf } from "./worst-case.js";

/** What one attempt cost. */
export interface AttemptCost {
  /** `null` where the price is unknown. */
  readonly nanos: Nanos | null;
  readonly estimated: boolean;
  readonly usage: Usage | undefined;
}

export const NO_CHARGE: AttemptCost = { nanos: 0, estimated: false, usage: undefined };

/** Prices what an attempt used. An unknown use costs the most that it could, and a guess never passes the `hold`. */
export function billFor(
  use: AttemptUsage,
  facts: AnswerFacts | undefined,
  target: LlmTarget,
  draft: TargetRequest,
  hold: Hold | undefined,
  { ledger: { prices }, allowance }: EngineParts,
): AttemptCost {
  if (use.basis === "none") return NO_CHARGE;
  if (!("usage" in use)) {
    const rates = ratesAsked(prices, target, draft);
    const nanos = hold?.nanos ?? (rates && worstCost(rates, boundsOf(draft, allowance)));
    return { nanos, estimated: true, usage: undefined };
  }
  const { usage } = use;
  const reported = ratesFor(prices, target, draft, facts?.model, facts?.billing.tier);
  // Under a budget, an answer from a model or tier that has no price must not go uncounted.
  const rates = reported ?? (hold ? ratesAsked(prices, target, draft) : null);
  const nanos = rates && cost(rates, usage, facts?.billing);
  return {
    nanos: nanos !== null && hold && use.basis === "estimated" ? Math.min(nanos, hold.nanos) : nanos,
    estimated: use.basis === "estimated" || rates !== reported || (rates?.isEstimate ?? false),
    usage,
  };
}

/** The rates of the model and tier that the request names. */
export function ratesAsked(prices: Prices, target: LlmTarget, draft: TargetRequest): UnitPrices | null {
  return ratesFor(prices, target, draft, undefined, draft.api.demand(draft.body, draft.model).tier);
}

/** `served` is the model that the provider says answered. */
export function ratesFor(
  prices: Prices,
  { name, origin, stop }: LlmTarget,
  { api, model }: TargetRequest,
  served: string | undefined,
  tier: string | undefined,
): UnitPrices | null {
  const priceList = stop?.provider.host.priceList ?? api.vendor.priceList;
  return prices.rates({ name, origin, priceList, model }, served, tier, Date.now());
}
