/** A rate that a fleet keeps together for one target. */
export interface SharedLimit {
  readonly unit: "requests" | "tokens";
  readonly perMinute: number;
}

/** Why an attempt may not go yet. */
export interface Delay {
  readonly ms: number;
  /** The provider asked another process for this pause. */
  readonly isPause: boolean;
}

/**
 * What processes share beyond money. Nothing here rejects or takes long: while the store is down each process carries
 * on by itself. A `target` may hold a key, and is never stored as it is.
 */
export interface Fleet {
  /** Takes one request and its tokens from the shared limits, unless it has to wait. */
  admit(target: string, limits: readonly SharedLimit[], tokens: number): Promise<Delay | undefined>;
  /** Takes tokens that were used beyond those admitted, or gives some back. */
  correct(target: string, limits: readonly SharedLimit[], tokens: number): void;
  /** Counts a request against a rate that may all be used at once. Gives the wait, 0 if none, or nothing while down. */
  spendRequest(name: string, perMinute: number): Promise<number | undefined>;
  pause(target: string, ms: number): void;
  /** Stores the state of `name` for `forMs`. False if it was already stored; always true while the store is down. */
  isNews(name: string, state: string, forMs: number): Promise<boolean>;
  close(): void;
}
