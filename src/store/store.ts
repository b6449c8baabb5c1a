import type { Pages } from "./pages.js";

/** Money is in whole nanodollars, which a double holds exactly up to nine million dollars. */
export type Nanos = number;

export type Period = "day" | "month" | "total";

/** A running sum that a budget can be held against: everyone's spend or one tenant's, over one period. */
export interface Account {
  readonly per: Period;
  /** `undefined` for everyone. */
  readonly tenant: string | undefined;
}

export interface Ceiling extends Account {
  readonly nanos: Nanos;
}

export interface Balance {
  readonly spent: Nanos;
  readonly reserved: Nanos;
}

/** Money set aside for one attempt. It counts in all six accounts of its day and tenant, with or without a budget. */
export interface Hold {
  /** Unique to the attempt. */
  readonly id: string;
  readonly callId: string;
  /** Epoch milliseconds. */
  readonly at: number;
  /** `YYYY-MM-DD` in the budgets' time zone. Its month is its first seven characters. */
  readonly day: string;
  readonly tenant: string;
  readonly model: string;
  readonly nanos: Nanos;
  /** What it is charged if its process dies. All of it by default. */
  readonly ifLost?: Nanos | undefined;
  /**
   * Epoch milliseconds. With this the hold outlives its process, and counts as lost only from then on. Any process
   * may settle it, with a charge that has this too, and a shared store books only the first such charge.
   */
  readonly lastsUntil?: number;
}

/** What one attempt cost. */
export interface Charge extends Omit<Hold, "nanos" | "ifLost"> {
  /** `null` where the price is unknown. */
  readonly nanos: Nanos | null;
  /** `lost` is a hold whose process died. A `correction` was booked by hand, and may be below zero. */
  readonly kind: "answer" | "failed" | "aborted" | "hedge" | "lost" | "correction";
  readonly estimated: boolean;
  /** How many answers it is for, where that is not one. */
  readonly calls?: number;
  readonly inputTokens: number;
  readonly outputTokens: number;
  /** What prompt caching saved, less what writing to the cache cost. */
  readonly saved?: Nanos | undefined;
  readonly tags?: Readonly<Record<string, string>> | undefined;
}

/**
 * - `held`: it fits under every ceiling, and has been set aside.
 * - `wait`: it would fit but for other holds.
 * - `over`: it does not fit in what is left unspent. This wins over a `wait` under another ceiling.
 */
export type Admission =
  | { readonly kind: "held" }
  | { readonly kind: "wait" | "over"; readonly ceilingIndex: number; readonly balance: Balance };

/** The charges of one day, model and tenant. */
export interface Total {
  readonly day: string;
  readonly model: string;
  readonly tenant: string;
  /** Charges of the kind `answer`. */
  readonly calls: number;
  /** Charges with no price. */
  readonly unpriced: number;
  readonly inputTokens: number;
  readonly outputTokens: number;
  readonly spent: Nanos;
  /** Parts of `spent`: on `failed`, `aborted` and `lost` attempts; on `hedge` ones; and by estimate. */
  readonly failed: Nanos;
  readonly hedged: Nanos;
  readonly estimated: Nanos;
  readonly saved: Nanos;
}

/** The part of a `Total` that had one set of tags. They are `null` for the sets that came past a day's limits. */
export interface TaggedTotal extends Total {
  readonly tags: Readonly<Record<string, string>> | null;
}

/** Where spend is kept. Whatever is asked of it sees every `settle` that this process called before. */
export interface Store {
  /** Checks and holds in one step, across all processes. Rejects, and promptly, when the store cannot be reached. */
  reserve(hold: Hold, ceilings: readonly Ceiling[]): Admission | Promise<Admission>;
  /**
   * Records a charge in place of the hold with its id, if there is one. It never throws and never waits: the write is
   * retried until it commits, and counts once. A `failed` charge of 0 with no tokens only releases the hold.
   */
  settle(charge: Charge): void;
  /** For the periods that `day` is in. */
  balances(day: string, accounts: readonly Account[]): Promise<Balance[]>;
  /** Every tenant that has spent or reserved anything in the period that `day` is in. */
  tenants(day: string, per: Period): Promise<(Balance & { readonly tenant: string })[]>;
  /** From one day to another, both included. */
  totals(from: string, to: string): Promise<Total[]>;
  taggedTotals(from: string, to: string): Promise<TaggedTotal[]>;
  /** Absent where `totals` and `tenants` are always quick. */
  readonly pages?: Pages | undefined;
  /** The latest charges, newest first. Only so many are kept. */
  history(limit: number): Promise<Charge[]>;
  /** Resolves when every `settle` so far is committed. Rejects if the store cannot be reached. */
  flush(): Promise<void>;
  /** Flushes, then closes files and sockets. */
  close(): Promise<void>;
}
