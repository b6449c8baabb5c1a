import type { PlainError } from "../../apis/wire-api.js";
import type { BudgetCeiling } from "../../spend/budgets.js";
import type { Ask } from "../../spend/funds/ask.js";
import { Claim } from "../../spend/funds/waitlist.js";
import type { Funding, Ledger } from "../../spend/ledger.js";
import { NO_TAGS } from "../../spend/tags.js";
import type { Charge, Hold, Nanos } from "../../store/store.js";
import type { Halt } from "../attempt/stages.js";
import type { AttemptCost, LlmOutcome } from "../outcome.js";
import type { LlmRequest } from "../request.js";
import type { Exposure } from "./exposure.js";
import { overBudget, storeDown, waitedForMoney } from "./money-errors.js";

/** A call that has been woken, and has had no answer about money for this long, is waiting for something else. */
const ASKING_MS = 2000;

/** One call's dealings with the ledger: its place in line, its holds and charges, and what it was refused. */
export class CallAccount {
  readonly ceilings: readonly BudgetCeiling[];
  readonly #request: LlmRequest;
  readonly #ledger: Ledger;
  #claim: Claim | undefined;
  #holds = 0;
  #refusal: PlainError | undefined;
  #wait: PlainError | undefined;
  #wokeAt = Infinity;
  #isClosed = false;

  constructor(request: LlmRequest, ledger: Ledger) {
    this.#request = request;
    this.#ledger = ledger;
    this.ceilings = ledger.ceilings(request.controls.tenant);
  }

  get needsMoney(): boolean {
    return this.ceilings.length > 0 && !this.#isClosed;
  }

  get hasWaited(): boolean {
    return this.#wait !== undefined;
  }

  /** Present where money is what has held the call up since its last attempt, if it made one. */
  obstacle(hasAttempted: boolean): PlainError | undefined {
    const wait = this.#ledger.clock.now() - this.#wokeAt <= ASKING_MS ? this.#wait : undefined;
    // That a backup has no price says less about an outage than the provider's own error.
    return wait ?? (hasAttempted && this.#refusal?.code === "unknown_price" ? undefined : this.#refusal);
  }

  newHold(model: string, ifLost?: Nanos): Hold {
    const { id: callId, controls } = this.#request;
    const at = this.#ledger.clock.wallTime();
    const day = this.#ledger.calendar.day(at);
    return { id: `${callId}.${this.#holds++}`, callId, at, day, tenant: controls.tenant, model, nanos: 0, ifLost };
  }

  /** Present while a stream that is open must have its money first. */
  behindStreams(): Halt | undefined {
    for (const ceiling of this.ceilings) {
      const until = this.#ledger.streams.comesFirst(ceiling);
      if (until) return this.haltFor({ kind: "wait", budget: ceiling.budget, until }, 0);
    }
    return undefined;
  }

  async reserve(hold: Hold, ask: Ask): Promise<Funding> {
    this.#claim ??= new Claim(this.#request.controls.priority);
    const funding = await this.#ledger.reserve(hold, ask, this.ceilings, this.#claim);
    if (this.#isClosed) this.close();
    this.#wait = undefined;
    return funding;
  }

  /** What becomes of an attempt that did not get the money that it `needed`. */
  haltFor(funding: Exclude<Funding, { kind: "held" }>, needed: Nanos, exposure?: Exposure): Halt | undefined {
    const { tenant } = this.#request.controls;
    if (funding.kind === "over") return this.refuse(overBudget(funding, needed, tenant, exposure));
    if (funding.kind === "wait") {
      this.#wait = waitedForMoney(funding.budget, tenant);
      this.#wokeAt = Infinity;
      void funding.until.then(() => {
        this.#wokeAt = this.#ledger.clock.now();
      });
      return funding;
    }
    const mayPass = this.ceilings.every(({ budget }) => budget.allowWhenStoreDown);
    return mayPass ? undefined : this.refuse(storeDown(funding.error));
  }

  refuse(error: PlainError): Halt {
    // A budget that is spent says more than a price that is missing from a backup.
    if (!this.#refusal || (this.#refusal.code === "unknown_price" && error.code !== "unknown_price"))
      this.#refusal = error;
    return { kind: "skip", reason: error.message };
  }

  /** Books an attempt in place of its hold. With no `outcome` it was never sent. */
  book({ id, callId, at, day, tenant, model }: Hold, cost: AttemptCost, outcome?: LlmOutcome): void {
    const { nanos, estimated, usage, saved } = cost;
    const { inputTokens = 0, outputTokens = 0 } = usage ?? {};
    const { tags: given } = this.#request.controls;
    const tags = given !== NO_TAGS && Object.keys(given).length > 0 ? given : undefined;
    const kind = kindOf(outcome);
    const charge = {
      id,
      callId,
      at,
      day,
      tenant,
      model,
      nanos,
      kind,
      estimated,
      inputTokens,
      outputTokens,
      saved,
      tags,
    };
    this.#ledger.settle(charge, this.ceilings);
  }

  /** An attempt has ended, so whatever held the call up before is no longer its last word. */
  attempted(): void {
    this.#refusal = undefined;
    this.#wait = undefined;
  }

  close(): void {
    this.#isClosed = true;
    if (this.#claim) this.#ledger.waitlist.leave(this.#claim);
  }
}

function kindOf(outcome: LlmOutcome | undefined): Charge["kind"] {
  if (outcome?.verdict === "ok") return "answer";
  return outcome?.reason === "lost_race" ? "hedge" : outcome?.reason === "abort" ? "aborted" : "failed";
}
