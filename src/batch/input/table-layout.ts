import { parse } from "csv-parse/sync";
import { quoted } from "../../util/clip.js";
import { BatchError } from "../batch-error.js";
import { columnsNamed, listed } from "./template.js";

const DELIMITERS = [",", ";", "\t", "|"];
const ROWS_SEARCHED = 200;

/** Spreadsheets write rows of uneven length, mixed line ends and stray quotes. */
export const PARSING = { relax_column_count: true, relax_quotes: true, record_delimiter: ["\r\n", "\n", "\r"] };

export interface TableLayout {
  readonly delimiter: string;
  /** The header's row, from 1. */
  readonly headerRow: number;
  readonly header: readonly string[];
  /** It was typed with a space after each delimiter, which is then no part of a cell. */
  readonly isSpaced: boolean;
}

export const filledWidth = (cells: readonly string[]) => cells.findLastIndex((cell) => cell.trim() !== "") + 1;

/**
 * Finds the header, which is the first row that has all of `names`, and the delimiter that makes it one. `head` is the
 * start of the file, and `usual` is the delimiter that its name suggests.
 */
export function findLayout(path: string, head: string, names: readonly string[], usual: string): TableLayout {
  const readings = [...new Set([usual, ...DELIMITERS])].map((delimiter) => {
    const rows: string[][] = parse(head, { ...PARSING, delimiter, to: ROWS_SEARCHED, skip_records_with_error: true });
    const hasNames = (cells: string[] = []) => names.every((name) => columnsNamed(name, cells).length > 0);
    const first = rows.findIndex((cells) => hasNames(cells));
    // A title may be a column's very name. It stands alone in its row, above the first row that has several cells.
    const wide = rows.findIndex((cells) => cells.filter((cell) => cell.trim()).length > 1);
    const at = hasNames(rows[wide]) ? wide : first;
    const header = rows[at] ?? [];
    const overflows = rows.slice(at + 1).some((cells) => filledWidth(cells) > header.length);
    return { delimiter, rows, first, header, headerRow: at + 1, overflows };
  });
  // A header of one column reads alike by every delimiter, and then the right one is any that splits no row.
  const [best] = readings
    .filter(({ headerRow }) => headerRow > 0)
    .sort((a, b) => a.first - b.first || b.header.length - a.header.length || +a.overflows - +b.overflows);
  if (!best) throw new BatchError(noHeader(path, readings, names));

  for (const name of names) {
    const meant = columnsNamed(name, best.header).map((at) => `column ${at + 1} (${quoted(best.header[at] ?? "")})`);
    if (meant.length > 1)
      throw new BatchError(`In ${path}, {{${name}}} could mean ${meant.join(" or ")}. Rename one of them.`);
  }
  const { delimiter, headerRow, header } = best;
  const isSpaced =
    delimiter !== "\t" &&
    header.length > 1 &&
    header.slice(1).every((cell) => cell.startsWith(" ")) &&
    header.every((cell) => !cell.endsWith(" "));
  return { delimiter, headerRow, isSpaced, header: isSpaced ? header.map((cell) => cell.trimStart()) : header };
}

function noHeader(path: string, readings: readonly { rows: string[][] }[], names: readonly string[]): string {
  const rows = readings.flatMap((reading) => reading.rows.filter(filledWidth).slice(0, 10));
  const lacking = (cells: readonly string[]) => names.filter((name) => columnsNamed(name, cells).length === 0);
  const [likely] = rows.sort((a, b) => lacking(a).length - lacking(b).length || filledWidth(b) - filledWidth(a));
  if (!likely) return `${path} is empty.`;
  const columns = likely.filter((cell) => cell.trim());
  const example = `--template 'Sum up: {{${columns.at(-1)?.trim().slice(0, 40)}}}'`;
  const advice = `Name the ones that make the prompt, as in ${example}.`;
  return `${path} has no column ${listed(lacking(likely))}. Its columns seem to be ${listed(columns)}. ${advice}`;
}
