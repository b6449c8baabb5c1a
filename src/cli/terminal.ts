import { styleText } from "node:util";
import { messageOf } from "../core/errors.js";

/** The part of `process.stdout` that commands use. A pipe or a file has only `write`. */
export interface Output {
  write(text: string): unknown;
  isTTY?: boolean;
  columns?: number;
  hasColors?(): boolean;
}

export type Style = "bold" | "dim" | "red" | "green";

/** Prints lines, and on a terminal keeps a few live ones beneath them. */
export class Terminal {
  readonly #output: Output;
  readonly #colored: boolean;
  #liveLines = 0;

  constructor(output: Output) {
    this.#output = output;
    this.#colored = output.hasColors?.() ?? false;
  }

  get columns(): number {
    return this.#output.columns || 80;
  }

  /** Whether lines can be redrawn. */
  get isLive(): boolean {
    return this.#output.isTTY === true && process.env.TERM !== "dumb";
  }

  paint(style: Style, text: string): string {
    return this.#colored && text ? styleText(style, text, { validateStream: false }) : text;
  }

  /** Prints for good, in place of the live lines. */
  print(...lines: string[]): void {
    const erase = this.#liveLines > 0 ? `\x1b[${this.#liveLines}F\x1b[J` : "";
    this.#output.write(erase + lines.map((line) => `${line}\n`).join(""));
    this.#liveLines = 0;
  }

  /** Shows lines until the next are shown or printed. Off a terminal it does nothing. */
  show(...lines: string[]): void {
    if (!this.isLive) return;
    // Wrapping is off meanwhile, because a wrapped line would throw out the count of lines to erase.
    this.print(...lines.map((line) => `\x1b[?7l${line}\x1b[?7h`));
    this.#liveLines = lines.length;
  }
}

/** Prints each line of an error's message to stderr. */
export function printError(error: unknown): void {
  for (const line of messageOf(error).split("\n")) process.stderr.write(`error: ${printable(line)}\n`);
}

const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** Spells out whatever could move the cursor, break the line or reorder it. The escapes are JSON's. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
