import { open, stat } from "node:fs/promises";
import { LlmRequest } from "../../llm/request.js";
import { BatchError } from "../batch-error.js";
import type { Entry } from "./entry.js";
import { jsonRows } from "./json-rows.js";
import type { LineIndex } from "./line-index.js";
import type { LineDefaults, LineRequest } from "./prompt-entry.js";
import type { InputFile, Row, RowSource } from "./rows.js";
import { delimiterFor, TableRows } from "./table-rows.js";

export const WORKBOOK = /\.(xlsx?|xlsm|ods|numbers)$/i;

/** The file of requests, as long as it was when opened. Lines that are added later are for the next run. */
export class Input {
  readonly path: string;
  readonly source: RowSource;
  readonly #file: InputFile;

  private constructor(file: InputFile, source: RowSource) {
    this.path = file.path;
    this.source = source;
    this.#file = file;
  }

  static async open(path: string, defaults: LineDefaults, encoding?: string): Promise<Input> {
    const stats = await stat(path).catch((error: NodeJS.ErrnoException) => {
      throw error.code === "ENOENT" ? new BatchError(`${path} does not exist.`) : error;
    });
    if (!stats.isFile()) throw new BatchError(`${path} must be a file, since it is checked whole and then read again.`);
    if (WORKBOOK.test(path)) throw new BatchError(`${path} is a workbook. Save its sheet as "CSV UTF-8" first.`);
    const file = { path, handle: await open(path), size: stats.size };
    try {
      return new Input(
        file,
        await ((await isTable(file)) ? TableRows.open(file, defaults, encoding) : jsonRows(file, defaults)),
      );
    } catch (error) {
      await file.handle.close();
      throw error;
    }
  }

  /** The rows again, once they are in the index. Throws at one that passes `wants` and has changed since. */
  async *reread(index: LineIndex, wants: (line: number) => boolean): AsyncGenerator<Row> {
    for await (const row of this.source.rows()) {
      if (!wants(row.number)) continue;
      if (index.status(row.number) !== "none" && row.checksum() !== index.checksum(row.number))
        throw new Error(`line ${row.number} has changed since the run began.`);
      yield row;
    }
  }

  /** Likewise, for lines that are known to be good. */
  async *entries(index: LineIndex, wants: (line: number) => boolean): AsyncGenerator<Entry> {
    for await (const row of this.reread(index, wants)) yield row.entry() as Entry;
  }

  /** Whether `path` is this file, under any name or link. */
  async isAt(path: string): Promise<boolean> {
    const [own, other] = await Promise.all([
      this.#file.handle.stat({ bigint: true }),
      stat(path, { bigint: true }).catch(() => undefined),
    ]);
    return own.dev === other?.dev && own.ino === other.ino;
  }

  close(): Promise<void> {
    return this.#file.handle.close();
  }
}

/** Excel saves tab-separated text as `.txt`. Under any name, a file that begins with a JSON object is not a table. */
async function isTable({ path, handle }: InputFile): Promise<boolean> {
  if (!delimiterFor(path) && !/\.txt$/i.test(path)) return false;
  const { buffer, bytesRead } = await handle.read({ position: 0 });
  return !/^\s*(\[\s*)?\{\s*"/.test(buffer.toString("utf8", 0, bytesRead));
}

export function lineRequest(path: string, { source, parsed }: ReturnType<LineRequest["body"]>): LlmRequest {
  const headers = { "content-type": "application/json" };
  return new LlmRequest({ method: "POST", origin: "", path, headers, body: source, init: undefined }, parsed);
}
