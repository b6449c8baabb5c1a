import type { Listener, Progress } from "../../batch/progress.js";
import { formatCount } from "../counts.js";
import { progressBar } from "../progress-bar.js";
import { type Output, printable, Terminal } from "../terminal.js";
import { formatDuration, formatRate, formatSpend } from "./format.js";

const REDRAW_MS = 200;
const PLAIN_LINE_MS = 10_000;
/** The rate is that of the last minute, so that it follows a limit that changes. */
const RATE_MS = 60_000;
const LONGEST_MESSAGE = 400;
const WIDEST_BAR = 60;

/** Shows a run as it goes: a bar on a terminal, and elsewhere a plain line now and then. */
export class Display implements Listener {
  readonly #terminal: Terminal;
  readonly #samples: { at: number; remaining: number }[] = [];
  #linesToName: number;
  #startedAt: number | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(output: Output, mostLinesNamed: number) {
    this.#terminal = new Terminal(output);
    this.#linesToName = mostLinesNamed;
  }

  get hasStarted(): boolean {
    return this.#startedAt !== undefined;
  }

  get elapsedMs(): number {
    return performance.now() - (this.#startedAt ?? 0);
  }

  lineFailed(line: number, message: string): void {
    const shown = message.length > LONGEST_MESSAGE ? `${message.slice(0, LONGEST_MESSAGE)}…` : message;
    if (this.#linesToName > 0)
      this.#terminal.print(`${this.#terminal.paint("red", `line ${line}:`)} ${printable(shown)}`);
    if (this.#linesToName-- === 0) this.notice("More lines have failed. The summary says where to find them.");
  }

  notice(message: string): void {
    this.#terminal.print(printable(message));
  }

  follow(progress: Progress): void {
    this.#startedAt = performance.now();
    this.#draw(progress);
    this.#timer = setInterval(() => this.#draw(progress), this.#terminal.isLive ? REDRAW_MS : PLAIN_LINE_MS).unref();
  }

  close(): void {
    clearInterval(this.#timer);
    this.#terminal.print();
  }

  #draw(progress: Progress): void {
    const { total, answered, unanswered, remaining, submitted, submittedAndRun } = progress;
    const rate = this.#rate(remaining - submittedAndRun);
    const status = [
      `${formatCount(answered)}/${formatCount(total)} done`,
      `${formatCount(unanswered)} failed`,
      ...(submitted > 0
        ? [`${formatCount(submitted)} at the provider, of which ${formatCount(submittedAndRun)} run`]
        : []),
      ...(rate > 0 ? [formatRate(rate), `${formatDuration((1000 * (remaining - submittedAndRun)) / rate)} left`] : []),
      formatSpend(progress),
    ].join(", ");
    if (this.#terminal.isLive) this.#terminal.show(this.#bar(progress), status);
    else this.#terminal.print(status);
  }

  /** Lines a second. */
  #rate(remaining: number): number {
    const at = performance.now();
    this.#samples.push({ at, remaining });
    const first = this.#samples[0] ?? { at, remaining };
    if (at - first.at > RATE_MS) this.#samples.shift();
    return at > first.at ? (1000 * (first.remaining - remaining)) / (at - first.at) : 0;
  }

  #bar({ total, unanswered, remaining, submittedAndRun }: Progress): string {
    const width = Math.min(Math.max(this.#terminal.columns - 6, 4), WIDEST_BAR);
    const ended = Math.min(total, total - remaining + submittedAndRun);
    const bar = progressBar({ total, ended, failed: unanswered }, width, this.#terminal);
    return `${bar} ${Math.floor((100 * ended) / total)}%`;
  }
}
