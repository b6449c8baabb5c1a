import type { BudgetStatus, ChargeSummary, Spend, SpendGroup, SpendTotals } from "../../index.js";
import { counted, formatCount } from "../counts.js";
import { type Column, table } from "../table.js";
import type { Terminal } from "../terminal.js";

export interface Layout {
  readonly by: readonly string[] | undefined;
  readonly timeZone: string;
}

type Group = readonly [name: string, totals: SpendTotals];
type Money = (usd: number) => string;

/** A breakdown shows its dearest rows only. */
const MOST_GROUPS = 20;

const words = <Row>(heading: string, cell: (row: Row) => string): Column<Row> => ({ heading, cell });
const figure = <Row>(heading: string, cell: (row: Row) => string): Column<Row> => ({ heading, cell, isFigure: true });

/** Gives all of these sums the same decimals, enough to show two digits of the least. No cost is ever shown as zero. */
function moneyFor(sums: readonly number[]): Money {
  const least = sums.reduce((lowest, usd) => (usd === 0 ? lowest : Math.min(lowest, Math.abs(usd))), 1);
  const digits = least >= 0.1 ? 2 : least >= 0.001 ? 4 : 6;
  const { format } = new Intl.NumberFormat("en-US", {
    style: "currency",
    currency: "USD",
    minimumFractionDigits: digits,
  });
  const step = 10 ** -digits;
  return (usd) => (usd > 0 && usd < step / 2 ? `<${format(step)}` : format(usd));
}

const money: Money = (usd) => moneyFor([usd])(usd);

export function report(spend: Spend, { by, timeZone }: Layout, terminal: Terminal): string[] {
  // Swedish dates are ISO 8601's.
  const clock = new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "medium" });
  const localTime = (iso: string) => clock.format(new Date(iso));
  const { from, to } = spend;
  const days = (Date.parse(to) - Date.parse(from)) / 86_400_000 + 1;
  const period = days > 1 ? `The ${formatCount(days)} days to ${to}` : to === spend.day ? `Today, ${to}` : to;
  const byDay = Object.entries(spend.byDay).sort(([a], [b]) => a.localeCompare(b));
  const sections = [
    [terminal.paint("bold", `${period} (${timeZone})`), ...summary(spend)],
    budgetTable(spend.budgets, localTime, terminal),
    ...(by
      ? [groupTable(by.join(" / "), spend.groups.map(labelled), terminal)]
      : [
          groupTable("Day", days > 1 ? byDay : [], terminal),
          dearest("Model", spend.byModel, terminal),
          dearest("Tenant", spend.byTenant, terminal),
        ]),
    chargeTable(spend.recent, localTime, terminal),
  ];
  return sections.flatMap((lines) => (lines.length > 0 ? ["", ...lines] : [])).slice(1);
}

const labelled = (group: SpendGroup): Group => [
  Object.values(group.key)
    .map((value) => value || "(none)")
    .join(" / "),
  group,
];

function summary(spend: Spend): string[] {
  const { spentUsd, reservedUsd, calls, failedUsd, hedgeUsd, estimatedUsd, cacheSavedUsd: saved, unpriced } = spend;
  const parts = `${money(failedUsd)} on failed attempts, ${money(hedgeUsd)} on hedges, ${money(estimatedUsd)} estimated`;
  return [
    `${money(spentUsd)} spent, ${counted(calls, "call")} answered, ${money(reservedUsd)} reserved`,
    ...(spentUsd > 0 ? [`Of that spend: ${parts}`] : []),
    ...(saved === 0 ? [] : [`Prompt caching ${saved > 0 ? "saved" : "cost"} ${money(Math.abs(saved))}`]),
    ...(unpriced > 0
      ? [`In no sum: ${counted(unpriced, "attempt")} with an unknown price (see the prices option)`]
      : []),
  ];
}

function budgetTable(
  budgets: readonly BudgetStatus[],
  localTime: (iso: string) => string,
  terminal: Terminal,
): string[] {
  // Precise enough to show a small share of the least limit.
  const usd = moneyFor(budgets.map(({ limitUsd }) => limitUsd / 10));
  const columns: Column<BudgetStatus>[] = [
    words("Budget", ({ name, soft }) => (soft ? `${name} (soft)` : name)),
    words("Tenant", ({ tenant }) => tenant ?? ""),
    figure("Limit", ({ limitUsd }) => usd(limitUsd)),
    figure("Spent", ({ spentUsd }) => usd(spentUsd)),
    figure("Reserved", ({ reservedUsd }) => usd(reservedUsd)),
    figure("Remaining", ({ remainingUsd }) => usd(remainingUsd)),
    // Rounded down, so that 100% means that nothing is left.
    figure("Used", ({ share }) => (share > 0 && share < 0.01 ? "<1%" : `${Math.floor(share * 100 + 1e-9)}%`)),
    words("Resets", ({ resetsAt }) => (resetsAt ? localTime(resetsAt).replace(" 00:00:00", "") : "never")),
  ];
  return table(columns, budgets, terminal);
}

function dearest(heading: string, totals: Spend["byModel"], terminal: Terminal): string[] {
  const groups = Object.entries(totals).sort(([, a], [, b]) => b.spentUsd - a.spentUsd || b.calls - a.calls);
  const lines = groupTable(heading, groups.slice(0, MOST_GROUPS), terminal);
  const more = groups.length - MOST_GROUPS;
  return more > 0 ? [...lines, terminal.paint("dim", `and ${formatCount(more)} more, which --json lists`)] : lines;
}

function groupTable(heading: string, groups: readonly Group[], terminal: Terminal): string[] {
  const usd = moneyFor(groups.map(([, { spentUsd }]) => spentUsd));
  const columns: Column<Group>[] = [
    words(heading, ([name]) => name),
    figure("Calls", ([, { calls }]) => formatCount(calls)),
    figure("Tokens in", ([, { inputTokens }]) => formatCount(inputTokens)),
    figure("Tokens out", ([, { outputTokens }]) => formatCount(outputTokens)),
    figure("Spent", ([, { spentUsd, unpriced }]) => (spentUsd === 0 && unpriced > 0 ? "unknown" : usd(spentUsd))),
    figure("Unpriced", ([, { unpriced }]) => (unpriced > 0 ? formatCount(unpriced) : "")),
  ];
  return table(columns, groups, terminal);
}

function chargeTable(
  charges: readonly ChargeSummary[],
  localTime: (iso: string) => string,
  terminal: Terminal,
): string[] {
  const usd = moneyFor(charges.map(({ costUsd }) => costUsd ?? 0));
  const columns: Column<ChargeSummary>[] = [
    words("Time", ({ time }) => localTime(time)),
    words("Model", ({ model }) => model),
    words("Tenant", ({ tenant }) => tenant),
    figure("In", ({ inputTokens }) => formatCount(inputTokens)),
    figure("Out", ({ outputTokens }) => formatCount(outputTokens)),
    figure("Cost", ({ costUsd }) => (costUsd === null ? "unknown" : usd(costUsd))),
    words("Note", ({ kind, estimated, tags }) =>
      [kind === "correction" ? tags?.note : kind !== "answer" && kind, estimated && "estimated"]
        .filter(Boolean)
        .join(", "),
    ),
  ];
  return table(columns, charges, terminal);
}
