import * as v from "valibot";
import { count, section, validate, wholeNumber } from "../config/validate.js";
import type { Balance, Charge, Period, Total } from "../store/store.js";
import { appliesTo, type Budget } from "./budgets.js";
import { daysBefore } from "./calendar.js";
import type { Ledger } from "./ledger.js";
import { toUsd } from "./unit-prices.js";

export interface SpendOptions {
  /** How many days to cover, ending today. Default 1. Budgets are always shown for their own period. */
  days?: number;
  /** How many of the latest charges to list in `recent`. Default 0. */
  calls?: number;
}

export interface SpendTotals {
  readonly spentUsd: number;
  /** Calls that were answered. */
  readonly calls: number;
  /** Attempts whose price is unknown, and which are therefore in no sum. */
  readonly unpriced: number;
  readonly inputTokens: number;
  readonly outputTokens: number;
  /** The part of `spentUsd` that went on attempts that failed, were aborted or died with their process. */
  readonly failedUsd: number;
  /** The part that went on the losers of hedged races. */
  readonly hedgeUsd: number;
  /** The part that is an estimate. */
  readonly estimatedUsd: number;
}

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

export interface ChargeSummary {
  readonly callId: string;
  readonly tenant: string;
  readonly model: string;
  /** `hedge` is the loser of a race, and `lost` an attempt whose process died. */
  readonly kind: "answer" | "failed" | "aborted" | "hedge" | "lost" | "correction";
  readonly inputTokens: number;
  readonly outputTokens: number;
  readonly estimated: boolean;
  /** ISO 8601. */
  readonly time: string;
  readonly costUsd: number | null;
}

export interface Spend extends SpendTotals {
  /** Today, in the budgets' time zone. */
  readonly day: string;
  readonly reservedUsd: number;
  readonly budgets: readonly BudgetStatus[];
  readonly byDay: Readonly<Record<string, SpendTotals>>;
  readonly byModel: Readonly<Record<string, SpendTotals>>;
  readonly byTenant: Readonly<Record<string, SpendTotals>>;
  readonly recent: readonly ChargeSummary[];
}

const optionsSchema = section({
  days: v.pipe(count(1), v.maxValue(36_500, "must be 36500 or less")),
  calls: wholeNumber,
});

export async function spendReport(ledger: Ledger, options: SpendOptions = {}): Promise<Spend> {
  const { days = 1, calls = 0 } = validate(optionsSchema, options);
  const { store, calendar } = ledger;
  const day = calendar.day(ledger.clock.wallTime());
  const [totals, [today], budgets, recent] = await Promise.all([
    store.totals(daysBefore(day, days - 1), day),
    store.balances(day, [{ per: "day", tenant: undefined }]),
    budgetStatuses(ledger),
    calls > 0 ? store.history(calls) : [],
  ]);
  return {
    day,
    ...sum(totals),
    reservedUsd: toUsd(today?.reserved ?? 0),
    budgets,
    byDay: sumsBy(totals, "day"),
    byModel: sumsBy(totals, "model"),
    byTenant: sumsBy(totals, "tenant"),
    recent: recent.map(summarize),
  };
}

/** One for each budget; for a budget that each tenant has, one for every tenant that has used it. */
async function budgetStatuses(ledger: Ledger): Promise<BudgetStatus[]> {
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
    return balances.map((balance) => status(ledger, budget, balance, resetsAt));
  };
  return (await Promise.all(budgets.map(statusesOf))).flat();
}

function status(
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

function sum(totals: readonly Total[]): SpendTotals {
  const of = (field: Exclude<keyof Total, "day" | "model" | "tenant">) =>
    totals.reduce((all, total) => all + total[field], 0);
  return {
    spentUsd: toUsd(of("spent")),
    calls: of("calls"),
    unpriced: of("unpriced"),
    inputTokens: of("inputTokens"),
    outputTokens: of("outputTokens"),
    failedUsd: toUsd(of("failed")),
    hedgeUsd: toUsd(of("hedged")),
    estimatedUsd: toUsd(of("estimated")),
  };
}

function sumsBy(totals: readonly Total[], field: "day" | "model" | "tenant"): Record<string, SpendTotals> {
  const groups = new Map<string, Total[]>();
  for (const total of totals) {
    if (!groups.has(total[field])) groups.set(total[field], []);
    groups.get(total[field])?.push(total);
  }
  return Object.fromEntries([...groups].map(([name, group]) => [name, sum(group)]));
}

function summarize(charge: Charge): ChargeSummary {
  const { at, callId, tenant, model, kind, inputTokens, outputTokens, nanos, estimated } = charge;
  const time = new Date(at).toISOString();
  const costUsd = nanos === null ? null : toUsd(nanos);
  return { time, callId, tenant, model, kind, inputTokens, outputTokens, costUsd, estimated };
}
