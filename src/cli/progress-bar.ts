import type { Terminal } from "./terminal.js";

export interface Counts {
  readonly total: number;
  readonly ended: number;
  /** A part of `ended`. */
  readonly failed: number;
}

export function progressBar({ total, ended, failed }: Counts, width: number, terminal: Terminal): string {
  const endedCells = Math.floor((ended / total) * width);
  // Rounded up, so that even one failure shows.
  const failedCells = Math.min(Math.ceil((failed / total) * width), endedCells);
  return (
    terminal.paint("green", "█".repeat(endedCells - failedCells)) +
    terminal.paint("red", "x".repeat(failedCells)) +
    terminal.paint("dim", "·".repeat(width - endedCells))
  );
}
