import type { Budget } from "../../spend/budgets.js";
import { daysBefore } from "../../spend/calendar.js";
import type { Ledger } from "../../spend/ledger.js";
import { budgetStatus } from "../../spend/reports/budget-status.js";
import { toUsd } from "../../spend/unit-prices.js";
import type { Balance } from "../../store/store.js";
import { withTimeLimit } from "../../util/time-limit.js";
import { abridge } from "../abridge.js";
import { type Survey, survey } from "./spend-survey.js";
import type { BudgetView, SpendView } from "./state.js";

/** A survey of a small store ends within this. That of a large one serves a later reader. */
const SURVEY_PATIENCE_MS = 250;
/** After a survey, the next waits for this many times as long as that took. */
const REST_FACTOR = 2;
const BUDGETS_SHOWN = 6;
const SPENDERS_SHOWN = 5;
const NO_MONEY: Balance = { spent: 0, reserved: 0 };

/** Reads today's spend. Sums and budgets are read afresh, at a cost that the number of tenants does not change. */
export class SpendReader {
  readonly #closing = new AbortController();
  #survey: Survey | undefined;
  #surveyDueAt = 0;

  /** Rejects while the store is down. */
  async read(ledger: Ledger): Promise<SpendView> {
    const { store, calendar, budgets, clock } = ledger;
    const now = clock.wallTime();
    const day = calendar.day(now);
    await store.flush();
    if (performance.now() >= this.#surveyDueAt) await withTimeLimit(this.#resurvey(ledger, day), SURVEY_PATIENCE_MS);
    const found = this.#survey?.day === day ? this.#survey : undefined;

    const accounts = budgets.flatMap((budget) => {
      const fullest = found?.budgets.get(budget.name)?.fullest.map(([tenant]) => tenant) ?? [];
      const tenants = budget.scope === "each" && fullest.length > 0 ? fullest : [budget.tenant];
      return tenants.map((tenant) => ({ budget, per: budget.per, tenant }));
    });
    const [today = NO_MONEY, ...balances] = await store.balances(day, [{ per: "day", tenant: undefined }, ...accounts]);
    const views = accounts
      .map(({ budget, tenant }, at) => budgetView(ledger, budget, tenant, balances[at] ?? NO_MONEY, now))
      .sort((a, b) => Number(b.scope === "everyone") - Number(a.scope === "everyone") || b.share - a.share);
    const per = views[0]?.scope === "everyone" ? views[0].per : "day";
    const yesterday = daysBefore(day, 1);
    const [before = NO_MONEY] = await store.balances(yesterday, [{ per, tenant: undefined }]);
    const dayStart = calendar.resetsAt("day", now - 86_400_000)?.getTime() ?? now;
    const isNewPeriod = dayStart <= now && (per === "day" || (per === "month" && day.endsWith("-01")));
    const users = budgets.reduce((sum, { name }) => sum + Math.max(1, found?.budgets.get(name)?.users ?? 0), 0);
    return {
      spentUsd: toUsd(today.spent),
      timeZone: calendar.timeZone,
      reset: isNewPeriod ? { at: dayStart, fromUsd: toUsd(before.spent) } : undefined,
      budgets: views.slice(0, BUDGETS_SHOWN),
      budgetCount: Math.max(users, views.length),
      breakdown: found && breakdownOf(found),
    };
  }

  close(): void {
    this.#closing.abort();
  }

  async #resurvey(ledger: Ledger, day: string): Promise<void> {
    const startedAt = performance.now();
    this.#surveyDueAt = Infinity;
    this.#survey = await survey(ledger, day, this.#closing.signal).catch(() => this.#survey);
    this.#surveyDueAt = performance.now() + REST_FACTOR * (performance.now() - startedAt);
  }
}

function budgetView(
  ledger: Ledger,
  budget: Budget,
  tenant: string | undefined,
  used: Balance,
  now: number,
): BudgetView {
  const { per, scope } = budget;
  // One that each tenant has, and that none has used yet.
  const isUnused = scope === "each" && tenant === undefined;
  const status = budgetStatus(ledger, budget, isUnused ? NO_MONEY : { ...used, tenant }, undefined);
  return {
    ...status,
    scope,
    tenant: tenant && abridge(tenant),
    waiting: isUnused ? 0 : status.waiting,
    resetsAt: ledger.calendar.resetsAt(per, now)?.getTime(),
  };
}

function breakdownOf({ failed, unpriced, models, tenants }: Survey): SpendView["breakdown"] {
  const spenders = (ranking: Survey["models"]) =>
    ranking.slice(0, SPENDERS_SHOWN).map(([name, nanos]) => ({ name: abridge(name), spentUsd: toUsd(nanos) }));
  return { failedUsd: toUsd(failed), unpriced, byModel: spenders(models), byTenant: spenders(tenants) };
}
