import type { AnswerFacts } from "../../apis/wire-api.js";
import type { Allowance } from "../../config/defaults.js";
import type { Ledger } from "../../spend/ledger.js";
import { cost, type UnitPrices, worstCost } from "../../spend/unit-prices.js";
import type { Hold } from "../../store/store.js";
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
    const { name, origin, entry } = this.#target;
    const { api, model } = this.#worded;
    const { prices, clock } = this.#source;
    const priceList = priceListOf(entry?.provider, api);
    return prices.rates({ name, origin, priceList, model }, servedModel, tier, clock.wallTime());
  }

  /** An unknown use costs the most that it could, and a guess never passes the `hold`. */
  costOf(
    used: AttemptUsage,
    facts: AnswerFacts | undefined,
    hold: Hold | undefined,
    allowance: Allowance,
  ): AttemptCost {
    if (used.basis === "none") return NO_CHARGE;
    if (!("usage" in used)) {
      const prices = this.asked();
      const nanos = hold?.nanos ?? (prices && worstCost(prices, worstCaseOf(this.#worded, allowance)));
      return { nanos, estimated: true, usage: undefined };
    }
    const { usage, basis } = used;
    const reported = this.served(facts?.model, facts?.billing.tier);
    // Under a budget, an answer from a model or tier that has no price must not go uncounted.
    const prices = reported ?? (hold ? this.asked() : null);
    const nanos = prices && cost(prices, usage, facts?.billing);
    return {
      nanos: nanos !== null && hold && basis === "estimated" ? Math.min(nanos, hold.nanos) : nanos,
      estimated: basis === "estimated" || prices !== reported || (prices?.isEstimate ?? false),
      usage,
    };
  }
}
