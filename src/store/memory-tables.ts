import { type Editable, hasMoney, periodOf, type SpendTables, zeroSums } from "./accounting.js";
import type { Account, Balance, TaggedTotal, Total } from "./store.js";
import { type Admits, OTHER } from "./tag-limits.js";

export const DAYS_KEPT = 62;
/** Tenants in a period, and pairs of model and tenant in a day, that get a row of their own. */
export const ROWS_KEPT = 1000;

/** Whether a budget applies to this tenant's account. If so it always gets its own row. */
export type IsBudgeted = (account: Account) => boolean;

/** The rows of one period. Only days have totals. */
class PeriodRows {
  readonly everyone: Editable<Balance> = { spent: 0, reserved: 0 };
  readonly tenants = new Map<string, Editable<Balance>>();
  /** By model, then by tenant: two look-ups cost less than joining a key. */
  readonly totals = new Map<string, Map<string, Editable<Total>>>();
  totalCount = 0;
  readonly tagged = new Map<string, Editable<TaggedTotal>>();
  readonly tagGroups = new Map<string, Set<string>>();
}

const ZERO_BALANCE: Balance = { spent: 0, reserved: 0 };
const perOf = (period: string) => (period === "total" ? "total" : period.length === 7 ? "month" : "day");

/** Tables of bounded size: old days are dropped, and names beyond `ROWS_KEPT` are summed under `OTHER`. */
export class MemoryTables implements SpendTables {
  readonly #periods = new Map<string, PeriodRows>();
  readonly #isBudgeted: IsBudgeted;

  constructor(isBudgeted: IsBudgeted) {
    this.#isBudgeted = isBudgeted;
  }

  balance(period: string, tenant: string | undefined): Balance {
    const rows = this.#periods.get(period);
    return (tenant === undefined ? rows?.everyone : rows?.tenants.get(tenant)) ?? ZERO_BALANCE;
  }

  editBalance(period: string, tenant: string | undefined): Editable<Balance> {
    const { everyone, tenants } = this.#rowsOf(period);
    if (tenant === undefined) return everyone;
    const known = tenants.get(tenant);
    if (known) return known;
    const name = tenants.size < ROWS_KEPT || this.#isBudgeted({ per: perOf(period), tenant }) ? tenant : OTHER;
    const balance = tenants.get(name) ?? { spent: 0, reserved: 0 };
    tenants.set(name, balance);
    return balance;
  }

  editTotal(day: string, model: string, tenant: string): Editable<Total> {
    const rows = this.#rowsOf(day);
    const known = rows.totals.get(model)?.get(tenant);
    if (known) return known;
    if (rows.totalCount >= ROWS_KEPT) {
      // Tenants are merged first, so that spend by model stays accurate.
      if (tenant !== OTHER) return this.editTotal(day, model, OTHER);
      if (model !== OTHER && rows.totalCount >= ROWS_KEPT * 1.1) return this.editTotal(day, OTHER, OTHER);
    }
    const total = { day, model, tenant, ...zeroSums() };
    rows.totals.set(model, (rows.totals.get(model) ?? new Map()).set(tenant, total));
    rows.totalCount++;
    return total;
  }

  editTagged({ day, model, tenant }: Total, tags: TaggedTotal["tags"]): Editable<TaggedTotal> {
    const { tagged } = this.#rowsOf(day);
    const key = JSON.stringify([model, tenant, tags]);
    const row = tagged.get(key) ?? { day, model, tenant, tags, ...zeroSums() };
    tagged.set(key, row);
    return row;
  }

  tagGroups(day: string): Admits {
    const { tagGroups } = this.#rowsOf(day);
    return (group, member, most) => {
      const members = tagGroups.get(group) ?? new Set();
      tagGroups.set(group, members);
      return (members.size < most ? members.add(member) : members).has(member);
    };
  }

  tenants(period: string): (Balance & { tenant: string })[] {
    const tenants = this.#periods.get(period)?.tenants ?? [];
    return [...tenants].map(([tenant, balance]) => ({ tenant, ...balance })).filter(hasMoney);
  }

  totals(from: string, to: string): Total[] {
    return this.#within(from, to)
      .flatMap((rows) => [...rows.totals.values()])
      .flatMap((byTenant) => [...byTenant.values()].map((total) => ({ ...total })));
  }

  taggedTotals(from: string, to: string): TaggedTotal[] {
    return this.#within(from, to).flatMap(({ tagged }) => [...tagged.values()].map((total) => ({ ...total })));
  }

  #within(from: string, to: string): PeriodRows[] {
    return [...this.#periods].filter(([period]) => from <= period && period <= to).map(([, rows]) => rows);
  }

  #rowsOf(period: string): PeriodRows {
    let rows = this.#periods.get(period);
    if (!rows) {
      if (perOf(period) === "day") this.#makeRoomForDay();
      rows = new PeriodRows();
      this.#periods.set(period, rows);
    }
    return rows;
  }

  #makeRoomForDay(): void {
    const [oldest, ...rest] = [...this.#periods.keys()].filter((period) => perOf(period) === "day").sort();
    if (oldest === undefined || rest.length + 1 < DAYS_KEPT) return;
    this.#periods.delete(oldest);
    const month = periodOf(oldest, "month");
    if (!rest.some((day) => day.startsWith(month))) this.#periods.delete(month);
  }
}
