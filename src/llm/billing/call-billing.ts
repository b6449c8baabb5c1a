import type { PlainError } from "../../apis/wire-api.js";
import type { Allowance } from "../../config/defaults.js";
import type { BudgetCeiling } from "../../spend/budgets.js";
import type { Ledger } from "../../spend/ledger.js";
import { worstCost } from "../../spend/unit-prices.js";
import { Claim } from "../../spend/waitlist.js";
import type { Charge, Hold, Nanos } from "../../store/store.js";
import type { Halt, Outgoing, PrepareStage, SettleStage } from "../attempt/stages.js";
import type { TargetRequest } from "../attempt/target-requests.js";
import type { AttemptCost, LlmOutcome } from "../outcome.js";
import type { LlmRequest } from "../request.js";
import { AttemptPricing, NO_CHARGE } from "./attempt-cost.js";
import { usageOf } from "./attempt-usage.js";
import { overBudget, storeDown, unpriced } from "./money-errors.js";
import { worstCaseOf } from "./worst-case.js";

/** One call's reservations and charges. */
export class CallBilling {
  /** The error to give if money rules out every target. */
  refusal: PlainError | undefined;

  readonly #request: LlmRequest;
  readonly #ledger: Ledger;
  readonly #allowance: Allowance;
  readonly #ceilings: readonly BudgetCeiling[];
  readonly #claim: Claim | undefined;
  #charges = 0;
  #closed = false;

  constructor(request: LlmRequest, ledger: Ledger, allowance: Allowance) {
    this.#request = request;
    this.#ledger = ledger;
    this.#allowance = allowance;
    this.#ceilings = ledger.ceilings(request.controls.tenant);
    this.#claim = this.#ceilings.length > 0 ? new Claim(request.controls.priority) : undefined;
  }

  /** Under a budget, reserves the most that an attempt can cost. */
  readonly fund: PrepareStage = (outgoing) =>
    this.#claim && outgoing.worded && !this.#closed ? this.#reserve(outgoing, outgoing.worded, this.#claim) : undefined;

  /** Prices an attempt that has ended, and books it. */
  readonly settle: SettleStage = (outcome, { target, worded, hold }) => {
    if (!worded) {
      // A model's work that passed through unread is counted, though it has no price.
      if (outcome.verdict === "ok") this.#book(this.#booking(target.name, 0), "answer", { ...NO_CHARGE, nanos: null });
      return outcome;
    }
    const used = usageOf(outcome, worded, this.#request.inference?.stream ?? false);
    if (hold && outcome.facts && "usage" in used) target.state.lastAnswer = outcome.facts;
    const cost = new AttemptPricing(this.#ledger, target, worded).costOf(used, outcome.facts, hold, this.#allowance);
    if (hold || cost.usage || cost.nanos !== 0)
      this.#book(hold ?? this.#booking(worded.model, 0), kindOf(outcome), cost);
    return { ...outcome, cost };
  };

  close(): void {
    this.#closed = true;
    if (this.#claim) this.#ledger.waitlist.leave(this.#claim);
  }

  async #reserve(outgoing: Outgoing, worded: TargetRequest, claim: Claim): Promise<Halt | undefined> {
    const pricing = new AttemptPricing(this.#ledger, outgoing.target, worded);
    const prices = pricing.asked();
    if (!prices) return this.#refuse(unpriced(worded));
    const bounds = worstCaseOf(worded, this.#allowance);
    const { model, billing } = outgoing.target.state.lastAnswer ?? {};
    const nanos = Math.max(
      worstCost(prices, bounds),
      worstCost(pricing.served(model, billing?.tier) ?? prices, { ...bounds, surcharge: billing?.surcharge ?? 1 }),
    );
    if (nanos === 0) return undefined;
    const hold = this.#booking(worded.model, nanos);
    const funding = await this.#ledger.reserve(hold, this.#ceilings, claim);
    if (this.#closed) this.close();
    switch (funding.kind) {
      case "held":
        outgoing.hold = hold;
        outgoing.releases.push(() => this.#book(hold, "failed", NO_CHARGE));
        return undefined;
      case "wait":
        return funding;
      case "unavailable":
        return this.#refuse(storeDown(funding.error));
      case "over": {
        const forInput = worstCost(prices, { ...bounds, outputTokens: 0 });
        const exposure = { nanos, forInput, outputTokens: bounds.outputTokens };
        return this.#refuse(overBudget(funding, exposure, worded, hold.tenant));
      }
    }
  }

  #booking(model: string, nanos: Nanos): Hold {
    const { id: callId, controls } = this.#request;
    const at = this.#ledger.clock.wallTime();
    const day = this.#ledger.calendar.day(at);
    return { id: `${callId}.${this.#charges++}`, callId, at, day, tenant: controls.tenant, model, nanos };
  }

  #book(
    { id, callId, at, day, tenant, model }: Hold,
    kind: Charge["kind"],
    { nanos, estimated, usage }: AttemptCost,
  ): void {
    const { inputTokens = 0, outputTokens = 0 } = usage ?? {};
    this.#ledger.settle(
      { id, callId, at, day, tenant, model, nanos, kind, estimated, inputTokens, outputTokens },
      this.#ceilings,
    );
  }

  #refuse(error: PlainError): Halt {
    // A budget that is spent says more than a price that is missing from a backup.
    if (!this.refusal || (this.refusal.code === "unknown_price" && error.code !== "unknown_price"))
      this.refusal = error;
    return { kind: "skip", reason: error.message };
  }
}

function kindOf({ verdict, reason }: LlmOutcome): Charge["kind"] {
  if (verdict === "ok") return "answer";
  return reason === "lost_race" ? "hedge" : reason === "abort" ? "aborted" : "failed";
}
