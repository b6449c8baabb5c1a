import type { BudgetCeiling } from "../../spend/budgets.js";
import { type Ask, type Grant, obtain } from "../../spend/funds/ask.js";
import type { Ledger } from "../../spend/ledger.js";
import { voidCharge } from "../../store/accounting.js";
import type { Hold, Nanos } from "../../store/store.js";

/** The holds that one attempt adds to its first as it runs. */
export class ExtraHolds {
  readonly #ledger: Ledger;
  readonly #first: Hold;
  readonly #holds: Hold[] = [];
  #count = 0;
  #ifLost: Nanos;
  #isReleased = false;

  constructor(ledger: Ledger, first: Hold) {
    this.#ledger = ledger;
    this.#first = first;
    this.#ifLost = first.ifLost ?? 0;
  }

  /** What the attempt is charged if this process dies. */
  get ifLost(): Nanos {
    return this.#ifLost;
  }

  /** Raises that, with a hold of nothing. */
  noteWork(nanos: Nanos): void {
    if (nanos <= this.#ifLost) return;
    void this.#add({ nanos: 0, least: 0 }, [], nanos - this.#ifLost);
    this.#ifLost = nanos;
  }

  topUp(ask: Ask, ceilings: readonly BudgetCeiling[]): Promise<Grant> {
    return this.#add(ask, ceilings, 0);
  }

  release(): void {
    this.#isReleased = true;
    for (const hold of this.#holds.splice(0)) this.#ledger.settle(voidCharge(hold), []);
  }

  async #add(ask: Ask, ceilings: readonly BudgetCeiling[], ifLost: Nanos): Promise<Grant> {
    const hold = { ...this.#first, id: `${this.#first.id}.${this.#count++}`, ifLost };
    const grant = await obtain(this.#ledger.store, hold, ask, ceilings);
    if (grant.kind === "held") this.#holds.push(grant.hold);
    if (this.#isReleased) this.release();
    return grant;
  }
}
