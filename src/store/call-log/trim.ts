import { LAST, type LogTables, type Row, SCOPE_LENGTH } from "../gateway/tables.js";
import { fateOfKind, positionAt, scopeOf, shareOf, storedRow } from "./rows.js";
import { readRange } from "./search.js";

export interface Retention {
  readonly bytes: number;
  /** For calls that were answered at once, and for all others. */
  readonly keepMs: number;
  readonly keepFailedMs: number;
}

const BATCH = 200;
/** One step takes the heaviest shares down to this much of the heaviest's weight. */
const LEVEL = 0.95;
const LIGHTEST_ROW = 800;

/** Removes some calls that are past their age, and returns whether there may be more. */
export async function trimByAge(tables: LogTables, { keepMs, keepFailedMs }: Retention, now: number): Promise<boolean> {
  const rows = [
    ...(await oldest(tables, shareOf(scopeOf(), "direct"), positionAt(now - keepMs), BATCH)),
    ...(await oldest(tables, shareOf(scopeOf(), "failed"), positionAt(now - keepFailedMs), BATCH)),
  ];
  if (rows.length > 0) await tables.remove(rows);
  return rows.length >= BATCH;
}

/** While the log is too large, those who hold the most of it lose their oldest calls. */
export async function trimBySize(tables: LogTables, retention: Retention): Promise<void> {
  for (;;) {
    const { bytes, room, shares } = await tables.usage();
    let excess = bytes - Math.min(retention.bytes, room);
    if (excess <= 0) return;
    const level = LEVEL * (shares[0]?.[1] ?? 0);
    const heaviest = shares.filter(([, weight]) => weight > level);
    const most = Math.min(excess / LIGHTEST_ROW, BATCH) / heaviest.length;
    const candidates = await Promise.all(
      heaviest.map(([share, weight]) =>
        oldest(tables, share, LAST, Math.ceil(Math.min(most, (weight - level) / LIGHTEST_ROW))),
      ),
    );
    const rows: Row[] = [];
    for (const row of candidates.flat()) {
      if (excess > 0) rows.push(row);
      excess -= row.bytes;
    }
    if (rows.length === 0) return;
    await tables.remove(rows);
  }
}

async function oldest(tables: LogTables, share: string, to: string, limit: number): Promise<Row[]> {
  const scope = share.slice(0, SCOPE_LENGTH);
  const kinds = (await tables.kinds(scope)).filter((kind) => shareOf(scope, fateOfKind(kind)) === share);
  const read = await readRange(tables, { scope, kinds, from: "", to, limit, isNewestFirst: false });
  return read.flatMap(({ value }) => (value === undefined ? [] : storedRow(value)));
}
