import type { AnswerFacts } from "../../apis/wire-api.js";
import type { Allowance } from "../../config/defaults.js";
import type { Ledger } from "../../spend/ledger.js";
import { cacheSavings, cost, toNanos, type UnitPrices, worstCost } from "../../spend/unit-prices.js";
import type { Nanos } from "../../store/store.js";
import type { TargetRequest } from "../attempt/target-requests.js";
import type { AttemptCost } from "../outcome.js";
import type { PlannedTarget } from "../routing/planned-target.js";
import { priceListOf } from "../routing/providers.js";
import type { AttemptUsage } from "./attempt-usage.js";
import { worstCaseOf } from "./worst-case.js";

export const NO_CHARGE: AttemptCost = { nanos: 0, estimated: false, usage: undefined };

type PriceSource = Pick<Ledger, "prices" | "clock">;

/** The prices of one request at one target. Each is `null` where it is unknown. */
export class AttemptPricing {
  readonly #source: PriceSource;
  readonly #target: PlannedTarget;
  readonly #worded: TargetRequest;

  constructor(source: PriceSource, target: PlannedTarget, worded: TargetRequest) {
    this.#source = source;
    this.#target = target;
    this.#worded = worded;
  }

  /** For the model and tier that the request names. */
  asked(): UnitPrices | null {
    const { api, body, model } = this.#worded;
    return this.served(undefined, api.demand(body, model).tier);
  }

  /** For the model and tier that the provider says answered. */
  served(servedModel: string | undefined, tier: string | undefined): UnitPrices | null {
    return this.#prices(this.#target.name, this.#worded.model, servedModel, tier);
  }

  /** An unknown use costs the most that it could. Under a budget, `held` was reserved for it. */
  costOf(
    used: AttemptUsage,
    facts: AnswerFacts | undefined,
    held: Nanos | undefined,
    allowance: Allowance,
  ): AttemptCost {
    if (used.basis === "none") return NO_CHARGE;
    if (!("usage" in used)) {
      const prices = this.asked();
      const nanos = held ?? (prices && worstCost(prices, worstCaseOf(this.#worded, allowance)));
      return { nanos, estimated: true, usage: undefined };
    }
    const { usage, basis } = used;
    const billing = facts?.billing ?? {};
    const reported = this.served(facts?.model, billing.tier);
    // Under a budget, an answer from a model or tier that has no price must not go uncounted.
    const prices = reported ?? (held ? this.asked() : null);
    const saved = (prices && cacheSavings(prices, usage, billing)) || undefined;
    if (billing.chargedUsd !== undefined && !reported?.isConfigured)
      return { nanos: toNanos(billing.chargedUsd), estimated: false, usage, saved };
    if (!prices) return { nanos: null, estimated: basis === "estimated", usage };
    let nanos = cost(prices, usage, billing);
    let estimated = basis === "estimated" || prices !== reported || prices.isEstimate || billing.hasOtherFees === true;
    for (const other of billing.otherModels ?? []) {
      const its = this.#prices(other.model, other.model, undefined, undefined);
      nanos += cost(its ?? prices, other.usage, { surcharge: billing.surcharge });
      estimated ||= its?.isEstimate ?? true;
    }
    return { nanos: held && basis === "estimated" ? Math.min(nanos, held) : nanos, estimated, usage, saved };
  }

  #prices(name: string, model: string, servedModel: string | undefined, tier: string | undefined) {
    const { origin, entry } = this.#target;
    const { prices, clock } = this.#source;
    const priceList = priceListOf(entry?.provider, this.#worded.api);
    return prices.rates({ name, origin, priceList, model }, servedModel, tier, clock.wallTime());
  }
}
