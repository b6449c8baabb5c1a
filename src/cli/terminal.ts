/** The part of `process.stdout` that commands use. A pipe or a file has only `write`. */
export interface Output {
  write(text: string): unknown;
  isTTY?: boolean;
  columns?: number;
  hasColors?(): boolean;
}

const STYLES = { bold: [1, 22], dim: [2, 22], red: [31, 39], green: [32, 39] };
export type Style = keyof typeof STYLES;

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

  paint(style: Style, text: string): string {
    const [on, off] = STYLES[style];
    return this.#colored && text ? `\x1b[${on}m${text}\x1b[${off}m` : text;
  }

  /** Prints for good, in place of the live lines. */
  print(...lines: string[]): void {
    const erase = this.#liveLines > 0 ? `\x1b[${this.#liveLines}F\x1b[J` : "";
    this.#output.write(erase + lines.map((line) => `${line}\n`).join(""));
    this.#liveLines = 0;
  }

  /** Shows lines until the next are shown or printed. Off a terminal it does nothing. */
  show(...lines: string[]): void {
    if (!this.#output.isTTY || process.env.TERM === "dumb") return;
    // Wrapping is off meanwhile, because a wrapped line would throw out the count of lines to erase.
    this.print(...lines.map((line) => `\x1b[?7l${line}\x1b[?7h`));
    this.#liveLines = lines.length;
  }
}

const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** Spells out whatever could move the cursor, break the line or reorder it. The escapes are JSON's. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
