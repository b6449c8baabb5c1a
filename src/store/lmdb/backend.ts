import { messageOf } from "../../core/errors.js";
import { admit, balanceOf, hasMoney, isVoid, lostCharge, periodOf, release, zeroSums } from "../accounting.js";
import type { Backend, Batch } from "../backend.js";
import type { Account, Admission, Hold, Period } from "../store.js";
import { Files, keyOf, within } from "./files.js";
import { reserveLasting, settleLasting } from "./lasting-holds.js";
import { hasExpired, leaseFor } from "./lease.js";
import { lmdbPages } from "./pages.js";
import { Transaction } from "./transaction.js";

/** Spend in a folder, for all the processes of one machine. A commit is synchronous, so its outcome is always known. */
export class LmdbBackend implements Backend {
  readonly isSynchronous = true;
  readonly pages = lmdbPages(() => this.#files);
  readonly #folder: string;
  readonly #owner = crypto.randomUUID();
  /** What this owner has committed and not settled. Any that the files lack has been charged as lost. */
  readonly #holds = new Map<string, Hold>();
  #open: Files | undefined;

  /** Throws if the folder cannot be used. */
  constructor(folder: string) {
    this.#folder = process.getBuiltinModule("node:path").resolve(folder);
    this.#open = new Files(this.#folder);
  }

  commit(batch: Batch): Admission[] {
    let admissions: Admission[];
    try {
      admissions = this.#files.transact(() => this.#apply(batch));
    } catch (cause) {
      throw new Error(`The store in ${this.#folder} cannot be written: ${messageOf(cause)}`, { cause });
    }
    let next = 0;
    for (const operation of batch.operations) {
      if (operation.kind === "settle") this.#holds.delete(operation.charge.id);
      else if (admissions[next++]?.kind === "held" && !operation.hold.lastsUntil)
        this.#holds.set(operation.hold.id, operation.hold);
    }
    return admissions;
  }

  async balances(day: string, accounts: readonly Account[]) {
    const tables = new Transaction(this.#files);
    return accounts.map((account) => balanceOf(tables, day, account));
  }

  async tenants(day: string, per: Period) {
    const rows = [...this.#files.balances.getRange(within(periodOf(day, per)))];
    return rows.flatMap(({ value: { tenant, ...balance } }) =>
      tenant !== undefined && hasMoney(balance) ? [{ tenant, ...balance }] : [],
    );
  }

  async totals(from: string, to: string) {
    return [...this.#files.totals.getRange(within(from, to))].map(({ value }) => ({ ...zeroSums(), ...value }));
  }

  async taggedTotals(from: string, to: string) {
    return [...this.#files.tagged.getRange(within(from, to))].map(({ value }) => value);
  }

  async history(limit: number) {
    return [...this.#files.history.getRange({ reverse: true, limit })].map(({ value }) => value);
  }

  async close(): Promise<void> {
    const files = this.#open;
    this.#open = undefined;
    await files?.close();
  }

  get #files(): Files {
    this.#open ??= new Files(this.#folder);
    return this.#open;
  }

  #apply({ operations, leaseMs }: Batch): Admission[] {
    const { holds, leases } = this.#files;
    const tables = new Transaction(this.#files);
    this.#chargeExpiredHolds(tables);

    const admissions: Admission[] = [];
    for (const operation of operations) {
      if (operation.kind === "reserve" && operation.hold.lastsUntil) {
        admissions.push(reserveLasting(this.#files, tables, operation.hold, operation.ceilings));
        continue;
      }
      if (operation.kind === "reserve") {
        const admission = admit(tables, operation.hold, operation.ceilings);
        if (admission.kind === "held") holds.putSync([this.#owner, keyOf(operation.hold.id)], operation.hold);
        admissions.push(admission);
        continue;
      }
      if (operation.charge.lastsUntil) {
        settleLasting(this.#files, tables, operation.charge);
        continue;
      }
      const key: [string, string] = [this.#owner, keyOf(operation.charge.id)];
      const stored = holds.get(key);
      const remembered = this.#holds.get(operation.charge.id);
      if (stored) {
        holds.removeSync(key);
        release(tables, stored);
      } else if (remembered) tables.refund(lostCharge(remembered));
      if (!isVoid(operation.charge)) tables.charge(operation.charge);
    }

    tables.save();
    if (admissions.length > 0 || this.#holds.size > 0) leases.putSync(this.#owner, leaseFor(leaseMs));
    return admissions;
  }

  #chargeExpiredHolds(tables: Transaction): void {
    const { holds, leases } = this.#files;
    for (const { key: owner, value: lease } of [...leases.getRange()]) {
      if (owner === this.#owner || !hasExpired(lease)) continue;
      for (const { key, value: hold } of [...holds.getRange(within(owner))]) {
        holds.removeSync(key);
        release(tables, hold);
        if (hold.ifLost !== 0) tables.charge(lostCharge(hold));
      }
      leases.removeSync(owner);
    }
  }
}
