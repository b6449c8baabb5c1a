import { existsSync } from "node:fs";
import { stringify } from "csv-stringify/sync";
import { fields, type JsonObject, text } from "../../util/json.js";
import type { SchemaCheck } from "../../util/schema-check.js";
import { asText } from "../../util/spreadsheet.js";
import { withCleanup } from "../cleanup.js";
import type { CheckedInput } from "../input/check-input.js";
import type { Input } from "../input/input.js";
import type { LineIndex } from "../input/line-index.js";
import type { Dialect, Row } from "../input/rows.js";
import { delimiterFor } from "../input/table-rows.js";
import { columnsNamed } from "../input/template.js";
import type { Listener } from "../progress.js";
import { judgeAnswer } from "./answer.js";
import { AppendLog } from "./append-log.js";
import type { OutputPaths } from "./paths.js";
import { readResult, type SavedResult } from "./result.js";
import { replaceTable } from "./table-file.js";

const RESULT_COLUMNS = ["answer", "stop_reason", "error", "cost_usd"];
const CHUNK_CHARACTERS = 256 * 1024;
/** Whatever any spreadsheet may take for the end of a cell, after which a formula could begin. */
const SEPARATOR = /[,;\t\r\n]/;

export interface TableParts {
  readonly paths: OutputPaths;
  readonly input: Input;
  readonly checked: CheckedInput;
  readonly schema: JsonObject | undefined;
  readonly check: SchemaCheck | undefined;
  readonly listener: Listener;
}

/** Writes OUT: each row of the input, in its order, with its result beside it. */
export function writeTable(parts: TableParts): Promise<void> {
  const { paths, checked, listener } = parts;
  return withCleanup(async (closeLater) => {
    const finders: ResultFinder[] = [];
    for (const path of [paths.results, paths.failed].filter(existsSync))
      finders.push(await locateResults(closeLater(await AppendLog.open(path, "r")), checked.index));
    const resultOf = (line: number) => finders[0]?.(line) ?? finders[1]?.(line);
    const keptAs = await replaceTable(paths.out, paths.digest, tableText(parts, resultOf));
    if (keptAs) listener.notice(`${paths.out} had been edited, so that version is kept as ${keptAs}.`);
  });
}

type ResultFinder = (line: number) => SavedResult | undefined;

/** Keeps only where each line's latest result is. */
async function locateResults(log: AppendLog, index: LineIndex): Promise<ResultFinder> {
  const offsets = new Float64Array(index.lastLine + 1);
  const lengths = new Uint32Array(index.lastLine + 1);
  for await (const { bytes = "", offset } of log.lines()) {
    const result = readResult(String(bytes));
    const line = result && index.lineOf(result.id);
    if (!line || index.fingerprint(line) !== result.fingerprint) continue;
    offsets[line] = offset;
    lengths[line] = bytes.length;
  }
  return (line) => (lengths[line] ? readResult(log.read(offsets[line] as number, lengths[line])) : undefined);
}

async function* tableText(parts: TableParts, resultOf: ResultFinder): AsyncGenerator<string> {
  const { paths, input, checked, schema } = parts;
  const { delimiter, hasBom, lineEnd } = dialectFor(paths.out, input.source.dialect);
  const options = { delimiter, record_delimiter: lineEnd, quoted_match: SEPARATOR };
  const columns = await input.source.columns();
  const properties = Object.keys(fields(schema?.properties));

  let records = [withNewColumns(columns, [...properties.map(asText), ...RESULT_COLUMNS])];
  let characters = 0;
  if (hasBom) yield "\uFEFF";
  for await (const row of input.reread(checked.index, () => true)) {
    const added = resultCells(row, resultOf(row.number), properties, parts);
    if (!added) continue;
    const cells = row.cells(columns);
    const record = [...columns.map((_, at) => cells[at] ?? ""), ...added.map(asText)];
    records.push(record);
    for (const cell of record) characters += cell.length + 1;
    if (characters < CHUNK_CHARACTERS) continue;
    yield stringify(records, options);
    [records, characters] = [[], 0];
  }
  yield stringify(records, options);
}

/** `undefined` for a blank line. */
function resultCells(row: Row, result: SavedResult | undefined, properties: string[], { checked, check }: TableParts) {
  const onlyError = (error: string) => [...properties.map(() => ""), "", "", error, ""];
  if (checked.index.status(row.number) === "none") {
    const entry = row.entry();
    return entry && onlyError(`bad_line: ${checked.badLineOf(entry).problem}`);
  }
  if (!result) return onlyError("not_run: it has no result yet");
  const { quality, text: answer, stop, problem, value } = judgeAnswer(result.body, check);
  const { code, message } = result.error;
  const error = result.isAnswer ? problem && `${quality}: ${problem}` : `${code}: ${message}`;
  const values = properties.map((name) => (value && Object.hasOwn(value, name) ? cellOf(value[name]) : ""));
  return [...values, answer, stop, error ?? "", result.costUsd?.toFixed(9).replace(/\.?0+$/, "") ?? ""];
}

const cellOf = (value: unknown) => (value === null || value === "" ? "" : (text(value) ?? JSON.stringify(value)));

/** A name that is taken gets a number. */
function withNewColumns(columns: readonly string[], added: readonly string[]): string[] {
  const all = [...columns];
  for (const name of added) {
    let free = name;
    for (let count = 2; columnsNamed(free, all).length > 0; count++) free = `${name}_${count}`;
    all.push(free);
  }
  return all;
}

/** As the input was saved, so that whatever opened that opens this. */
function dialectFor(out: string, input: Dialect = { delimiter: ",", hasBom: false, lineEnd: "\n" }): Dialect {
  const usual = delimiterFor(out) ?? ",";
  return { ...input, delimiter: usual === "," && input.delimiter === ";" ? ";" : usual };
}
