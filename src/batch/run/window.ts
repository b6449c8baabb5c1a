import type { LineCall } from "./line-call.js";

/** Enough for 500 lines a second at 8 s an answer. */
export const DEFAULT_WINDOW = 4000;
const MOST_CHARACTERS = 32 * 1024 * 1024;

/** The lines that have been read and have no result yet: in flight, or queued in the engine. */
export class Window {
  readonly calls = new Set<LineCall>();
  readonly #mostLines: number;
  #characters = 0;
  #wake: (() => void) | undefined;

  constructor(mostLines: number) {
    this.#mostLines = mostLines;
  }

  get isFull(): boolean {
    return this.calls.size >= this.#mostLines || this.#characters >= MOST_CHARACTERS;
  }

  add(call: LineCall): void {
    this.calls.add(call);
    this.#characters += call.body.source.length;
  }

  remove(call: LineCall): void {
    this.calls.delete(call);
    this.#characters -= call.body.source.length;
    this.#wake?.();
  }

  async emptied(): Promise<void> {
    while (this.calls.size > 0) await this.nextRemoval();
  }

  /** Resolves when a line is removed. For one waiter at a time. */
  nextRemoval(): Promise<void> {
    return new Promise((resolve) => {
      this.#wake = resolve;
    });
  }
}
