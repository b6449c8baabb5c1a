import { likelyTokens, promptSize } from "../../apis/prompt-size.js";
import { NO_USAGE } from "../../apis/usage.js";
import type { AnswerFacts, PlainError } from "../../apis/wire-api.js";
import type { Gate } from "../../core/gate/gate.js";
import type { BudgetCeiling } from "../../spend/budgets.js";
import { cost, worstCost } from "../../spend/unit-prices.js";
import { Claim } from "../../spend/waitlist.js";
import type { Charge, Hold, Nanos } from "../../store/store.js";
import type { TargetRequest } from "../attempt/target-requests.js";
import type { EngineParts } from "../engine.js";
import type { LlmOutcome } from "../outcome.js";
import type { LlmRequest } from "../request.js";
import type { LlmTarget } from "../routing/target.js";
import { type AttemptCost, billFor, NO_CHARGE, ratesAsked, ratesFor } from "./attempt-cost.js";
import { useOf } from "./attempt-usage.js";
import { overBudget, storeDown, unpriced } from "./money-errors.js";
import { boundsOf } from "./worst-case.js";

/** Money is held, or the attempt must wait for it, or there is none. */
type Funds = { readonly hold: Hold | undefined } | "wait" | PlainError;

/** Each target's last answer. An account's settings or an alias may make it dearer than its request says. */
const lastServed = new WeakMap<Gate, AnswerFacts>();
const USUAL_OUTPUT_TOKENS = 500;

/** One call's dealings with the ledger. */
export class CallBilling {
  /** The error to give if money rules out every target. */
  refusal: PlainError | undefined;

  readonly #callId: string;
  readonly #request: LlmRequest;
  readonly #parts: EngineParts;
  readonly #ceilings: readonly BudgetCeiling[];
  readonly #claim: Claim | undefined;
  #charges = 0;
  #closed = false;

  /** `retry` is called when a wait for money may be over. */
  constructor(callId: string, request: LlmRequest, parts: EngineParts, retry: () => void) {
    this.#callId = callId;
    this.#request = request;
    this.#parts = parts;
    this.#ceilings = parts.ledger.ceilings(request.controls.tenant);
    this.#claim = this.#ceilings.length > 0 ? new Claim(request.controls.priority, retry) : undefined;
  }

  get isBudgeted(): boolean {
    return this.#claim !== undefined;
  }

  get isWaiting(): boolean {
    return this.#claim?.isQueued ?? false;
  }

  /** What an attempt would likely cost, and at most. `null` where the price is unknown. */
  quote(target: LlmTarget, draft: TargetRequest): { readonly likely: Nanos; readonly most: Nanos } | null {
    const rates = ratesAsked(this.#parts.ledger.prices, target, draft);
    if (!rates) return null;
    const bounds = boundsOf(draft, this.#parts.allowance);
    const usage = {
      ...NO_USAGE,
      inputTokens: likelyTokens(promptSize(draft.body, draft.source)),
      outputTokens: Math.min(bounds.outputTokens, USUAL_OUTPUT_TOKENS),
    };
    return { likely: cost(rates, usage), most: worstCost(rates, bounds) };
  }

  /** Sets aside the most that an attempt can cost. */
  async reserve(target: LlmTarget, draft: TargetRequest): Promise<Funds> {
    const { ledger, allowance } = this.#parts;
    const rates = ratesAsked(ledger.prices, target, draft);
    if (!rates) return this.#refuse(unpriced(draft));
    const bounds = boundsOf(draft, allowance);
    const { model, billing } = lastServed.get(target.gate) ?? {};
    const asLastServed = ratesFor(ledger.prices, target, draft, model, billing?.tier) ?? rates;
    const nanos = Math.max(
      worstCost(rates, bounds),
      worstCost(asLastServed, { ...bounds, surcharge: billing?.surcharge ?? 1 }),
    );
    if (nanos === 0) return { hold: undefined };
    const hold = this.#booking(draft.model, nanos);
    const funding = await ledger.reserve(hold, this.#ceilings, this.#claim as Claim);
    if (this.#closed) this.close();
    if (funding.kind === "over") {
      const exposure = {
        nanos,
        forInput: worstCost(rates, { ...bounds, outputTokens: 0 }),
        outputTokens: bounds.outputTokens,
      };
      return this.#refuse(overBudget(funding, exposure, draft, hold.tenant));
    }
    if (funding.kind === "unavailable") return this.#refuse(storeDown(funding.error));
    return funding.kind === "wait" ? "wait" : { hold };
  }

  /** For a hold whose attempt was never sent. */
  release(hold: Hold): void {
    this.#book(hold, "failed", NO_CHARGE);
  }

  /** Prices an attempt that has ended, and books it. */
  settle(target: LlmTarget, draft: TargetRequest, outcome: LlmOutcome, hold: Hold | undefined): AttemptCost {
    const use = useOf(outcome, draft, this.#request.inference?.stream ?? false);
    if (hold && outcome.facts && "usage" in use) lastServed.set(target.gate, outcome.facts);
    const bill = billFor(use, outcome.facts, target, draft, hold, this.#parts);
    if (hold || bill.usage || bill.nanos !== 0)
      this.#book(hold ?? this.#booking(draft.model, 0), kindOf(outcome), bill);
    return bill;
  }

  /** Counts a model's work that passed through unread. */
  countUnpriced(name: string): void {
    this.#book(this.#booking(name, 0), "answer", { nanos: null, estimated: false, usage: undefined });
  }

  close(): void {
    this.#closed = true;
    if (this.#claim) this.#parts.ledger.waitlist.leave(this.#claim);
  }

  #booking(model: string, nanos: Nanos): Hold {
    const at = Date.now();
    const day = this.#parts.ledger.calendar.day(at);
    return {
      id: `${this.#callId}.${this.#charges++}`,
      callId: this.#callId,
      at,
      day,
      tenant: this.#request.controls.tenant,
      model,
      nanos,
    };
  }

  #book(
    { id, callId, at, day, tenant, model }: Hold,
    kind: Charge["kind"],
    { nanos, estimated, usage }: AttemptCost,
  ): void {
    const { inputTokens = 0, outputTokens = 0 } = usage ?? {};
    this.#parts.ledger.settle(
      { id, callId, at, day, tenant, model, nanos, kind, estimated, inputTokens, outputTokens },
      this.#ceilings,
    );
  }

  #refuse(error: PlainError): PlainError {
    // A budget that is spent says more than a price that is missing from a backup.
    if (!this.refusal || (this.refusal.code === "unknown_price" && error.code !== "unknown_price"))
      this.refusal = error;
    return error;
  }
}

function kindOf({ verdict, reason }: LlmOutcome): Charge["kind"] {
  if (verdict === "ok") return "answer";
  return reason === "lost_race" ? "hedge" : reason === "abort" ? "aborted" : "failed";
}
