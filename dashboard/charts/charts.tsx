import { answered, concluded, FATES } from "../fates.js";
import { compact, count, duration, usd } from "../format.js";
import { STORE_IS_DOWN } from "../panels/spend.js";
import { mainBudget, runningTotals, today } from "../spending.js";
import type { DashboardState, Fate } from "../state.js";
import { Chart } from "./chart.js";
import type { Trace } from "./plot-options.js";

const ALWAYS_LISTED: readonly Fate[] = ["direct", "retried", "switched", "failed"];

export function CallsChart({ state: { period } }: { state: DashboardState }) {
  const { total, steps, stepMs } = period;
  const traces = (Object.keys(FATES) as Fate[])
    .filter((fate) => total[fate] > 0 || ALWAYS_LISTED.includes(fate))
    .map(
      (fate): Trace => ({
        label: fate === "direct" ? "First try" : FATES[fate].label,
        tone: FATES[fate].tone,
        shape: "bars",
        values: steps.map((step) => step[fate]),
        overall: total[fate],
      }),
    );
  return (
    <Chart
      title="Calls"
      aside={`per ${duration(stepMs)}`}
      period={period}
      traces={traces}
      format={count}
      formatTick={compact}
      empty={concluded(total) + total.aborted === 0 && "No calls in this range."}
    />
  );
}

export function LatencyChart({ state: { period } }: { state: DashboardState }) {
  const { total, steps } = period;
  const traces: Trace[] = [
    { label: "Median", tone: "rescue", shape: "area", values: steps.map(({ p50Ms }) => p50Ms), overall: total.p50Ms },
    { label: "p95", tone: "backup", shape: "line", values: steps.map(({ p95Ms }) => p95Ms), overall: total.p95Ms },
  ];
  return (
    <Chart
      title="Latency"
      aside="to first content, waits included"
      period={period}
      traces={traces}
      format={duration}
      formatTick={(ms) => (ms < 1000 ? `${Number(ms.toFixed(1))} ms` : `${Number((ms / 1000).toFixed(2))} s`)}
      empty={answered(total) === 0 && "No answers in this range."}
    />
  );
}

export function SpendChart({ state }: { state: DashboardState }) {
  const { period, spend } = state;
  const budget = mainBudget(state);
  const spentUsd = (budget ?? spend)?.spentUsd ?? null;
  const values = spentUsd === null ? period.steps.map(() => null) : runningTotals(spentUsd, period, spend?.reset);
  const traces: Trace[] = [{ label: "Spent", tone: "rescue", shape: "area", values, overall: spentUsd }];
  if (budget) {
    const { limitUsd } = budget;
    traces.push({
      label: "Budget",
      tone: "bad",
      shape: "limit",
      values: values.map(() => limitUsd),
      overall: limitUsd,
    });
  }
  return (
    <Chart
      title="Spend"
      aside={budget ? `against ${budget.name}` : today(spend)}
      period={period}
      traces={traces}
      format={usd}
      formatTick={(amount) => `$${amount >= 1000 ? compact(amount) : Number(amount.toPrecision(3))}`}
      empty={!spend && STORE_IS_DOWN}
    />
  );
}
