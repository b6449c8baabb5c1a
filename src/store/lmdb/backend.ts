import { messageOf } from "../../core/errors.js";
import type { Backend, Batch } from "../backend.js";
import { admit, balanceOf, hasMoney, isVoid, lostCharge, periodOf, release } from "../books.js";
import type { Account, Admission, Hold, Period } from "../store.js";
import { Files, keyOf, within } from "./files.js";
import { hasLapsed, leaseFor } from "./lease.js";
import { Transaction } from "./transaction.js";

/** Spend in a folder, for all the processes of one machine. A commit is synchronous, so its fate is never in doubt. */
export class LmdbBackend implements Backend {
  readonly isSynchronous = true;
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
    for (const step of batch.steps) {
      if (step.kind === "settle") this.#holds.delete(step.charge.id);
      else if (admissions[next++]?.kind === "held") this.#holds.set(step.hold.id, step.hold);
    }
    return admissions;
  }

  async balances(day: string, accounts: readonly Account[]) {
    const books = new Transaction(this.#files);
    return accounts.map((account) => balanceOf(books, day, account));
  }

  async tenants(day: string, per: Period) {
    const rows = [...this.#files.balances.getRange(within(periodOf(day, per)))];
    return rows.flatMap(({ value: { tenant, ...balance } }) =>
      tenant !== undefined && hasMoney(balance) ? [{ tenant, ...balance }] : [],
    );
  }

  async totals(from: string, to: string) {
    return [...this.#files.totals.getRange(within(from, to))].map(({ value }) => value);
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

  #apply({ steps, leaseMs }: Batch): Admission[] {
    const { holds, leases } = this.#files;
    const books = new Transaction(this.#files);
    this.#chargeTheDead(books);

    const admissions: Admission[] = [];
    for (const step of steps) {
      if (step.kind === "reserve") {
        const admission = admit(books, step.hold, step.ceilings);
        if (admission.kind === "held") holds.putSync([this.#owner, keyOf(step.hold.id)], step.hold);
        admissions.push(admission);
        continue;
      }
      const key: [string, string] = [this.#owner, keyOf(step.charge.id)];
      const stored = holds.get(key);
      const remembered = this.#holds.get(step.charge.id);
      if (stored) {
        holds.removeSync(key);
        release(books, stored);
      } else if (remembered) books.refund(lostCharge(remembered));
      if (!isVoid(step.charge)) books.charge(step.charge);
    }

    books.save();
    if (admissions.length > 0 || this.#holds.size > 0) leases.putSync(this.#owner, leaseFor(leaseMs));
    return admissions;
  }

  #chargeTheDead(books: Transaction): void {
    const { holds, leases } = this.#files;
    for (const { key: owner, value: lease } of [...leases.getRange()]) {
      if (owner === this.#owner || !hasLapsed(lease)) continue;
      for (const { key, value: hold } of [...holds.getRange(within(owner))]) {
        holds.removeSync(key);
        release(books, hold);
        books.charge(lostCharge(hold));
      }
      leases.removeSync(owner);
    }
  }
}
