/** One call of the log, as it is stored. */
export interface Row {
  readonly id: string;
  readonly value: string;
  /** About what it takes in the store, index and all. */
  readonly bytes: number;
  /** Whose share of the log it counts against, and by how much. */
  readonly share: string;
  readonly weight: number;
  /** It is listed at this `position` under this `kind`, in each of these `scopes`. Each has a fixed length. */
  readonly scopes: readonly string[];
  readonly kind: string;
  readonly position: string;
}

/** The positions from `from` up to, but not including, `to`, in these kinds of one scope. */
export interface Range {
  readonly scope: string;
  readonly kinds: readonly string[];
  readonly from: string;
  readonly to: string;
  /** For each kind. */
  readonly limit: number;
  readonly isNewestFirst: boolean;
}

export interface Usage {
  readonly bytes: number;
  /** The most that the place can spare for the log. */
  readonly room: number;
  /** The heaviest first. */
  readonly shares: readonly (readonly [share: string, weight: number])[];
}

export const SCOPE_LENGTH = 10;
export const KIND_LENGTH = 13;
/** Sorts after every character of a scope, a kind or a position. */
export const LAST = "~";
export const SHARES_LISTED = 32;

/** The call log's storage. Adding a row that is there, or removing one that is not, does nothing. */
export interface LogTables {
  add(rows: readonly Row[]): Promise<void>;
  remove(rows: readonly Row[]): Promise<void>;
  values(ids: readonly string[]): Promise<(string | undefined)[]>;
  kinds(scope: string): Promise<string[]>;
  /** In no order. */
  positions(range: Range): Promise<string[]>;
  usage(): Promise<Usage>;
}

/** A small text that is kept for a while, under a name within a group. */
export interface Note {
  readonly group: string;
  readonly name: string;
  readonly value: string;
  readonly forMs: number;
  /** One that is there already keeps its value, and only lasts longer. */
  readonly keepsFirst?: boolean;
}

export interface Notes {
  write(notes: readonly Note[]): Promise<void>;
  /** For each group, its values by name. */
  read(groups: readonly string[]): Promise<Record<string, string>[]>;
}

/** What gateways keep beside the ledger, and apart from it. Any request may reject. */
export interface GatewayStore {
  readonly log: LogTables;
  readonly notes: Notes;
  close(): Promise<void>;
}

/** How much each share's weight changes when these rows come (1) or go (-1). */
export function weightChanges(rows: readonly Row[], sign: 1 | -1): Map<string, number> {
  const changes = new Map<string, number>();
  for (const { share, weight } of rows) changes.set(share, (changes.get(share) ?? 0) + sign * weight);
  return changes;
}
