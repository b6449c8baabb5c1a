import type { Budget } from "../../spend/budgets.js";
import type { Account, Admission, Balance, Ceiling, Charge, Hold, Nanos, Period, Store } from "../../store/store.js";
import type { AppendLog } from "../output/append-log.js";

/**
 * Wraps the configured store to track what one OUT has cost across resumes, and to enforce `--budget`. Its journal
 * has a signed amount on each line. What an attempt would cost if a kill cut it off is written before it is sent, and
 * corrected when it ends. The two lines of a lasting reservation also have its id, so that
 * a later run can take it up.
 */
export class RunSpendStore implements Store {
  readonly #store: Store;
  readonly #journal: AppendLog;
  /** The run's own budget. Where there is one, it is the last ceiling of every reservation that has any. */
  readonly #cap: Budget | undefined;
  readonly #holds: Map<string, Pick<Hold, "nanos" | "ifLost">>;
  #spent: Nanos;
  #reserved: Nanos;

  constructor(store: Store, journal: AppendLog, { spent, lasting }: JournalBalance, cap: Budget | undefined) {
    this.#store = store;
    this.#journal = journal;
    this.#spent = spent;
    this.#holds = new Map([...lasting].map(([id, nanos]) => [id, { nanos }]));
    this.#reserved = sumOf(lasting);
    this.#cap = cap;
  }

  async reserve(hold: Hold, ceilings: readonly Ceiling[]): Promise<Admission> {
    const ceilingIndex = ceilings.length - 1;
    const room = ((this.#cap && ceilings[ceilingIndex])?.nanos ?? Infinity) - this.#spent;
    if (hold.nanos > room - this.#reserved) {
      const balance = { spent: this.#spent, reserved: this.#reserved };
      return { kind: hold.nanos > room ? "over" : "wait", ceilingIndex, balance };
    }
    this.#journal.append(journalLine(hold, hold.ifLost ?? hold.nanos));
    this.#holds.set(hold.id, hold);
    this.#reserved += hold.nanos;
    let admission: Admission | undefined;
    try {
      admission = await this.#store.reserve(hold, this.#cap ? ceilings.slice(0, -1) : ceilings);
      return admission;
    } finally {
      if (admission?.kind !== "held") this.#recordCost(hold, 0);
    }
  }

  settle(charge: Charge): void {
    this.#recordCost(charge, charge.nanos ?? 0);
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
  taggedTotals = (from: string, to: string) => this.#store.taggedTotals(from, to);
  history = (limit: number) => this.#store.history(limit);
  flush = () => this.#store.flush();
  close = () => this.#store.close();

  #recordCost(hold: Hold | Charge, cost: Nanos): void {
    const { id, lastsUntil } = hold;
    if (lastsUntil && !this.#holds.has(id)) return;
    const { nanos: held = 0, ifLost: written = held } = this.#holds.get(id) ?? {};
    this.#holds.delete(id);
    this.#reserved -= held;
    this.#spent += cost;
    try {
      this.#journal.append(journalLine(hold, cost - written));
    } catch {
      // The reservation stays charged, and the next one will fail in the same way and stop the run.
    }
  }
}

const journalLine = ({ id, lastsUntil }: Hold | Charge, amount: Nanos) =>
  lastsUntil ? `${amount} ${id}` : `${amount}`;
const sumOf = (holds: Map<string, Nanos>) => [...holds.values()].reduce((sum, nanos) => sum + nanos, 0);

export interface JournalBalance {
  readonly spent: Nanos;
  /** The reservations that are still open, by id. */
  readonly lasting: Map<string, Nanos>;
}

/** A journal's sum is raised to `atLeast`, for what was spent before it was begun. */
export async function readJournal(journal: AppendLog, atLeast: Nanos): Promise<JournalBalance> {
  const lasting = new Map<string, Nanos>();
  let sum = 0;
  for await (const { bytes, isEnded, offset, number } of journal.lines()) {
    if (!isEnded) {
      journal.cutAt(offset);
      break;
    }
    const [figure, id] = String(bytes).split(" ");
    const amount = Number(figure);
    if (!Number.isSafeInteger(amount))
      throw new Error(`Line ${number} of ${journal.path} is not an amount, so what has been spent is unknown.`);
    sum += amount;
    if (id && !lasting.delete(id)) lasting.set(id, amount);
  }
  if (sum < atLeast) journal.append(String(atLeast - sum));
  return { spent: Math.max(sum, atLeast) - sumOf(lasting), lasting };
}
