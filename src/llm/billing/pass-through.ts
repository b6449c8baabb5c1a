import { type MediaRequest, mediaRequest } from "../../apis/billing/media.js";
import type { AnswerFacts } from "../../apis/wire-api.js";
import type { Allowance } from "../../config/defaults.js";
import type { Ledger } from "../../spend/ledger.js";
import { cost, toNanos, worstCost } from "../../spend/unit-prices.js";
import type { Hold, Nanos } from "../../store/store.js";
import type { Outgoing, PrepareStage, SettleStage } from "../attempt/stages.js";
import type { AttemptCost, LlmOutcome } from "../outcome.js";
import type { LlmRequest } from "../request.js";
import { exactly } from "./asks.js";
import { NO_CHARGE } from "./attempt-cost.js";
import { CallAccount } from "./call-account.js";
import type { Billing } from "./call-billing.js";
import { unmetered } from "./money-errors.js";

const UNPRICED: AttemptCost = { ...NO_CHARGE, nanos: null };

/** What one request for media may cost, and what it did. */
interface MediaPrice {
  readonly most: Nanos;
  of(facts: AnswerFacts): Nanos | undefined;
}

/** For a request that may cost, and belongs to no wire API. Images and transcripts are metered, and nothing else can be. */
export class PassThroughBilling implements Billing {
  readonly account: CallAccount;
  readonly #request: LlmRequest;
  readonly #ledger: Ledger;
  readonly #allowance: Allowance;
  readonly #media: MediaRequest | undefined;
  /** Such a request has no rivals, so one attempt runs at a time. */
  #hold: Hold | undefined;

  constructor(request: LlmRequest, ledger: Ledger, allowance: Allowance) {
    this.account = new CallAccount(request, ledger);
    this.#request = request;
    this.#ledger = ledger;
    this.#allowance = allowance;
    this.#media = mediaRequest(request.pathname, request.http.body);
  }

  readonly fund: PrepareStage = (outgoing) => {
    const { account } = this;
    if (!account.needsMoney) return undefined;
    const price = this.#priceAt(outgoing);
    if (price) return price.most > 0 ? this.#reserve(outgoing, price.most) : undefined;
    const strict = account.ceilings.find(({ budget }) => !budget.allowUnmetered);
    return strict && account.refuse(unmetered(this.#request.pathname, strict.budget));
  };

  readonly settle: SettleStage = (outcome, outgoing) => {
    const hold = this.#hold;
    const cost = this.#costOf(outcome, this.#priceAt(outgoing), hold);
    this.#hold = undefined;
    if (hold || cost !== NO_CHARGE)
      this.account.book(hold ?? this.account.newHold(this.#media?.model ?? outgoing.target.name), cost, outcome);
    this.account.attempted();
    return this.#media ? { ...outcome, cost } : outcome;
  };

  async #reserve({ releases }: Outgoing, nanos: Nanos) {
    const { account } = this;
    const funding = await account.reserve(account.newHold((this.#media as MediaRequest).model), exactly(nanos));
    if (funding.kind !== "held") return account.haltFor(funding, nanos);
    this.#hold = funding.hold;
    releases.push(() => {
      account.book(funding.hold, NO_CHARGE);
      this.#hold = undefined;
    });
    return undefined;
  }

  #costOf(outcome: LlmOutcome, price: MediaPrice | undefined, hold: Hold | undefined): AttemptCost {
    const { facts } = outcome;
    const nanos = facts && price?.of(facts);
    if (nanos !== undefined) return { nanos, estimated: false, usage: facts?.usage };
    if (outcome.verdict !== "ok" && (outcome.reply || !outcome.billed || !hold)) return NO_CHARGE;
    return hold ? { nanos: hold.nanos, estimated: true, usage: undefined } : UNPRICED;
  }

  #priceAt({ target: { name, origin } }: Outgoing): MediaPrice | undefined {
    if (!this.#media) return undefined;
    const { model, promptBytes, hasFiles, mostOutputTokens, mostAudioSeconds } = this.#media;
    const { prices, clock } = this.#ledger;
    const seller = { name: `${name}/${model}`, origin, model, priceList: this.#request.vendor.priceList };
    const rates = prices.rates(seller, undefined, undefined, clock.wallTime());
    if (rates) {
      const inputTokens = promptBytes + (hasFiles ? this.#allowance.inputTokens : 0);
      const kinds = { cacheWrite: "none", hasAudioInput: mostAudioSeconds > 0, hasAudioOutput: false } as const;
      return {
        most: worstCost(rates, { ...kinds, inputTokens, outputTokens: mostOutputTokens, webSearches: 0, surcharge: 1 }),
        of: ({ usage, billing }) =>
          usage && billing.audioSeconds === undefined ? cost(rates, usage, billing) : undefined,
      };
    }
    const hourly = prices.perAudioHour(seller);
    if (hourly === undefined || mostAudioSeconds === 0) return undefined;
    const forSeconds = (seconds: number) => toNanos((hourly * seconds) / 3600);
    return {
      most: forSeconds(mostAudioSeconds),
      of: ({ billing }) => (billing.audioSeconds === undefined ? undefined : forSeconds(billing.audioSeconds)),
    };
  }
}
