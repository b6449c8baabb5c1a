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
const PEEK_BYTES = 1024;

/** JSON Lines, or one JSON array. */
export async function jsonRows(file: InputFile, defaults: LineDefaults): Promise<RowSource> {
  const isArray = await holdsArray(file);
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

/** A file that is named as JSON Lines may only have a list for its first line, so there the end must agree. */
async function holdsArray({ path, handle, size }: InputFile): Promise<boolean> {
  const textAt = async (position: number) => {
    const { buffer, bytesRead } = await handle.read({ position, length: PEEK_BYTES });
    return buffer.toString("utf8", 0, bytesRead).trim();
  };
  if (!(await textAt(0)).startsWith("[")) return false;
  return !/^\.(jsonl|ndjson)$/i.test(extname(path)) || (await textAt(Math.max(0, size - PEEK_BYTES))).endsWith("]");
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
