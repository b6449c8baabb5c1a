import * as v from "valibot";
import { flag, section, text, validate, wholeNumber } from "../config/validate.js";
import type { Charge } from "../store/store.js";
import type { Ledger } from "./ledger.js";
import { type BudgetStatus, budgetStatuses } from "./reports/budget-status.js";
import { toCsv } from "./reports/csv.js";
import { groupsBy, type SpendGroup, type SpendTotals, sum, sumsBy } from "./reports/groups.js";
import { rangeOf, rangeOptions } from "./reports/range.js";
import { DIMENSIONS, isDimension, TAG_NAME } from "./tags.js";
import { toUsd } from "./unit-prices.js";

export interface SpendOptions {
  /** How many days to cover, ending today. Default 1. Budgets are always shown for their own period. */
  days?: number;
  /** A month to cover instead, such as `"2027-01"`. */
  month?: string;
  /** The first and last day to cover instead, such as `"2027-01-31"`. The last is today by default. */
  from?: string;
  to?: string;
  /** What to sum by in `groups`: any of `"day"`, `"model"`, `"tenant"` and the names of tags. */
  by?: string | readonly string[] | undefined;
  /** Adds `csv`, which is by day, model and tenant unless `by` says otherwise. */
  csv?: boolean;
  /** How many of the latest charges to list in `recent`. Default 0. */
  calls?: number;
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
  readonly tags?: Readonly<Record<string, string>> | undefined;
}

export interface Spend extends SpendTotals {
  /** Today, in the budgets' time zone. */
  readonly day: string;
  /** The first and last day that the sums cover. */
  readonly from: string;
  readonly to: string;
  readonly reservedUsd: number;
  readonly budgets: readonly BudgetStatus[];
  readonly byDay: Readonly<Record<string, SpendTotals>>;
  readonly byModel: Readonly<Record<string, SpendTotals>>;
  readonly byTenant: Readonly<Record<string, SpendTotals>>;
  readonly groups: readonly SpendGroup[];
  /** The groups, for a spreadsheet. */
  readonly csv?: string;
  readonly recent: readonly ChargeSummary[];
}

const groupName = v.pipe(text, v.regex(TAG_NAME, 'must be "day", "model", "tenant" or the name of a tag'));
const optionsSchema = section({
  ...rangeOptions,
  by: v.pipe(
    v.unknown(),
    v.transform((by) => [by].flat()),
    v.array(groupName),
  ),
  csv: flag,
  calls: wholeNumber,
});

export async function spendReport(ledger: Ledger, options: SpendOptions = {}): Promise<Spend> {
  const { calls = 0, csv, by = csv ? DIMENSIONS : [], ...given } = validate(optionsSchema, options);
  const { store, calendar } = ledger;
  const day = calendar.day(ledger.clock.wallTime());
  const { from, to } = rangeOf(given, day);
  // Before the totals, so that a charge made in between counts as untagged, and no group is below zero.
  const tagged = by.every(isDimension) ? [] : await store.taggedTotals(from, to);
  const [totals, [today], budgets, recent] = await Promise.all([
    store.totals(from, to),
    store.balances(day, [{ per: "day", tenant: undefined }]),
    budgetStatuses(ledger),
    calls > 0 ? store.history(calls) : [],
  ]);
  const groups = by.length > 0 || csv ? groupsBy(by, totals, tagged) : [];
  return {
    day,
    from,
    to,
    ...sum(totals),
    reservedUsd: toUsd(today?.reserved ?? 0),
    budgets,
    byDay: sumsBy(totals, "day"),
    byModel: sumsBy(totals, "model"),
    byTenant: sumsBy(totals, "tenant"),
    groups,
    ...(csv && { csv: toCsv(by, groups) }),
    recent: recent.map(summarize),
  };
}

function summarize(charge: Charge): ChargeSummary {
  const { at, callId, tenant, model, kind, inputTokens, outputTokens, nanos, estimated, tags } = charge;
  const time = new Date(at).toISOString();
  const costUsd = nanos === null ? null : toUsd(nanos);
  return { time, callId, tenant, model, kind, inputTokens, outputTokens, costUsd, estimated, tags };
}
