import type { Admission, Ceiling, Charge, Hold, Store } from "./store.js";

/** The version of the stored format. A store with any other is refused. */
export const FORMAT = 1;

export type WriteOperation =
  | { readonly kind: "reserve"; readonly hold: Hold; readonly ceilings: readonly Ceiling[] }
  | { readonly kind: "settle"; readonly charge: Charge };

export interface Batch {
  /** Counts up. An unconfirmed batch is resent under the same number, without its `reserve` operations. */
  readonly number: number;
  readonly operations: readonly WriteOperation[];
  /** How long from now until the sender's holds expire. */
  readonly leaseMs: number;
}

/** Storage for spend that several processes share. Each instance is one owner of holds. */
export interface Backend extends Pick<Store, "balances" | "tenants" | "totals" | "taggedTotals" | "history"> {
  /**
   * In one transaction: charges the holds of dead owners, applies the operations in order, and renews the lease. Returns
   * an admission for each `reserve`. Batches come one at a time, and none may be applied twice or out of order.
   */
  commit(batch: Batch): Admission[] | Promise<Admission[]>;
  readonly pages?: Store["pages"];
  /** A synchronous `commit` can still be called while the process exits. */
  readonly isSynchronous: boolean;
  /** Closes files and sockets. Any later use opens them again, so that a late charge is not lost. */
  close(): Promise<void>;
}

export function wrongFormat(found: unknown): string {
  return `it has format ${found}, and this release of Stormjib reads format ${FORMAT}. Upgrade Stormjib.`;
}
