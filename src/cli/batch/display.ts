import type { Listener, Progress } from "../../batch/progress.js";
import { type Output, printable, Terminal } from "../terminal.js";
import { figure, pace, span, spending } from "./figures.js";

const REDRAW_MS = 200;
const PLAIN_LINE_MS = 10_000;
/** The rate is that of the last minute, so that it follows a limit that changes. */
const RATE_MS = 60_000;
const LONGEST_MESSAGE = 400;
const WIDEST_BAR = 60;

/** Shows a run as it goes: a bar on a terminal, and elsewhere a plain line now and then. */
export class Display implements Listener {
  readonly #terminal: Terminal;
  readonly #isLive: boolean;
  readonly #samples: { at: number; remaining: number }[] = [];
  #linesToName: number;
  #startedAt: number | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(output: Output, mostLinesNamed: number) {
    this.#terminal = new Terminal(output);
    this.#isLive = output.isTTY === true && process.env.TERM !== "dumb";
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
    this.#timer = setInterval(() => this.#draw(progress), this.#isLive ? REDRAW_MS : PLAIN_LINE_MS).unref();
  }

  close(): void {
    clearInterval(this.#timer);
    this.#terminal.print();
  }

  #draw(progress: Progress): void {
    const { total, answered, unanswered, remaining } = progress;
    const rate = this.#rate(remaining);
    const status = [
      `${figure(answered)}/${figure(total)} done`,
      `${figure(unanswered)} failed`,
      ...(rate > 0 ? [pace(rate), `${span((1000 * remaining) / rate)} left`] : []),
      spending(progress),
    ].join(", ");
    if (this.#isLive) this.#terminal.show(this.#bar(progress), status);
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

  #bar({ total, unanswered, remaining }: Progress): string {
    const terminal = this.#terminal;
    const width = Math.min(Math.max(terminal.columns - 6, 4), WIDEST_BAR);
    const share = total === 0 ? 1 : 1 - remaining / total;
    const filled = Math.floor(share * width);
    // Rounded up, so that even one failure shows.
    const failed = Math.min(Math.ceil((unanswered / (total || 1)) * width), filled);
    const cells =
      terminal.paint("green", "█".repeat(filled - failed)) +
      terminal.paint("red", "x".repeat(failed)) +
      terminal.paint("dim", "·".repeat(width - filled));
    return `${cells} ${Math.floor(100 * share)}%`;
  }
}
