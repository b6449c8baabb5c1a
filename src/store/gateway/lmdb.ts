import type { Database, RootDatabase } from "lmdb";
import { withTimeLimit } from "../../util/time-limit.js";
import { loadLmdb } from "../lmdb/load.js";
import {
  type GatewayStore,
  KIND_LENGTH,
  LAST,
  type LogTables,
  type Note,
  type Notes,
  type Range,
  type Row,
  SHARES_LISTED,
  weightChanges,
} from "./tables.js";

export const GATEWAY_FILE = "gateway.mdb";
/** Where the log's size is kept among the shares' weights. No share has this name. */
const TOTAL = "!";
/** The ledger is on the same disk, and must never be the one to find it full. */
const SPARED_BYTES = 64 * 2 ** 20;
/** After a commit has failed, lmdb waits for its flush for ever. */
const CLOSE_MS = 1000;

/** A file of its own in the store's folder. Commits happen on lmdb's thread, and never hold the ledger's lock. */
export function inFolder(folder: string): GatewayStore {
  const fs = process.getBuiltinModule("node:fs");
  fs.mkdirSync(folder, { recursive: true });
  // With batching by turn, a commit that fails rejects a promise of lmdb's own, which would end the process.
  const root = loadLmdb().lmdb.open({
    path: `${folder}/${GATEWAY_FILE}`,
    noSubdir: true,
    encoding: "json",
    eventTurnBatching: false,
  });
  const checkRoom = async () => {
    const { bavail, bsize } = await fs.promises.statfs(folder);
    if (bavail * bsize < SPARED_BYTES) throw new Error(`The disk of ${folder} is nearly full.`);
  };
  const close = async () => void (await withTimeLimit(root.close(), CLOSE_MS));
  return { log: new LmdbLog(root, checkRoom), notes: new LmdbNotes(root), close };
}

async function commit(database: Pick<Database, "transaction">, change: () => void): Promise<void> {
  try {
    await database.transaction(change);
  } catch (error) {
    // lmdb gives the cause as a second promise, which rejects too.
    (error as { commitError?: Promise<never> }).commitError?.catch(() => {});
    throw error;
  }
}

class LmdbLog implements LogTables {
  readonly #calls: Database<string, string>;
  /** Its keys are a scope, a kind and a position. */
  readonly #index: Database<string, string>;
  readonly #weights: Database<number, string>;
  readonly #byWeight: Database<0, [weight: number, share: string]>;
  readonly #checkRoom: () => Promise<void>;

  constructor(root: RootDatabase, checkRoom: () => Promise<void>) {
    this.#calls = root.openDB({ name: "calls", encoding: "string" });
    this.#index = root.openDB({ name: "index", encoding: "string" });
    this.#weights = root.openDB({ name: "weights" });
    this.#byWeight = root.openDB({ name: "by-weight" });
    this.#checkRoom = checkRoom;
  }

  async add(rows: readonly Row[]) {
    await this.#checkRoom();
    await commit(this.#calls, () => {
      const added = rows.filter(({ id }) => !this.#calls.doesExist(id));
      for (const { id, value, scopes, kind, position } of added) {
        this.#calls.putSync(id, value);
        for (const scope of scopes) this.#index.putSync(scope + kind + position, "");
      }
      this.#count(added, 1);
    });
  }

  async remove(rows: readonly Row[]) {
    await commit(this.#calls, () => {
      const removed = rows.filter(({ id }) => this.#calls.removeSync(id));
      for (const { scopes, kind, position } of removed)
        for (const scope of scopes) this.#index.removeSync(scope + kind + position);
      this.#count(removed, -1);
    });
  }

  async values(ids: readonly string[]) {
    return ids.map((id) => this.#calls.get(id));
  }

  async kinds(scope: string) {
    const kinds: string[] = [];
    for (let start = scope; ; start = scope + kinds.at(-1) + LAST) {
      const [key] = this.#index.getKeys({ start, end: scope + LAST, limit: 1 });
      if (key === undefined) return kinds;
      kinds.push(key.slice(scope.length, scope.length + KIND_LENGTH));
    }
  }

  async positions({ scope, kinds, from, to, limit, isNewestFirst }: Range) {
    return kinds.flatMap((kind) => {
      const [low, high] = [scope + kind + from, scope + kind + to];
      const range = isNewestFirst
        ? { start: high, end: low, reverse: true, exclusiveStart: true }
        : { start: low, end: high };
      return [...this.#index.getKeys({ ...range, limit })].map((key) => key.slice(scope.length + KIND_LENGTH));
    });
  }

  async usage() {
    const heaviest = [...this.#byWeight.getKeys({ reverse: true, limit: SHARES_LISTED })];
    const shares = heaviest.map(([weight, share]) => [share, weight] as const);
    return { bytes: this.#weights.get(TOTAL) ?? 0, room: Infinity, shares };
  }

  #count(rows: readonly Row[], sign: 1 | -1): void {
    const bytes = rows.reduce((sum, row) => sum + sign * row.bytes, this.#weights.get(TOTAL) ?? 0);
    this.#weights.putSync(TOTAL, bytes);
    for (const [share, change] of weightChanges(rows, sign)) {
      const before = this.#weights.get(share) ?? 0;
      this.#byWeight.removeSync([before, share]);
      if (before + change > 0) {
        this.#weights.putSync(share, before + change);
        this.#byWeight.putSync([before + change, share], 0);
      } else this.#weights.removeSync(share);
    }
  }
}

class LmdbNotes implements Notes {
  readonly #groups: Database<{ values: Record<string, string>; until: number }, string>;
  readonly #expiries: Database<0, [until: number, group: string]>;

  constructor(root: RootDatabase) {
    this.#groups = root.openDB({ name: "notes" });
    this.#expiries = root.openDB({ name: "expiries" });
  }

  async write(notes: readonly Note[]) {
    await commit(this.#groups, () => {
      const now = Date.now();
      for (const { group, name, value, forMs, keepsFirst } of notes) {
        const before = this.#groups.get(group);
        const values = keepsFirst ? { [name]: value, ...before?.values } : { ...before?.values, [name]: value };
        if (before) this.#expiries.removeSync([before.until, group]);
        this.#groups.putSync(group, { values, until: now + forMs });
        this.#expiries.putSync([now + forMs, group], 0);
      }
      // Each write clears more than it adds.
      for (const key of [...this.#expiries.getKeys({ end: [now], limit: 2 * notes.length })]) {
        this.#expiries.removeSync(key);
        this.#groups.removeSync(key[1]);
      }
    });
  }

  async read(groups: readonly string[]) {
    return groups.map((group) => this.#groups.get(group)?.values ?? {});
  }
}
