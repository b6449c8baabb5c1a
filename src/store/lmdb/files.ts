import type { Database, RootDatabase } from "lmdb";
import { FORMAT, wrongFormat } from "../backend.js";
import type { Balance, Charge, Hold, TaggedTotal, Total } from "../store.js";
import { Environment } from "./environment.js";
import type { Lease } from "./lease.js";

const PLAIN_NAME = /^[\w.:@/-]{1,128}$/;

/** Keys are short and have separators of their own, so any unusual name is stored under its hash. */
export function keyOf(name: string): string {
  if (PLAIN_NAME.test(name)) return name;
  // As UTF-16, because UTF-8 would make all lone surrogates alike.
  return `#${process.getBuiltinModule("node:crypto").createHash("sha256").update(name, "utf16le").digest("base64")}`;
}

/** The key of everyone's balance, which `keyOf` never gives. It sorts before those of tenants. */
export const EVERYONE = "!";

/** The keys from those that start with `first` to those that start with `last`. */
export function within(first: string, last = first) {
  return { start: [first], end: [last, "~"] };
}

/** The open databases of one folder. docs/stores.md describes them. */
export class Files {
  readonly balances: Database<Balance & { tenant?: string }, [period: string, tenant: string]>;
  readonly totals: Database<Total, [day: string, model: string, tenant: string]>;
  readonly tagged: Database<TaggedTotal, [day: string, row: string]>;
  /** A 1 for each member of a group, and under `EVERYONE` their number. */
  readonly tagGroups: Database<{ count: number }, [day: string, group: string, member: string]>;
  readonly holds: Database<Hold, [owner: string, id: string]>;
  readonly leases: Database<Lease, string>;
  readonly history: Database<Charge, number>;
  readonly #meta: Database<number, "format">;
  readonly #root: RootDatabase;
  readonly #environment: Environment;

  constructor(folder: string) {
    this.#environment = new Environment(folder);
    this.#root = this.#environment.root;
    try {
      this.#meta = this.#root.openDB({ name: "meta" });
      this.#checkFormat();
      this.balances = this.#root.openDB({ name: "balances" });
      this.totals = this.#root.openDB({ name: "totals" });
      this.tagged = this.#root.openDB({ name: "tagged" });
      this.tagGroups = this.#root.openDB({ name: "tag-groups" });
      this.holds = this.#root.openDB({ name: "holds" });
      this.leases = this.#root.openDB({ name: "leases" });
      this.history = this.#root.openDB({ name: "history" });
      this.#root.transactionSync(() => this.#meta.get("format") ?? this.#meta.putSync("format", FORMAT));
    } catch (error) {
      void this.#root.close();
      throw error;
    }
  }

  transact<Result>(change: () => Result): Result {
    return this.#environment.transact(() => {
      // A newer release may have upgraded the store since it was opened.
      this.#checkFormat();
      return change();
    });
  }

  close(): Promise<void> {
    return this.#environment.close();
  }

  #checkFormat(): void {
    const format = this.#meta.get("format") ?? FORMAT;
    if (format !== FORMAT) throw new Error(wrongFormat(format));
  }
}
