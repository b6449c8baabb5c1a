import { extname } from "node:path";
import { crc32 } from "node:zlib";
import { fields, parseJson } from "../../util/json.js";
import { type Line, readLines } from "../lines.js";
import { fieldText, LONGEST_LINE, readEntry } from "./entry.js";
import { readElements } from "./json-array.js";
import type { LineDefaults } from "./prompt-entry.js";
import type { InputFile, Row, RowSource } from "./rows.js";

/** Far more than any real record has fields. */
const MOST_COLUMNS = 5000;

/** JSON Lines, or one JSON array. */
export async function jsonRows(file: InputFile, defaults: LineDefaults): Promise<RowSource> {
  const { buffer, bytesRead } = await file.handle.read({ position: 0 });
  const isArray =
    !/^\.(jsonl|ndjson)$/i.test(extname(file.path)) && /^\s*\[/.test(buffer.toString("utf8", 0, bytesRead));
  const lines = () => (isArray ? readElements(file) : readLines(file.handle, file.size, LONGEST_LINE));
  return {
    async *rows() {
      for await (const line of lines()) yield rowOf(line, defaults);
    },
    async columns() {
      const names = new Set<string>();
      for await (const line of lines())
        for (const name of Object.keys(objectIn(line).value)) if (names.size < MOST_COLUMNS) names.add(name);
      return [...names];
    },
  };
}

function rowOf(line: Line, defaults: LineDefaults): Row {
  return {
    number: line.number,
    checksum: () => crc32(line.bytes ?? ""),
    entry: () => readEntry(line, defaults),
    cells(columns) {
      const { source, value } = objectIn(line);
      return columns.map((name) => (Object.hasOwn(value, name) ? fieldText(source, value, name) : ""));
    },
  };
}

function objectIn({ bytes }: Line) {
  const source = String(bytes ?? "").trim();
  return { source, value: fields(parseJson(source)) };
}
