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
  const { total, answered, truncated, declined, empty, invalid, refused, failed, bad, remaining, resumed, submitted } =
    progress;
  const out = printable(output);
  const earlier = resumed > 0 ? ` (${formatCount(resumed)} from earlier runs)` : "";
  const row = (count: number, text: string) =>
    count > 0 ? [`  ${formatCount(count).padStart(formatCount(total).length)} ${text}`] : [];
  const lines = [
    terminal.paint("bold", `${formatCount(answered)} of ${counted(total, "line")} answered`) +
      `${earlier} in ${formatDuration(elapsedMs)}, ${formatSpend(progress)}. Results: ${out}`,
    ...row(truncated, "truncated: to redo them, raise --max-tokens, or their own caps with --rerun-changed"),
    ...row(declined, "refused by the model"),
    ...row(empty, "empty"),
    ...row(invalid, `not as the schema says, and will be tried by the next run: see ${out}.failed`),
    ...row(refused, `refused for good: see "error" in ${out}`),
    ...row(failed, `failed, and will be tried by the next run: see ${out}.failed`),
    ...row(bad, `bad, and will run once mended: see ${out}.failed`),
    ...row(Math.min(submitted, remaining), "at the provider, which goes on with them"),
    ...row(remaining - submitted, "still to do"),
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

const LONGEST_SHOWN = 4000;

function firstPrompt(first: Estimate["first"], terminal: Terminal): string[] {
  if (!first?.prompt) return [];
  const shown = (heading: string, text: string) => [
    terminal.paint("bold", heading),
    ...(text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN)}…` : text)
      .split("\n")
      .map((line) => `  ${printable(line)}`),
  ];
  const { system, text } = first.prompt;
  return [
    ...(system ? shown("System prompt:", system) : []),
    ...shown(`First prompt, from line ${first.line}:`, text),
    "",
  ];
}

export function estimateReport(
  { progress, targets, first }: Estimate,
  budgetUsd: number | undefined,
  terminal: Terminal,
) {
  const { total, bad, resumed, submitted, spentUsd } = progress;
  const sum = (name: keyof TargetEstimate) => [...targets.values()].reduce((all, each) => all + each[name], 0);
  const remaining = sum("lines");
  const waiting = submitted > 0 ? `${formatCount(submitted)} at the provider, ` : "";
  const lines = [
    ...firstPrompt(first, terminal),
    `${counted(total, "line")}: ${formatCount(remaining)} to run, ${formatCount(resumed)} done already, ${waiting}${formatCount(bad)} bad.`,
    ...table(COLUMNS, [...targets], terminal),
  ];
  if (sum("unpriced") < remaining)
    lines.push(
      `Estimated cost: ${formatDollars(sum("likelyUsd"))}, or ${formatDollars(sum("mostUsd"))} if every answer fills its cap.`,
    );
  if (sum("savingUsd") > 0)
    lines.push(`--provider-batch would save about ${formatDollars(sum("savingUsd"))}, and may take up to a day.`);
  if (sum("unpriced") > 0)
    lines.push(`The price of ${counted(sum("unpriced"), "line")} is unknown. Add it to prices in the configuration.`);
  if (budgetUsd !== undefined && spentUsd + sum("likelyUsd") > budgetUsd)
    lines.push(`The budget of ${formatDollars(budgetUsd)} would probably stop the run before its end.`);
  return [...lines, "Nothing was sent."];
}
