import { type Books, type Editable, hasMoney, periodOf, zeroSums } from "./books.js";
import type { Account, Balance, Total } from "./store.js";

export const DAYS_KEPT = 62;
/** Tenants in a period, and pairs of model and tenant in a day, that get a row of their own. */
export const ROWS_KEPT = 1000;
/** The name under which the rest are summed. */
export const OTHER = "(other)";

/** Whether a budget is held against this tenant's account, which must then be kept apart at any cost in memory. */
export type IsBudgeted = (account: Account) => boolean;

/** All that is known of one period. Only days have totals. */
class Page {
  readonly everyone: Editable<Balance> = { spent: 0, reserved: 0 };
  readonly tenants = new Map<string, Editable<Balance>>();
  /** By model, then by tenant: two look-ups cost less than joining a key. */
  readonly totals = new Map<string, Map<string, Editable<Total>>>();
  totalCount = 0;
}

const NOTHING: Balance = { spent: 0, reserved: 0 };
const perOf = (period: string) => (period === "total" ? "total" : period.length === 7 ? "month" : "day");

/** Books of bounded size: old days are forgotten, and a crowd of names is summed as one. */
export class MemoryBooks implements Books {
  readonly #pages = new Map<string, Page>();
  readonly #isBudgeted: IsBudgeted;

  constructor(isBudgeted: IsBudgeted) {
    this.#isBudgeted = isBudgeted;
  }

  balance(period: string, tenant: string | undefined): Balance {
    const page = this.#pages.get(period);
    return (tenant === undefined ? page?.everyone : page?.tenants.get(tenant)) ?? NOTHING;
  }

  editBalance(period: string, tenant: string | undefined): Editable<Balance> {
    const { everyone, tenants } = this.#page(period);
    if (tenant === undefined) return everyone;
    const known = tenants.get(tenant);
    if (known) return known;
    const name = tenants.size < ROWS_KEPT || this.#isBudgeted({ per: perOf(period), tenant }) ? tenant : OTHER;
    const balance = tenants.get(name) ?? { spent: 0, reserved: 0 };
    tenants.set(name, balance);
    return balance;
  }

  editTotal(day: string, model: string, tenant: string): Editable<Total> {
    const page = this.#page(day);
    const known = page.totals.get(model)?.get(tenant);
    if (known) return known;
    if (page.totalCount >= ROWS_KEPT) {
      // A crowd of tenants must not hide which model the money went on.
      if (tenant !== OTHER) return this.editTotal(day, model, OTHER);
      if (model !== OTHER && page.totalCount >= ROWS_KEPT * 1.1) return this.editTotal(day, OTHER, OTHER);
    }
    const total = { day, model, tenant, ...zeroSums() };
    page.totals.set(model, (page.totals.get(model) ?? new Map()).set(tenant, total));
    page.totalCount++;
    return total;
  }

  tenants(period: string): (Balance & { tenant: string })[] {
    const tenants = this.#pages.get(period)?.tenants ?? [];
    return [...tenants].map(([tenant, balance]) => ({ tenant, ...balance })).filter(hasMoney);
  }

  totals(from: string, to: string): Total[] {
    return [...this.#pages]
      .filter(([period]) => from <= period && period <= to)
      .flatMap(([, page]) => [...page.totals.values()])
      .flatMap((byTenant) => [...byTenant.values()].map((total) => ({ ...total })));
  }

  #page(period: string): Page {
    let page = this.#pages.get(period);
    if (!page) {
      if (perOf(period) === "day") this.#makeRoomForDay();
      page = new Page();
      this.#pages.set(period, page);
    }
    return page;
  }

  #makeRoomForDay(): void {
    const [oldest, ...rest] = [...this.#pages.keys()].filter((period) => perOf(period) === "day").sort();
    if (oldest === undefined || rest.length + 1 < DAYS_KEPT) return;
    this.#pages.delete(oldest);
    const month = periodOf(oldest, "month");
    if (!rest.some((day) => day.startsWith(month))) this.#pages.delete(month);
  }
}
