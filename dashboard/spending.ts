import type { DashboardState, Period } from "./state.js";

/** A rate taken over less than this is noise. */
const SHORTEST_SAMPLE_MS = 10_000;

/** The running total at the end of each step, counted back from what has been spent by now. */
export function runningTotals(spentUsd: number, { steps }: Pick<Period, "steps">): number[] {
  let total = spentUsd;
  const latestFirst = steps.toReversed().map(({ costUsd }) => {
    const atEnd = total;
    total = Math.max(0, total - costUsd);
    return atEnd;
  });
  return latestFirst.reverse();
}

/** Over as much of the period as the gateway has run for. */
export function usdPerHour({ now, startedAt, period }: DashboardState): number | undefined {
  const sampleMs = now - Math.max(startedAt, period.from);
  return sampleMs < SHORTEST_SAMPLE_MS ? undefined : (period.total.costUsd * 3_600_000) / sampleMs;
}

/** The fullest of those that everyone shares. */
export const mainBudget = ({ spend }: DashboardState) => spend?.budgets.find(({ tenant }) => tenant === undefined);

export const budgetTone = (share: number) => (share >= 1 ? "bad" : share >= 0.8 ? "warn" : "rescue");
