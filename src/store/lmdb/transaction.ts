import type { Database } from "lmdb";
import { applyCharge, type Editable, HISTORY_LENGTH, type SpendTables, zeroSums } from "../accounting.js";
import type { Charge, TaggedTotal, Total } from "../store.js";
import type { Admits } from "../tag-limits.js";
import { EVERYONE, type Files, keyOf } from "./files.js";

/** The rows of one database that a transaction touches. Each is read once and written once, however often it is used. */
class Rows<Row, Key extends string[]> {
  readonly #database: Database<Row, Key>;
  readonly #rows = new Map<string, { key: Key; row: Row; isEdited: boolean }>();

  constructor(database: Database<Row, Key>) {
    this.#database = database;
  }

  get(key: Key, blank: Row, willEdit: boolean): Editable<Row> {
    const id = key.join(" ");
    const cached = this.#rows.get(id) ?? { key, row: { ...blank, ...this.#database.get(key) }, isEdited: false };
    cached.isEdited ||= willEdit;
    this.#rows.set(id, cached);
    return cached.row;
  }

  save(): void {
    for (const { key, row, isEdited } of this.#rows.values()) if (isEdited) this.#database.putSync(key, row);
  }
}

/** The tables as one lmdb transaction sees them. Edits reach it on `save`. */
export class Transaction implements SpendTables {
  readonly #history: Files["history"];
  readonly #balances;
  readonly #totals;
  readonly #tagged;
  readonly #tagGroups;
  #latest: number | undefined;

  constructor(files: Files) {
    this.#history = files.history;
    this.#balances = new Rows(files.balances);
    this.#totals = new Rows(files.totals);
    this.#tagged = new Rows(files.tagged);
    this.#tagGroups = new Rows(files.tagGroups);
  }

  balance(period: string, tenant: string | undefined, willEdit = false) {
    const key = tenant === undefined ? EVERYONE : keyOf(tenant);
    return this.#balances.get([period, key], { tenant, spent: 0, reserved: 0 }, willEdit);
  }

  editBalance(period: string, tenant: string | undefined) {
    return this.balance(period, tenant, true);
  }

  editTotal(day: string, model: string, tenant: string) {
    return this.#totals.get([day, keyOf(model), keyOf(tenant)], { day, model, tenant, ...zeroSums() }, true);
  }

  editTagged({ day, model, tenant }: Total, tags: TaggedTotal["tags"]) {
    const key = keyOf(JSON.stringify([model, tenant, tags]));
    return this.#tagged.get([day, key], { day, model, tenant, tags, ...zeroSums() }, true);
  }

  tagGroups(day: string): Admits {
    return (group, member, most) => {
      const row = (key: string, willEdit: boolean) => this.#tagGroups.get([day, group, key], { count: 0 }, willEdit);
      const key = keyOf(member);
      if (row(key, false).count > 0) return true;
      if (row(EVERYONE, false).count >= most) return false;
      row(EVERYONE, true).count++;
      row(key, true).count++;
      return true;
    };
  }

  charge(charge: Charge): void {
    applyCharge(this, charge);
    this.#latest ??= [...this.#history.getKeys({ reverse: true, limit: 1 })][0] ?? 0;
    this.#history.putSync(++this.#latest, charge);
    if (this.#latest > HISTORY_LENGTH) this.#history.removeSync(this.#latest - HISTORY_LENGTH);
  }

  /** Undoes the `lost` charge of an owner that turned out to be alive. The history has the last word on its amount. */
  refund(charge: Charge): void {
    for (const { key, value } of this.#history.getRange({ reverse: true })) {
      if (value.id !== charge.id) continue;
      this.#history.removeSync(key);
      applyCharge(this, value, -1);
      return;
    }
    applyCharge(this, charge, -1);
  }

  save(): void {
    this.#balances.save();
    this.#totals.save();
    this.#tagged.save();
    this.#tagGroups.save();
  }
}
