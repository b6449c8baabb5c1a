import { type Editable, type Sums, zeroSums } from "../../store/accounting.js";
import type { TaggedTotal, Total } from "../../store/store.js";
import { OTHER } from "../../store/tag-limits.js";
import { isDimension } from "../tags.js";
import { toUsd } from "../unit-prices.js";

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
  /** How much more it would have cost without the providers' prompt caches. */
  readonly cacheSavedUsd: number;
}

export interface SpendGroup extends SpendTotals {
  /** Its value for each name in `by`. That is empty for calls that lacked a tag. */
  readonly key: Readonly<Record<string, string>>;
}

const COLUMNS = Object.keys(zeroSums()) as (keyof Sums)[];

export function sum(totals: readonly Total[]): SpendTotals {
  const of = (field: keyof Sums) => totals.reduce((all, total) => all + total[field], 0);
  return {
    spentUsd: toUsd(of("spent")),
    calls: of("calls"),
    unpriced: of("unpriced"),
    inputTokens: of("inputTokens"),
    outputTokens: of("outputTokens"),
    failedUsd: toUsd(of("failed")),
    hedgeUsd: toUsd(of("hedged")),
    estimatedUsd: toUsd(of("estimated")),
    cacheSavedUsd: toUsd(of("saved")),
  };
}

export function sumsBy(totals: readonly Total[], name: "day" | "model" | "tenant"): Record<string, SpendTotals> {
  return Object.fromEntries([...grouped(totals, (total) => total[name])].map(([key, rows]) => [key, sum(rows)]));
}

/** One for each combination of values, in order of those. Together they come to the whole. */
export function groupsBy(
  by: readonly string[],
  totals: readonly Total[],
  tagged: readonly TaggedTotal[],
): SpendGroup[] {
  const keyOf = (total: TaggedTotal) => JSON.stringify(by.map((name) => [name, valueIn(total, name)]));
  return [...grouped([...tagged, ...untagged(totals, tagged)], keyOf)]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, rows]) => ({ key: Object.fromEntries(JSON.parse(key)), ...sum(rows) }));
}

function valueIn(total: TaggedTotal, name: string): string {
  if (isDimension(name)) return total[name];
  if (total.tags === null) return OTHER;
  return Object.hasOwn(total.tags, name) ? (total.tags[name] as string) : "";
}

/** What is left of each total without its tagged parts. */
function untagged(totals: readonly Total[], tagged: readonly TaggedTotal[]): TaggedTotal[] {
  const rowOf = ({ day, model, tenant }: Total) => JSON.stringify([day, model, tenant]);
  const rest = new Map<string, Editable<TaggedTotal>>(totals.map((total) => [rowOf(total), { ...total, tags: {} }]));
  for (const part of tagged) {
    const row = rest.get(rowOf(part));
    if (row) for (const column of COLUMNS) row[column] -= part[column];
  }
  return [...rest.values()].filter((row) => COLUMNS.some((column) => row[column] !== 0));
}

function grouped<Row>(rows: readonly Row[], keyOf: (row: Row) => string): Map<string, Row[]> {
  const groups = new Map<string, Row[]>();
  for (const row of rows) {
    const key = keyOf(row);
    if (!groups.get(key)?.push(row)) groups.set(key, [row]);
  }
  return groups;
}
