import type { Database, Key } from "lmdb";
import { hasMoney, periodOf } from "../accounting.js";
import { PAGE_LENGTH, type Pages } from "../pages.js";
import { type Files, within } from "./files.js";

export function lmdbPages(files: () => Files): Pages {
  return {
    async *totals(day) {
      yield* scan(() => files().totals, day);
    },
    async *tenants(day, per) {
      for (const page of scan(() => files().balances, periodOf(day, per)))
        yield page.flatMap(({ tenant, ...balance }) =>
          tenant !== undefined && hasMoney(balance) ? { tenant, ...balance } : [],
        );
    },
  };
}

/** Each page is a read of its own, so that none is held open between them. */
function* scan<Value, Id extends Key>(database: () => Database<Value, Id>, first: string): Generator<Value[]> {
  let after: Key | undefined;
  do {
    const resumed = after === undefined ? {} : { start: after, exclusiveStart: true };
    const rows = [...database().getRange({ ...within(first), ...resumed, limit: PAGE_LENGTH })];
    after = rows[PAGE_LENGTH - 1]?.key;
    yield rows.map(({ value }) => value);
  } while (after !== undefined);
}
