import type { DashboardState, Period, SpendView } from "./state.js";

/** A rate taken over less than this is noise. */
const SHORTEST_SAMPLE_MS = 10_000;

/** The running total at the end of each step, counted back from now, and before a reset from what it had reached. */
export function runningTotals(spentUsd: number, { from, stepMs, steps }: Period, reset?: SpendView["reset"]): number[] {
  const totals: number[] = [];
  let total = spentUsd;
  for (let at = steps.length - 1; at >= 0; at--) {
    totals[at] = total;
    const start = from + at * stepMs;
    const hasReset = reset && start <= reset.at && reset.at < start + stepMs;
    total = hasReset ? reset.fromUsd : Math.max(0, total - (steps[at]?.costUsd ?? 0));
  }
  return totals;
}

/** Over as much of the period as anything is known about. */
export function usdPerHour({ now, startedAt, period }: DashboardState): number | undefined {
  const first = period.steps.findIndex(({ costUsd }) => costUsd > 0);
  const firstEnd = first < 0 ? Infinity : period.from + (first + 1) * period.stepMs;
  const knownSince = firstEnd <= startedAt ? firstEnd - period.stepMs : startedAt;
  const sampleMs = now - Math.max(knownSince, period.from);
  return sampleMs < SHORTEST_SAMPLE_MS ? undefined : (period.total.costUsd * 3_600_000) / sampleMs;
}

/** The fullest of those that everyone shares. */
export const mainBudget = ({ spend }: DashboardState) => spend?.budgets.find(({ scope }) => scope === "everyone");

/** The budgets' day, which may not be the reader's. */
export const today = (spend: SpendView | null) => (spend ? `today, ${spend.timeZone}` : "today");

export const budgetTone = (share: number) => (share >= 1 ? "bad" : share >= 0.8 ? "warn" : "rescue");
