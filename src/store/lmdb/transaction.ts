import type { Database } from "lmdb";
import { applyCharge, type Editable, HISTORY_LENGTH, type SpendTables, zeroSums } from "../accounting.js";
import type { Charge } from "../store.js";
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
    const cached = this.#rows.get(id) ?? { key, row: this.#database.get(key) ?? blank, isEdited: false };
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
  #latest: number | undefined;

  constructor(files: Files) {
    this.#history = files.history;
    this.#balances = new Rows(files.balances);
    this.#totals = new Rows(files.totals);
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

  charge(charge: Charge): void {
    applyCharge(this, charge);
    this.#latest ??= [...this.#history.getKeys({ reverse: true, limit: 1 })][0] ?? 0;
    this.#history.putSync(++this.#latest, charge);
    if (this.#latest > HISTORY_LENGTH) this.#history.removeSync(this.#latest - HISTORY_LENGTH);
  }

  /** Undoes the `lost` charge of an owner that turned out to be alive. */
  refund(charge: Charge): void {
    applyCharge(this, charge, -1);
    for (const { key, value } of this.#history.getRange({ reverse: true })) {
      if (value.id !== charge.id) continue;
      this.#history.removeSync(key);
      return;
    }
  }

  save(): void {
    this.#balances.save();
    this.#totals.save();
  }
}
