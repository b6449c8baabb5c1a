import type { Admission, Ceiling, Charge, Hold, Store } from "./store.js";

/** The version of the stored format. A store with any other is refused. */
export const FORMAT = 1;

export type WriteOperation =
  | { readonly kind: "reserve"; readonly hold: Hold; readonly ceilings: readonly Ceiling[] }
  | { readonly kind: "settle"; readonly charge: Charge };

export interface Batch {
  /** Counts up. A batch whose fate is unknown comes again under the same number, without its `reserve` steps. */
  readonly number: number;
  readonly steps: readonly WriteOperation[];
  /** For how long from now the sender's holds are to be left alone. */
  readonly leaseMs: number;
}

/** A place that several processes keep their spend in. Each instance is one owner of holds. */
export interface Backend extends Pick<Store, "balances" | "tenants" | "totals" | "history"> {
  /**
   * In one transaction: charges the holds of dead owners, takes the steps in order, and renews the lease. Gives an
   * admission for each `reserve` step. Batches come one at a time, and none may be applied twice or out of turn.
   */
  commit(batch: Batch): Admission[] | Promise<Admission[]>;
  /** A synchronous `commit` can still be called while the process exits. */
  readonly isSynchronous: boolean;
  /** Lets go of files and sockets. Any later use opens them again, so that a straggler's charge is not lost. */
  close(): Promise<void>;
}

export function wrongFormat(found: unknown): string {
  return `it has format ${found}, and this release of Stormjib reads format ${FORMAT}. Upgrade Stormjib.`;
}
