import { LAST, type LogTables, type Range } from "../gateway/tables.js";
import type { CallFilter, CallPage, LoggedCall } from "./call.js";
import { callIn, idAt, matches, mayMatch, positionAt, scopeOf } from "./rows.js";

/** A search that has read this many calls in vain says where it got to. Only mixed kinds can bring that about. */
const MOST_MISSES = 3000;
const LARGEST_READ = 500;
const LONGEST_ID = 100;

export async function findCall(tables: LogTables, id: string): Promise<LoggedCall | undefined> {
  const plain = id.trim().toLowerCase();
  const [value] = plain && plain.length <= LONGEST_ID ? await tables.values([plain]) : [];
  return value === undefined ? undefined : callIn(value);
}

export async function findCalls(tables: LogTables, filter: CallFilter, limit: number): Promise<CallPage> {
  const scope = scopeOf(filter.tenant, filter.tag);
  const kinds = (await tables.kinds(scope)).filter((kind) => mayMatch(kind, filter));
  const from = positionAt(filter.from ?? 0);
  let [to = LAST] = [filter.before ?? LAST, filter.to === undefined ? LAST : positionAt(filter.to)].sort();
  const calls: LoggedCall[] = [];
  for (let misses = 0; misses < MOST_MISSES; ) {
    const wanted = Math.min(LARGEST_READ, limit + 1 + misses);
    const read = await readRange(tables, { scope, kinds, from, to, limit: wanted, isNewestFirst: true });
    for (const { position, value } of read) {
      const call = value === undefined ? undefined : callIn(value);
      if (!call || !matches(call, filter)) misses++;
      else if (calls.length === limit) return { calls, next: to };
      else calls.push(call);
      to = position;
    }
    if (read.length < wanted) return { calls, next: undefined };
  }
  return { calls, next: to };
}

/** The first of a range, over all its kinds together. A call that has just been removed has no value. */
export async function readRange(tables: LogTables, range: Range) {
  const oldestFirst = (await tables.positions(range)).sort();
  const positions = (range.isNewestFirst ? oldestFirst.reverse() : oldestFirst).slice(0, range.limit);
  const values = await tables.values(positions.map(idAt));
  return positions.map((position, at) => ({ position, value: values[at] }));
}
