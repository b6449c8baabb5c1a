import { progressBar } from "../progress-bar.js";
import type { Terminal } from "../terminal.js";
import type { Scenario } from "./scenarios.js";
import type { Tally } from "./traffic.js";

export interface Comparison {
  scenario: Scenario;
  plain: Tally;
  guarded: Tally;
  /** Calls that Stormjib's records show as answered after a failed attempt. */
  rescued: number;
  /** Calls that they show as answered by the backup. */
  translated: number;
}

const PLAIN = "Without Stormjib";
const GUARDED = "With Stormjib";
/** The room that a progress line needs beside its bar. */
const PROGRESS_TEXT_WIDTH = 52;
const NAME_WIDTH = 16;
const CELL_WIDTH = 8;
const COLUMNS = ["whole", "lost", "sent", "p95"];
const SIDE_WIDTH = COLUMNS.length * CELL_WIDTH;

export function introduction(terminal: Terminal): string[] {
  return [
    `${terminal.paint("bold", "Stormjib demo")}: the same streamed calls through the same outages, twice.`,
    "The providers are simulated, on this machine. No key is used.",
    "",
    `  ${PLAIN}  fetch with the official SDKs' default retry:`,
    `  ${" ".repeat(PLAIN.length)}  2 retries, after 0.5 s and 1 s`,
    `  ${GUARDED.padEnd(PLAIN.length)}  jib.fetch with its defaults, and stream.recover: "buffer"`,
  ];
}

export function heading({ name, story, calls }: Scenario, terminal: Terminal): string {
  return `${terminal.paint("bold", name)}: ${story} (${calls} calls)`;
}

export function progress({ scenario: { calls }, plain, guarded }: Comparison, terminal: Terminal): string[] {
  const line = (label: string, tally: Tally) => {
    const counts = [`${String(tally.whole).padStart(3)} whole`];
    if (tally.failed > 0) counts.push(terminal.paint("red", `${tally.failed} failed`));
    if (tally.cut > 0) counts.push(terminal.paint("red", `${tally.cut} cut short`));
    return `  ${label.padEnd(PLAIN.length)}  ${bar(tally, calls, terminal)} ${counts.join(", ")}`;
  };
  return [line(PLAIN, plain), line(GUARDED, guarded)];
}

function bar(tally: Tally, calls: number, terminal: Terminal): string {
  const width = Math.min(Math.max(terminal.columns - PROGRESS_TEXT_WIDTH - 2, 8), 40);
  const failed = lostIn(tally);
  return progressBar({ total: calls, ended: tally.whole + failed, failed }, width, terminal);
}

export function summary(comparisons: Comparison[], terminal: Terminal): string[] {
  const row = (name: string, ...sides: string[]) => name.padEnd(NAME_WIDTH - 2) + sides.join(" │");
  const cells = (values: (string | number)[]) => values.map((value) => String(value).padStart(CELL_WIDTH)).join("");
  const side = (tally: Tally) => cells([tally.whole, lostIn(tally), tally.requests, seconds(tally.p95Ms)]);
  const total = (of: (comparison: Comparison) => number) => comparisons.reduce((sum, each) => sum + of(each), 0);
  const lost = `${total(({ plain }) => lostIn(plain))} without Stormjib, ${total(({ guarded }) => lostIn(guarded))} with it`;
  return [
    terminal.paint("bold", row("", PLAIN.padStart(SIDE_WIDTH), GUARDED.padStart(SIDE_WIDTH))),
    row("", cells(COLUMNS), cells(COLUMNS)),
    ...comparisons.map(({ scenario, plain, guarded }) => row(scenario.name, side(plain), side(guarded))),
    "",
    terminal.paint("dim", "lost: failed, or cut short with no error. sent: requests to providers."),
    terminal.paint("dim", "p95: time to a whole answer, so lost calls are not in it."),
    "",
    terminal.paint("bold", `Lost, of ${total(({ scenario }) => scenario.calls)} calls: ${lost}.`),
    `Stormjib's call records show ${total(({ rescued }) => rescued)} that took more than one attempt,`,
    `and ${total(({ translated }) => translated)} that the OpenAI backup answered, translated into Anthropic streams.`,
  ];
}

const lostIn = ({ failed, cut }: Tally) => failed + cut;
const seconds = (ms: number | undefined) => (ms === undefined ? "-" : `${(ms / 1000).toFixed(2)} s`);
