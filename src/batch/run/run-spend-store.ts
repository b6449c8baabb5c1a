import type { Budget } from "../../spend/budgets.js";
import type { Account, Admission, Balance, Ceiling, Charge, Hold, Nanos, Period, Store } from "../../store/store.js";
import type { AppendLog } from "../output/append-log.js";

/**
 * Wraps the configured store to track what one OUT has cost across resumes, and to enforce `--budget`. Its journal
 * has a signed amount on each line. A reservation is written before its attempt is sent and corrected when it ends,
 * so one that a kill cuts off stays charged in full.
 */
export class RunSpendStore implements Store {
  readonly #store: Store;
  readonly #journal: AppendLog;
  /** The run's own budget. Where there is one, it is the last ceiling of every reservation. */
  readonly #cap: Budget | undefined;
  readonly #holds = new Map<string, Nanos>();
  #spent: Nanos;
  #reserved: Nanos = 0;

  constructor(store: Store, journal: AppendLog, spent: Nanos, cap: Budget | undefined) {
    this.#store = store;
    this.#journal = journal;
    this.#spent = spent;
    this.#cap = cap;
  }

  async reserve(hold: Hold, ceilings: readonly Ceiling[]): Promise<Admission> {
    const ceilingIndex = ceilings.length - 1;
    const room = (this.#cap?.nanos ?? Infinity) - this.#spent;
    if (hold.nanos > room - this.#reserved) {
      const balance = { spent: this.#spent, reserved: this.#reserved };
      return { kind: hold.nanos > room ? "over" : "wait", ceilingIndex, balance };
    }
    this.#journal.append(String(hold.nanos));
    this.#holds.set(hold.id, hold.nanos);
    this.#reserved += hold.nanos;
    let admission: Admission | undefined;
    try {
      admission = await this.#store.reserve(hold, this.#cap ? ceilings.slice(0, -1) : ceilings);
      return admission;
    } finally {
      if (admission?.kind !== "held") this.#recordCost(hold.id, 0);
    }
  }

  settle(charge: Charge): void {
    this.#recordCost(charge.id, charge.nanos ?? 0);
    this.#store.settle(charge);
  }

  /** Alerts and metrics must compare the run's budget with this output's cost, not the store's total. */
  async balances(day: string, accounts: readonly (Account & { readonly budget?: Budget })[]): Promise<Balance[]> {
    const balances = await this.#store.balances(day, accounts);
    const own = { spent: this.#spent, reserved: this.#reserved };
    return balances.map((balance, index) => (this.#cap && accounts[index]?.budget === this.#cap ? own : balance));
  }

  tenants = (day: string, per: Period) => this.#store.tenants(day, per);
  totals = (from: string, to: string) => this.#store.totals(from, to);
  history = (limit: number) => this.#store.history(limit);
  flush = () => this.#store.flush();
  close = () => this.#store.close();

  #recordCost(id: string, cost: Nanos): void {
    const held = this.#holds.get(id) ?? 0;
    this.#holds.delete(id);
    this.#reserved -= held;
    this.#spent += cost;
    try {
      this.#journal.append(String(cost - held));
    } catch {
      // The reservation stays charged, and the next one will fail in the same way and stop the run.
    }
  }
}

/** The sum of a journal. It is raised to `atLeast`, for what was spent before the journal was begun. */
export async function readJournalTotal(journal: AppendLog, atLeast: Nanos): Promise<Nanos> {
  let sum = 0;
  for await (const { bytes, isEnded, offset, number } of journal.lines()) {
    const amount = Number(String(bytes));
    if (!isEnded) journal.cutAt(offset);
    else if (Number.isSafeInteger(amount)) sum += amount;
    else throw new Error(`Line ${number} of ${journal.path} is not an amount, so what has been spent is unknown.`);
  }
  if (sum < atLeast) journal.append(String(atLeast - sum));
  return Math.max(sum, atLeast);
}
