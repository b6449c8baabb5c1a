import { printable, type Terminal } from "./terminal.js";

export interface Column<Row> {
  readonly heading: string;
  /** Figures are aligned to the right. */
  readonly isFigure?: boolean;
  /** However long, its cells are not shortened. */
  readonly isWhole?: boolean;
  cell(row: Row): string;
}

const MOST_CHARACTERS = 48;
const WIDE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}\uFF01-\uFF60]/u;

/** Lines of aligned columns under a heading. A cell may hold any text. A column with nothing in it is left out. */
export function table<Row>(columns: readonly Column<Row>[], rows: readonly Row[], terminal: Terminal): string[] {
  const filled = columns.flatMap(({ heading, isFigure, isWhole, cell }) => {
    const cells = rows.map((row) => printable(cell(row))).map((text) => (isWhole ? text : shortened(text)));
    return cells.some(Boolean) ? [aligned([heading, ...cells], isFigure)] : [];
  });
  return (filled[0] ?? []).map((_, index) => {
    const line = filled
      .map((cells) => cells[index])
      .join("  ")
      .trimEnd();
    return index === 0 ? terminal.paint("bold", line) : line;
  });
}

function aligned(cells: readonly string[], toRight = false): string[] {
  const width = cells.reduce((widest, cell) => Math.max(widest, widthOf(cell)), 0);
  return cells.map((cell) => {
    const padding = " ".repeat(width - widthOf(cell));
    return toRight ? padding + cell : cell + padding;
  });
}

function widthOf(text: string): number {
  return [...text.replace(/\p{Mn}/gu, "")].reduce((width, character) => width + (WIDE.test(character) ? 2 : 1), 0);
}

/** Long names tend to differ at their ends, so the middle goes. */
function shortened(text: string): string {
  const characters = [...text];
  if (characters.length <= MOST_CHARACTERS) return text;
  return [...characters.slice(0, MOST_CHARACTERS / 2 - 1), "…", ...characters.slice(-MOST_CHARACTERS / 2)].join("");
}
