import type { Balance, Period } from "../../store/store.js";
import { appliesTo, type Budget } from "../budgets.js";
import type { Ledger } from "../ledger.js";
import { toUsd } from "../unit-prices.js";

export interface BudgetStatus {
  readonly name: string;
  readonly per: Period;
  /** Absent for a budget that everyone shares. */
  readonly tenant: string | undefined;
  readonly soft: boolean;
  readonly limitUsd: number;
  readonly spentUsd: number;
  readonly reservedUsd: number;
  /** Neither spent nor reserved. */
  readonly remainingUsd: number;
  /** Calls of this process that wait for its money. */
  readonly waiting: number;
  /** Of the limit that is spent: 1 is all of it. */
  readonly share: number;
  /** ISO 8601. Absent for a total. */
  readonly resetsAt: string | undefined;
}

/** One for each budget; for a budget that each tenant has, one for every tenant that has used it. */
export async function budgetStatuses(ledger: Ledger): Promise<BudgetStatus[]> {
  const { store, calendar, budgets, clock } = ledger;
  const now = clock.wallTime();
  const day = calendar.day(now);
  const statusesOf = async (budget: Budget) => {
    const { per, tenant } = budget;
    const resetsAt = calendar.resetsAt(per, now)?.toISOString();
    const balances =
      budget.scope === "each"
        ? (await store.tenants(day, per)).filter((used) => appliesTo(budget, used.tenant, budgets))
        : await store.balances(day, [{ per, tenant }]);
    return balances.map((balance) => budgetStatus(ledger, budget, balance, resetsAt));
  };
  return (await Promise.all(budgets.map(statusesOf))).flat();
}

export function budgetStatus(
  ledger: Ledger,
  budget: Budget,
  balance: Balance & { readonly tenant?: string },
  resetsAt: string | undefined,
): BudgetStatus {
  const { name, per, soft, nanos } = budget;
  const { spent, reserved, tenant = budget.tenant } = balance;
  return {
    name,
    per,
    tenant,
    soft,
    limitUsd: toUsd(nanos),
    spentUsd: toUsd(spent),
    reservedUsd: toUsd(reserved),
    remainingUsd: toUsd(Math.max(0, nanos - spent - reserved)),
    waiting: soft ? 0 : ledger.waitingFor({ per, tenant }),
    share: nanos === 0 ? 1 : spent / nanos,
    resetsAt,
  };
}
