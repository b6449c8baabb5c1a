import { figures } from "./figures.js";

/** Prints a row's results as a Markdown table, then each target as met or missed. Returns those verdicts. */
export function report(row, results) {
  const columns = Object.keys(Object.values(results)[0]);
  const header = ["", ...columns.map((column) => figures[column].label)];
  const body = Object.entries(results).map(([contender, measured]) => [
    contender,
    ...columns.map((column) => figures[column].format(measured[column])),
  ]);
  console.log(`\n${row.name}: ${row.title}\n\n${table(header, body)}`);

  const verdicts = row.targets.map((target) => target(results));
  if (verdicts.length > 0) console.log();
  for (const { met, text } of verdicts) console.log(`${met ? "met   " : "MISSED"}  ${text}`);
  return verdicts;
}

function table(header, body) {
  const widths = header.map((title, column) => Math.max(title.length, ...body.map((cells) => cells[column].length)));
  const rule = widths.map((width, column) => (column === 0 ? "-".repeat(width) : ":".padStart(width, "-")));
  const pad = (cell, column) => (column === 0 ? cell.padEnd(widths[column]) : cell.padStart(widths[column]));
  return [header, rule, ...body].map((cells) => `| ${cells.map(pad).join(" | ")} |`).join("\n");
}
