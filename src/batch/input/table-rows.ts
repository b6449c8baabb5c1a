import { extname } from "node:path";
import { pipeline } from "node:stream";
import { crc32 } from "node:zlib";
import { CsvError, parse } from "csv-parse";
import { ID_FIELD } from "../../apis/batch/request-line.js";
import { BatchError } from "../batch-error.js";
import { readChunks } from "../lines.js";
import { type BadLine, type Entry, LONGEST_LINE } from "./entry.js";
import { type LineDefaults, PROMPT_FIELDS, readPrompt, templateNames } from "./prompt-entry.js";
import type { Dialect, InputFile, Row, RowSource } from "./rows.js";
import { filledWidth, findLayout, PARSING, type TableLayout } from "./table-layout.js";
import { columnsNamed } from "./template.js";

const HEAD_BYTES = 256 * 1024;
/** The parser holds all the rows of a chunk at once. */
const CHUNK_BYTES = 64 * 1024;
const DELIMITER_BY_EXTENSION = new Map([
  [".csv", ","],
  [".tsv", "\t"],
  [".tab", "\t"],
]);

/** `undefined` for a name that is no table's. */
export const delimiterFor = (path: string) => DELIMITER_BY_EXTENSION.get(extname(path).toLowerCase());

/** CSV or TSV. With no template, its columns are the fields of a prompt. */
export class TableRows implements RowSource {
  readonly dialect: Dialect;
  readonly #file: InputFile;
  readonly #encoding: string;
  readonly #layout: TableLayout;
  readonly #defaults: LineDefaults;
  /** Where the templates' values are, and the fields that say how to ask. */
  readonly #values: readonly (readonly [string, number])[];
  readonly #fields: readonly (readonly [string, number])[];
  #widest = 0;

  static async open(file: InputFile, defaults: LineDefaults, encoding?: string): Promise<TableRows> {
    const { buffer, bytesRead } = await file.handle.read(Buffer.alloc(HEAD_BYTES), { position: 0 });
    // Excel's "Unicode Text" says so in its byte-order mark.
    const label = encoding ?? (buffer.readUInt16LE() === 0xfeff ? "utf-16le" : "utf-8");
    const head = new TextDecoder(label, { ignoreBOM: true }).decode(buffer.subarray(0, bytesRead), { stream: true });
    return new TableRows(file, defaults, label, head);
  }

  private constructor(file: InputFile, defaults: LineDefaults, encoding: string, head: string) {
    const names = templateNames(defaults);
    const needed = defaults.template ? names : ["prompt", ...names];
    const layout = findLayout(file.path, head.replace(/^\uFEFF/, ""), needed, delimiterFor(file.path) ?? "\t");
    const places = (wanted: Iterable<string>) =>
      [...wanted].flatMap((name) => columnsNamed(name, layout.header).map((at) => [name, at] as const));
    this.#file = file;
    this.#encoding = encoding;
    this.#layout = layout;
    this.#defaults = defaults;
    this.#values = places(names);
    this.#fields = places(defaults.template ? [ID_FIELD] : PROMPT_FIELDS);
    this.dialect = {
      delimiter: layout.delimiter,
      // Without one, Excel takes UTF-8 for the local code page.
      hasBom: head.startsWith("\uFEFF") || encoding !== "utf-8",
      lineEnd: /\r?\n/.exec(head)?.[0] ?? "\n",
    };
  }

  async *rows(): AsyncGenerator<Row> {
    const { delimiter, headerRow, isSpaced: ltrim } = this.#layout;
    const records = pipeline(
      this.#text(),
      parse({ ...PARSING, delimiter, ltrim, max_record_size: LONGEST_LINE }),
      () => {},
    );
    let number = 0;
    try {
      for await (const cells of records as AsyncIterable<string[]>) {
        if (++number <= headerRow || filledWidth(cells) === 0) continue;
        this.#widest = Math.max(this.#widest, filledWidth(cells));
        yield this.#row(number, cells);
      }
    } catch (error) {
      if (!(error instanceof CsvError)) throw error;
      const row = Number(error.records) + 1;
      throw new BatchError(`Row ${row} of ${this.#file.path} opens a quote that is not closed, or is over 32 MB long.`);
    }
  }

  /** Cells beyond the header get columns with no name. */
  async columns(): Promise<readonly string[]> {
    const { header } = this.#layout;
    return Array.from({ length: Math.max(header.length, this.#widest) }, (_, at) => header[at] ?? "");
  }

  #row(number: number, cells: readonly string[]): Row {
    return {
      number,
      checksum: () => crc32(cells.join("\0")),
      entry: () => this.#entry(number, cells),
      cells: () => cells,
    };
  }

  #entry(line: number, cells: readonly string[]): Entry | BadLine {
    const { header, delimiter } = this.#layout;
    // A line break in a cell is the same prompt, whichever system saved it.
    const read = ([name, at]: readonly [string, number]) => [name, (cells[at] ?? "").replace(/\r\n?/g, "\n")] as const;
    const given = Object.fromEntries(this.#fields.map(read).filter(([, cell]) => cell.trim() !== ""));
    const id = given[ID_FIELD] ?? given.id ?? `row-${line}`;
    const request =
      filledWidth(cells) > header.length
        ? `it has ${filledWidth(cells)} cells, and the header has ${header.length}; quote a cell that holds ${JSON.stringify(delimiter)}`
        : readPrompt(given, new Map(this.#values.map(read)), this.#defaults);
    return typeof request === "string" ? { line, id, problem: request } : { line, id, ...request };
  }

  async *#text(): AsyncGenerator<string> {
    const { path, handle, size } = this.#file;
    const decoder = new TextDecoder(this.#encoding, { fatal: true });
    try {
      for await (const chunk of readChunks(handle, size, CHUNK_BYTES)) yield decoder.decode(chunk, { stream: true });
      yield decoder.decode();
    } catch (error) {
      if (!(error instanceof TypeError)) throw error;
      const advice = 'Save it as "CSV UTF-8", or name its encoding, as in --encoding windows-1252';
      throw new BatchError(`${path} is not in ${this.#encoding.toUpperCase()}. ${advice}.`);
    }
  }
}
