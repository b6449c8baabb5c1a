import type { Balance, Period, Store, Total } from "./store.js";

/**
 * Reads that no number of tenants makes long. A row may come in parts, on several pages, with zeros for the rest; and
 * what changes during a read may be seen either way.
 */
export interface Pages {
  totals(day: string): AsyncIterable<readonly Total[]>;
  tenants(day: string, per: Period): AsyncIterable<readonly (Balance & { readonly tenant: string })[]>;
}

export const PAGE_LENGTH = 400;

export function pagesOf(store: Store): Pages {
  return (
    store.pages ?? {
      async *totals(day) {
        yield await store.totals(day, day);
      },
      async *tenants(day, per) {
        yield await store.tenants(day, per);
      },
    }
  );
}
