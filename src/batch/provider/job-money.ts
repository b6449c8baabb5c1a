import { BATCH_PRICE_SHARE } from "../../apis/batch/batch-api.js";
import type { AnswerFacts, WireApi } from "../../apis/wire-api.js";
import { type Allowance, DEFAULT_TENANT } from "../../config/defaults.js";
import type { TargetRequest } from "../../llm/attempt/target-requests.js";
import { worstCaseOf } from "../../llm/billing/worst-case.js";
import { type Provider, priceListOf } from "../../llm/routing/providers.js";
import type { BudgetCeiling } from "../../spend/budgets.js";
import type { Ledger } from "../../spend/ledger.js";
import { cost, worstCost } from "../../spend/unit-prices.js";
import type { Charge, Hold, Nanos } from "../../store/store.js";
import type { Job } from "./job-store.js";

/** By then every provider has ended a batch, so one that nobody has collected counts as spent. */
const HOLD_MS = 3 * 86_400_000;

/** What a job's answers came to. */
export type JobCost = Pick<Charge, "nanos" | "estimated" | "inputTokens" | "outputTokens"> & { readonly calls: number };
export const NO_COST: JobCost = { nanos: 0, estimated: false, inputTokens: 0, outputTokens: 0, calls: 0 };

/** Prices batches, and holds money for each from before it is submitted until its results are filed, in any process. */
export class JobMoney {
  readonly #ledger: Ledger;
  readonly #allowance: Allowance;
  readonly #ceilings: readonly BudgetCeiling[];

  constructor(ledger: Ledger, allowance: Allowance) {
    this.#ledger = ledger;
    this.#allowance = allowance;
    this.#ceilings = ledger.ceilings(DEFAULT_TENANT);
  }

  /** The most that a line can cost. Here and below, `null` is an unknown price. */
  most(provider: Provider, worded: TargetRequest): Nanos | null {
    const price = this.#price(provider, worded.api, worded.model, undefined);
    return price && Math.ceil(price.share * worstCost(price.rates, worstCaseOf(worded, this.#allowance)));
  }

  costOf(
    provider: Provider,
    api: WireApi,
    model: string,
    { usage, billing, model: served }: AnswerFacts,
  ): Nanos | null {
    const price = this.#price(provider, api, model, served) ?? this.#price(provider, api, model, undefined);
    return price && usage ? Math.round(price.share * cost(price.rates, usage, billing)) : null;
  }

  /** The budget with the least that is neither spent nor reserved, if there is any budget. */
  async tightest(): Promise<{ readonly name: string; readonly left: Nanos } | undefined> {
    const { store, calendar, clock } = this.#ledger;
    const balances = await store.balances(calendar.day(clock.wallTime()), this.#ceilings);
    const rooms = this.#ceilings.map(({ budget, nanos }, at) => {
      const { spent = 0, reserved = 0 } = balances[at] ?? {};
      return { name: budget.name, left: Math.max(0, nanos - spent - reserved) };
    });
    return rooms.sort((a, b) => a.left - b.left)[0];
  }

  holdFor(label: string, model: string, nanos: Nanos): Hold {
    const at = Math.round(this.#ledger.clock.wallTime());
    const day = this.#ledger.calendar.day(at);
    return { id: label, callId: label, at, day, tenant: DEFAULT_TENANT, model, nanos, lastsUntil: at + HOLD_MS };
  }

  async reserve({ hold }: Job): Promise<boolean> {
    return (await this.#ledger.store.reserve(hold, this.#ceilings)).kind === "held";
  }

  /** It counts once, however often it is done. */
  async settle({ hold }: Job, spent: JobCost): Promise<void> {
    this.#ledger.settle({ ...hold, ...spent, kind: spent.calls > 0 ? "answer" : "failed" }, this.#ceilings);
    await this.#ledger.store.flush();
  }

  #price(provider: Provider, api: WireApi, model: string, served: string | undefined) {
    const seller = {
      name: `${provider.name}/${model}`,
      model,
      origin: provider.origin,
      priceList: priceListOf(provider, api),
    };
    const rates = this.#ledger.prices.rates(seller, served, "batch", this.#ledger.clock.wallTime());
    // An estimate is the live price.
    return rates && { rates, share: rates.isEstimate ? BATCH_PRICE_SHARE : 1 };
  }
}
