import { admit, applyCharge, balanceOf, HISTORY_LENGTH, isVoid, periodOf, release } from "./accounting.js";
import { type IsBudgeted, MemoryTables } from "./memory-tables.js";
import type { Account, Admission, Ceiling, Charge, Hold, Period, Store } from "./store.js";

/** Spend that lasts as long as the process. */
export class MemoryStore implements Store {
  readonly #tables: MemoryTables;
  readonly #holds = new Map<string, Hold>();
  /** A ring, whose oldest charge is at `#next`. */
  readonly #history: Charge[] = [];
  #next = 0;

  constructor(isBudgeted: IsBudgeted) {
    this.#tables = new MemoryTables(isBudgeted);
  }

  reserve(hold: Hold, ceilings: readonly Ceiling[]): Admission {
    const admission = admit(this.#tables, hold, ceilings);
    if (admission.kind === "held") this.#holds.set(hold.id, hold);
    return admission;
  }

  settle(charge: Charge): void {
    const hold = this.#holds.size > 0 && this.#holds.get(charge.id);
    if (hold) {
      this.#holds.delete(hold.id);
      release(this.#tables, hold);
    }
    if (isVoid(charge)) return;
    applyCharge(this.#tables, charge);
    this.#history[this.#next] = charge;
    this.#next = (this.#next + 1) % HISTORY_LENGTH;
  }

  async balances(day: string, accounts: readonly Account[]) {
    return accounts.map((account) => balanceOf(this.#tables, day, account));
  }

  async tenants(day: string, per: Period) {
    return this.#tables.tenants(periodOf(day, per));
  }

  async totals(from: string, to: string) {
    return this.#tables.totals(from, to);
  }

  async taggedTotals(from: string, to: string) {
    return this.#tables.taggedTotals(from, to);
  }

  async history(limit: number) {
    const oldestFirst = [...this.#history.slice(this.#next), ...this.#history.slice(0, this.#next)];
    return oldestFirst.reverse().slice(0, limit);
  }

  async flush() {}

  async close() {}
}
