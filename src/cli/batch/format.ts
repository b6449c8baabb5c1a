import type { Progress } from "../../batch/progress.js";
import { formatUsd } from "../../spend/budgets.js";
import { toNanos } from "../../spend/unit-prices.js";
import { formatCount } from "../counts.js";

export const formatDollars = (usd: number) => formatUsd(toNanos(usd));

/** An unknown price is never shown as $0. */
export function formatSpend({ spentUsd, unpriced }: Progress): string {
  if (unpriced === 0) return formatDollars(spentUsd);
  return spentUsd === 0 ? "cost unknown" : `${formatDollars(spentUsd)} + ${formatCount(unpriced)} unpriced`;
}

export function formatDuration(ms: number): string {
  const seconds = Math.ceil(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  if (minutes === 0) return `${seconds}s`;
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

export function formatRate(perSecond: number): string {
  return perSecond >= 1 ? `${perSecond.toFixed(perSecond < 10 ? 1 : 0)}/s` : `${(60 * perSecond).toFixed(1)}/min`;
}
