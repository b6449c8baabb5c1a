import { asText } from "../../util/spreadsheet.js";
import type { SpendGroup, SpendTotals } from "./groups.js";

const COLUMNS: Readonly<Record<string, keyof SpendTotals>> = {
  spent_usd: "spentUsd",
  calls: "calls",
  input_tokens: "inputTokens",
  output_tokens: "outputTokens",
  failed_usd: "failedUsd",
  hedge_usd: "hedgeUsd",
  estimated_usd: "estimatedUsd",
  cache_saved_usd: "cacheSavedUsd",
  unpriced: "unpriced",
};

const textCell = (name: string) => (/^\w[\w./:@-]*$/.test(name) ? name : `"${asText(name).replaceAll('"', '""')}"`);
/** Exact, and never with an exponent. */
const numberCell = (amount: number) => amount.toFixed(9).replace(/\.?0+$/, "");

/** A heading, and a row for each group. */
export function toCsv(by: readonly string[], groups: readonly SpendGroup[]): string {
  const rows = groups.map((group) => [
    ...by.map((name) => textCell(group.key[name] ?? "")),
    ...Object.values(COLUMNS).map((field) => numberCell(group[field])),
  ]);
  return [[...by, ...Object.keys(COLUMNS)], ...rows].map((cells) => `${cells.join(",")}\n`).join("");
}
