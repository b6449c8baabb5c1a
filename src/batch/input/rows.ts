import type { FileHandle } from "node:fs/promises";
import type { BadLine, Entry } from "./entry.js";

/** An open file, as long as it was when opened. */
export interface InputFile {
  readonly path: string;
  readonly handle: FileHandle;
  readonly size: number;
}

/** A line, an array's element or a table's row. It is good only until the next is asked for. */
export interface Row {
  /** From 1, as an editor or a spreadsheet counts. */
  readonly number: number;
  /** Cheap, to tell whether it has changed since it was last read. */
  checksum(): number;
  /** `undefined` for a blank one. */
  entry(): Entry | BadLine | undefined;
  /** As many as `columns`, or fewer. */
  cells(columns: readonly string[]): readonly string[];
}

/** How a table is written. */
export interface Dialect {
  readonly delimiter: string;
  readonly hasBom: boolean;
  readonly lineEnd: string;
}

/** One kind of input. */
export interface RowSource {
  /** Absent unless it is a table. */
  readonly dialect?: Dialect;
  rows(): AsyncGenerator<Row>;
  /** Once `rows` has been read through. */
  columns(): Promise<readonly string[]>;
}
