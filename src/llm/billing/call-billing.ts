import { reachedCap } from "../../apis/billing/output-caps.js";
import type { Allowance } from "../../config/defaults.js";
import type { Ask } from "../../spend/funds/ask.js";
import type { Ledger } from "../../spend/ledger.js";
import { withFields } from "../../util/json.js";
import type { Halt, InspectStage, Outgoing, PrepareStage, SettleStage } from "../attempt/stages.js";
import type { TargetRequest } from "../attempt/target-requests.js";
import { patched } from "../attempt/wording.js";
import type { LlmRequest } from "../request.js";
import { exactly, lowerableAsk, streamAsk } from "./asks.js";
import { AttemptPricing, NO_CHARGE } from "./attempt-cost.js";
import { usageOf } from "./attempt-usage.js";
import { CallAccount } from "./call-account.js";
import { Exposure } from "./exposure.js";
import { Meter } from "./meter.js";
import { cutByOurCap, unpriced } from "./money-errors.js";

/** The stages that see to one call's money. */
export interface Billing {
  readonly account: CallAccount;
  /** Under a budget, reserves money for an attempt. */
  readonly fund: PrepareStage;
  readonly inspect?: InspectStage | undefined;
  /** Prices an attempt that has ended, and books it. */
  readonly settle: SettleStage;
}

/** For a request to a wire API. */
export class CallBilling implements Billing {
  readonly account: CallAccount;
  readonly #ledger: Ledger;
  readonly #allowance: Allowance;
  readonly #isStream: boolean;
  /** The highest cap of ours that an answer has run into. */
  #cutAt = 0;

  constructor(request: LlmRequest, ledger: Ledger, allowance: Allowance) {
    this.account = new CallAccount(request, ledger);
    this.#ledger = ledger;
    this.#allowance = allowance;
    this.#isStream = request.inference?.stream ?? false;
  }

  readonly fund: PrepareStage = (outgoing) =>
    this.account.needsMoney ? this.#reserve(outgoing, outgoing.worded as TargetRequest) : undefined;

  /** An answer that our own cap cut must never pass for the one that was asked for. */
  readonly inspect: InspectStage = (answer, { worded }) => {
    if (worded?.loweredCap === undefined) return answer;
    const { loweredCap: cap, api, body, model } = worded;
    const capOfAll = cap * api.demand(body, model).choices;
    const { facts, outputSeen } = answer;
    if (!reachedCap(facts?.stopReason) && (facts?.usage?.outputTokens ?? 0) < capOfAll) return answer;
    this.#cutAt = Math.max(this.#cutAt, cap);
    return { ...cutByOurCap(cap), facts, outputSeen };
  };

  readonly settle: SettleStage = (outcome, outgoing, progress) => {
    const { target } = outgoing;
    const meter = outgoing.meter instanceof Meter ? outgoing.meter : undefined;
    const worded = outgoing.worded as TargetRequest;
    const { facts } = outcome;
    const used = usageOf(outcome, worded, progress, target.state.usage, this.#isStream);
    if (meter && facts?.model !== undefined && "usage" in used) target.state.lastAnswer = facts;
    if (used.basis === "reported" && outcome.verdict === "ok")
      target.state.usage.answered(used.usage, progress.activity, meter?.exposure.textBytes);
    const cost = new AttemptPricing(this.#ledger, target, worded).costOf(used, facts, meter?.held, this.#allowance);
    if (meter || cost.usage || cost.nanos !== 0)
      this.account.book(meter?.hold ?? this.account.newHold(worded.model), cost, outcome);
    meter?.close();
    this.account.attempted();
    return withFields(outcome, { cost });
  };

  async #reserve(outgoing: Outgoing, worded: TargetRequest): Promise<Halt | undefined> {
    const { account } = this;
    const { streams } = this.#ledger;
    const pricing = new AttemptPricing(this.#ledger, outgoing.target, worded);
    const prices = pricing.asked();
    if (!prices) return account.refuse(unpriced(worded.model, worded.api.demand(worded.body, worded.model).tier));
    const exposure = new Exposure(worded, prices, pricing, outgoing.target.state, this.#allowance);
    if (exposure.most === 0) return undefined;
    const behind = account.behindStreams();
    if (behind) return behind;

    const hold = account.newHold(worded.model, exposure.likely(exposure.history.usualOutput));
    const meter = new Meter(this.#ledger, account.ceilings, exposure, hold, this.#isStream);
    const isOldest = this.#isStream && !streams.oldest(account.ceilings);
    if (this.#isStream) streams.add(meter);
    // Those that are woken together must not each hold up all the rest in turn.
    if (isOldest && !account.hasWaited) streams.putFirst(meter, account.ceilings);
    const askNow = () => (this.#isStream ? streamAsk(exposure, isOldest) : this.#wholeAsk(exposure, outgoing, worded));
    let funding = await account.reserve(hold, askNow());
    if (funding.kind === "over" && exposure.narrow()) funding = await account.reserve(hold, askNow());
    if (funding.kind !== "held") {
      streams.remove(meter);
      return account.haltFor(funding, askNow().least, exposure);
    }
    const { nanos } = funding.hold;
    meter.funded(nanos, isOldest);
    streams.served(meter);
    outgoing.meter = meter;
    outgoing.releases.push(() => {
      account.book(hold, NO_CHARGE);
      meter.close();
    });
    if (!this.#isStream && nanos < exposure.most)
      outgoing.worded = capped(worded, Math.floor(exposure.outputWithin(nanos) / exposure.demand.choices));
    return undefined;
  }

  #wholeAsk(exposure: Exposure, { target }: Outgoing, { api, body }: TargetRequest): Ask {
    // Neither could be asked again, were its answer cut.
    if (!api.capAt || target.keepsSignature || api.hasSideEffects(body)) return exactly(exposure.most);
    const othersWait = this.account.ceilings.some((ceiling) => this.#ledger.waitingFor(ceiling) > 0);
    return lowerableAsk(exposure, this.#cutAt, othersWait);
  }
}

function capped(worded: TargetRequest, loweredCap: number): TargetRequest {
  const patch = worded.api.capAt?.(loweredCap, worded.body, worded.model);
  return { ...worded, ...patched(worded, patch), loweredCap };
}
