import type { Spend } from "../../spend/report.js";
import type { SpendTotals } from "../../spend/reports/groups.js";
import { LATE, withTimeLimit } from "../../util/time-limit.js";
import { abridge } from "./abridge.js";
import type { Spender, SpendView } from "./state.js";

/** However many pages are open, the store is asked no more often than this. */
const FRESH_MS = 500;
/** The rest of the page is needed most when something is down, and that may be the store. */
const PATIENCE_MS = 1000;
const BUDGETS_SHOWN = 6;
const SPENDERS_SHOWN = 5;

/** Reads today's spend, one report at a time. */
export class SpendReader {
  readonly #report: () => Promise<Spend>;
  #view: Promise<SpendView | null> = Promise.resolve(null);
  #staleAt = -Infinity;

  constructor(report: () => Promise<Spend>) {
    this.#report = report;
  }

  /** `null` where the store fails or is slow. Its error may hold its address, and so goes no further. */
  read(): Promise<SpendView | null> {
    if (performance.now() < this.#staleAt) return this.#view;
    this.#staleAt = Infinity;
    this.#view = withTimeLimit(this.#refresh(), PATIENCE_MS).then((view) => (view === LATE ? null : view));
    return this.#view;
  }

  /** A report that comes late still serves the next reader. */
  async #refresh(): Promise<SpendView | null> {
    const view = await this.#report()
      .then(spendView)
      .catch(() => null);
    this.#view = Promise.resolve(view);
    this.#staleAt = performance.now() + FRESH_MS;
    return view;
  }
}

function spendView({ spentUsd, failedUsd, unpriced, budgets, byModel, byTenant }: Spend): SpendView {
  const shown = budgets
    .toSorted((a, b) => Number(a.tenant !== undefined) - Number(b.tenant !== undefined) || b.share - a.share)
    .slice(0, BUDGETS_SHOWN);
  return {
    spentUsd,
    failedUsd,
    unpriced,
    budgets: shown.map(({ name, tenant, soft, limitUsd, spentUsd, share, resetsAt }) => ({
      name,
      tenant: tenant && abridge(tenant),
      soft,
      limitUsd,
      spentUsd,
      share,
      resetsAt: resetsAt === undefined ? undefined : Date.parse(resetsAt),
    })),
    budgetCount: budgets.length,
    byModel: dearest(byModel),
    byTenant: dearest(byTenant),
  };
}

function dearest(totals: Readonly<Record<string, SpendTotals>>): Spender[] {
  return Object.entries(totals)
    .filter(([, { spentUsd }]) => spentUsd > 0)
    .sort(([, a], [, b]) => b.spentUsd - a.spentUsd)
    .slice(0, SPENDERS_SHOWN)
    .map(([name, { spentUsd }]) => ({ name: abridge(name), spentUsd }));
}
