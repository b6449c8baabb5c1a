import type { BatchOutcome } from "../../batch/batch.js";
import type { Estimate, TargetEstimate } from "../../batch/dry-run.js";
import { counted, formatCount } from "../counts.js";
import { type Column, table } from "../table.js";
import { printable, type Terminal } from "../terminal.js";
import { formatDollars, formatDuration, formatSpend } from "./format.js";

const ADVICE: Readonly<Record<string, string>> = {
  interrupted: "Run the same command to resume.",
  outage: "Run the same command later to resume.",
  budget_exceeded: "Run it again with a higher budget to resume.",
};

export function summary(
  { progress, earlyEnd }: BatchOutcome,
  output: string,
  elapsedMs: number,
  terminal: Terminal,
): string[] {
  const { total, answered, refused, failed, bad, remaining, resumed } = progress;
  const out = printable(output);
  const earlier = resumed > 0 ? ` (${formatCount(resumed)} from earlier runs)` : "";
  const row = (count: number, text: string) =>
    count > 0 ? [`  ${formatCount(count).padStart(formatCount(total).length)} ${text}`] : [];
  const lines = [
    terminal.paint("bold", `${formatCount(answered)} of ${counted(total, "line")} answered`) +
      `${earlier} in ${formatDuration(elapsedMs)}, ${formatSpend(progress)}. Results: ${out}`,
    ...row(refused, `refused for good: see "error" in ${out}`),
    ...row(failed, `failed, and will be tried by the next run: see ${out}.failed`),
    ...row(bad, `bad, and will run once mended: see ${out}.failed`),
    ...row(remaining, "still to do"),
  ];
  if (!earlyEnd || remaining === 0) return lines;
  const advice = ADVICE[earlyEnd.code] ?? "Once that is put right, run the same command to resume.";
  return [...lines, `${terminal.paint("red", "Stopped:")} ${printable(earlyEnd.message)}`, advice];
}

type Row = readonly [target: string, estimate: TargetEstimate];

const priced = (usd: number, { lines, unpriced }: TargetEstimate) =>
  unpriced === lines ? "unknown" : formatDollars(usd);

const COLUMNS: readonly Column<Row>[] = [
  { heading: "Target", cell: ([target]) => target },
  { heading: "Lines", isFigure: true, cell: ([, { lines }]) => formatCount(lines) },
  { heading: "Likely", isFigure: true, cell: ([, sum]) => priced(sum.likelyUsd, sum) },
  { heading: "At most", isFigure: true, cell: ([, sum]) => priced(sum.mostUsd, sum) },
];

export function estimateReport({ progress, targets }: Estimate, budgetUsd: number | undefined, terminal: Terminal) {
  const { total, bad, resumed, remaining, spentUsd } = progress;
  const sum = (name: keyof TargetEstimate) => [...targets.values()].reduce((all, each) => all + each[name], 0);
  const lines = [
    `${counted(total, "line")}: ${formatCount(remaining)} to run, ${formatCount(resumed)} done already, ${formatCount(bad)} bad.`,
    ...table(COLUMNS, [...targets], terminal),
  ];
  if (sum("unpriced") < remaining)
    lines.push(
      `Estimated cost: ${formatDollars(sum("likelyUsd"))}, or ${formatDollars(sum("mostUsd"))} if every answer fills its cap.`,
    );
  if (sum("unpriced") > 0)
    lines.push(`The price of ${counted(sum("unpriced"), "line")} is unknown. Add it to prices in the configuration.`);
  if (budgetUsd !== undefined && spentUsd + sum("likelyUsd") > budgetUsd)
    lines.push(`The budget of ${formatDollars(budgetUsd)} would probably stop the run before its end.`);
  return [...lines, "Nothing was sent."];
}
