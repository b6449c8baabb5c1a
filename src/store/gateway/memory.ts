import {
  type GatewayStore,
  type LogTables,
  type Note,
  type Notes,
  type Range,
  type Row,
  SHARES_LISTED,
  weightChanges,
} from "./tables.js";

const ROOM = 16 * 2 ** 20;
const SWEEP_MS = 60_000;
/** Past this, those that were written longest ago go early. */
const MOST_GROUPS = 300_000;

export function inMemory(): GatewayStore {
  return { log: new MemoryLog(), notes: new MemoryNotes(), close: async () => {} };
}

class MemoryLog implements LogTables {
  readonly #values = new Map<string, string>();
  /** By scope and kind, in order. */
  readonly #positions = new Map<string, Map<string, string[]>>();
  readonly #weights = new Map<string, number>();
  #bytes = 0;

  async add(rows: readonly Row[]) {
    const added = rows.filter(({ id }) => !this.#values.has(id));
    for (const { id, value, scopes, kind, position } of added) {
      this.#values.set(id, value);
      for (const scope of scopes) {
        const kinds = this.#positions.get(scope) ?? new Map<string, string[]>();
        const positions = kinds.get(kind) ?? [];
        positions.splice(positions.findLastIndex((other) => other < position) + 1, 0, position);
        this.#positions.set(scope, kinds.set(kind, positions));
      }
    }
    this.#count(added, 1);
  }

  async remove(rows: readonly Row[]) {
    const removed = rows.filter(({ id }) => this.#values.delete(id));
    for (const { scopes, kind, position } of removed) {
      for (const scope of scopes) {
        const kinds = this.#positions.get(scope);
        const positions = kinds?.get(kind);
        positions?.splice(positions.indexOf(position), 1);
        if (positions?.length === 0) kinds?.delete(kind);
        if (kinds?.size === 0) this.#positions.delete(scope);
      }
    }
    this.#count(removed, -1);
  }

  async values(ids: readonly string[]) {
    return ids.map((id) => this.#values.get(id));
  }

  async kinds(scope: string) {
    return [...(this.#positions.get(scope)?.keys() ?? [])];
  }

  async positions({ scope, kinds, from, to, limit, isNewestFirst }: Range) {
    return kinds.flatMap((kind) => {
      const all = this.#positions.get(scope)?.get(kind) ?? [];
      const start = from === "" ? 0 : all.findLastIndex((position) => position < from) + 1;
      const end = all.findLastIndex((position) => position < to) + 1;
      return isNewestFirst
        ? all.slice(Math.max(start, end - limit), end)
        : all.slice(start, Math.min(end, start + limit));
    });
  }

  async usage() {
    const shares = [...this.#weights].sort(([, a], [, b]) => b - a).slice(0, SHARES_LISTED);
    return { bytes: this.#bytes, room: ROOM, shares };
  }

  #count(rows: readonly Row[], sign: 1 | -1): void {
    for (const { bytes } of rows) this.#bytes += sign * bytes;
    for (const [share, change] of weightChanges(rows, sign)) {
      const weight = (this.#weights.get(share) ?? 0) + change;
      if (weight > 0) this.#weights.set(share, weight);
      else this.#weights.delete(share);
    }
  }
}

class MemoryNotes implements Notes {
  readonly #groups = new Map<string, { values: Record<string, string>; until: number }>();
  #sweepAt = 0;

  async write(notes: readonly Note[]) {
    const now = Date.now();
    for (const { group, name, value, forMs, keepsFirst } of notes) {
      const before = this.#groups.get(group)?.values;
      const values = keepsFirst ? { [name]: value, ...before } : { ...before, [name]: value };
      this.#groups.delete(group);
      this.#groups.set(group, { values, until: now + forMs });
    }
    if (now < this.#sweepAt && this.#groups.size <= MOST_GROUPS) return;
    this.#sweepAt = now + SWEEP_MS;
    for (const [group, { until }] of this.#groups)
      if (until < now || this.#groups.size > 0.9 * MOST_GROUPS) this.#groups.delete(group);
  }

  async read(groups: readonly string[]) {
    return groups.map((group) => this.#groups.get(group)?.values ?? {});
  }
}
