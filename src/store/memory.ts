import { admit, balanceOf, book, HISTORY_LENGTH, isVoid, periodOf, release } from "./books.js";
import { type IsBudgeted, MemoryBooks } from "./memory-books.js";
import type { Account, Admission, Ceiling, Charge, Hold, Period, Store } from "./store.js";

/** Spend that lasts as long as the process. */
export class MemoryStore implements Store {
  readonly #books: MemoryBooks;
  readonly #holds = new Map<string, Hold>();
  /** A ring, whose oldest charge is at `#next`. */
  readonly #history: Charge[] = [];
  #next = 0;

  constructor(isBudgeted: IsBudgeted) {
    this.#books = new MemoryBooks(isBudgeted);
  }

  reserve(hold: Hold, ceilings: readonly Ceiling[]): Admission {
    const admission = admit(this.#books, hold, ceilings);
    if (admission.kind === "held") this.#holds.set(hold.id, hold);
    return admission;
  }

  settle(charge: Charge): void {
    const hold = this.#holds.size > 0 && this.#holds.get(charge.id);
    if (hold) {
      this.#holds.delete(hold.id);
      release(this.#books, hold);
    }
    if (isVoid(charge)) return;
    book(this.#books, charge);
    this.#history[this.#next] = charge;
    this.#next = (this.#next + 1) % HISTORY_LENGTH;
  }

  async balances(day: string, accounts: readonly Account[]) {
    return accounts.map((account) => balanceOf(this.#books, day, account));
  }

  async tenants(day: string, per: Period) {
    return this.#books.tenants(periodOf(day, per));
  }

  async totals(from: string, to: string) {
    return this.#books.totals(from, to);
  }

  async history(limit: number) {
    const oldestFirst = [...this.#history.slice(this.#next), ...this.#history.slice(0, this.#next)];
    return oldestFirst.reverse().slice(0, limit);
  }

  async flush() {}

  async close() {}
}
