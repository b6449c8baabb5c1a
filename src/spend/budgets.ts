import type { Config } from "../config/schema.js";
import type { Account, Ceiling, Nanos, Period } from "../store/store.js";
import { toNanos, toUsd } from "./unit-prices.js";

export interface Budget {
  readonly name: string;
  readonly per: Period;
  readonly nanos: Nanos;
  /** Whose spend it limits: everyone's together, each tenant's apart, or that of `tenant`. */
  readonly scope: "everyone" | "each" | "named";
  readonly tenant: string | undefined;
  readonly soft: boolean;
  readonly allowUnmetered: boolean;
  readonly allowWhenStoreDown: boolean;
}

export interface BudgetCeiling extends Ceiling {
  readonly budget: Budget;
}

export const accountKey = ({ per, tenant }: Account): string => (tenant === undefined ? per : `${per} ${tenant}`);

const HOW_OFTEN = { day: "a day", month: "a month", total: "in total" };

export function formatUsd(nanos: Nanos): string {
  const usd = toUsd(nanos);
  return `$${usd.toFixed(Math.abs(usd) >= 1 ? 2 : 6).replace(/(\.\d\d\d*?)0+$/, "$1")}`;
}

export function readBudgets(budgets: Config["budgets"] = []): Budget[] {
  return budgets.map(({ usd = 0, per = "total", each, tenant, soft = false, name, ...allowed }) => {
    const { allowUnmetered = false, allowWhenStoreDown = false } = allowed;
    const nanos = toNanos(usd);
    const whose = each ? " for each tenant" : tenant === undefined ? "" : ` for ${tenant}`;
    const scope = each ? "each" : tenant === undefined ? "everyone" : "named";
    return {
      name: name ?? `${formatUsd(nanos)} ${HOW_OFTEN[per]}${whose}`,
      per,
      nanos,
      scope,
      tenant,
      soft,
      allowUnmetered,
      allowWhenStoreDown,
    };
  });
}

/** A tenant's own budget takes the place of the one that each tenant has for the same period. */
export function appliesTo(budget: Budget, tenant: string, all: readonly Budget[]): boolean {
  if (budget.scope !== "each") return budget.scope === "everyone" || budget.tenant === tenant;
  return !all.some((own) => own.tenant === tenant && own.per === budget.per && own.soft === budget.soft);
}

/** What a tenant's calls must fit under. */
export function ceilingsFor(tenant: string, budgets: readonly Budget[]): BudgetCeiling[] {
  return budgets
    .filter((budget) => !budget.soft && appliesTo(budget, tenant, budgets))
    .map((budget) => ({
      per: budget.per,
      nanos: budget.nanos,
      tenant: budget.scope === "everyone" ? undefined : tenant,
      budget,
    }));
}
