import type { RootDatabase } from "lmdb";
import { Flusher } from "./flusher.js";
import { loadLmdb } from "./load.js";
import { checkWhole } from "./truncation.js";

/** `ABORTABLE | SYNCHRONOUS_COMMIT`, and `NO_SYNC_FLUSH`, of lmdb's `TransactionFlags`. */
const COMMIT = 3;
const SKIP_FLUSH = 0x10000;

/** The lmdb files of one folder, which is made if need be. */
export class Environment {
  readonly root: RootDatabase;
  readonly #flusher: Flusher | undefined;

  constructor(folder: string) {
    prepare(folder);
    const { lmdb, path } = loadLmdb();
    checkWhole(folder, path);
    this.root = lmdb.open({ path: folder, noSubdir: false, encoding: "json" });
    // Windows lacks the overlapping sync that keeps a file whole through a power cut between commit and flush.
    this.#flusher = process.platform === "win32" ? undefined : new Flusher(lmdb, this.root);
  }

  /** On return, other processes see the changes and `kill -9` cannot undo them. The disk follows in the background. */
  transact<Result>(change: () => Result): Result {
    const result = this.root.transactionSync(change, this.#flusher ? COMMIT | SKIP_FLUSH : COMMIT);
    this.#flusher?.request();
    return result;
  }

  async close(): Promise<void> {
    await this.#flusher?.running;
    await this.root.close();
  }
}

function prepare(folder: string): void {
  const fs = process.getBuiltinModule("node:fs");
  const isNew = !fs.existsSync(folder) || fs.readdirSync(folder).length === 0;
  fs.mkdirSync(folder, { recursive: true });
  for (const path of [folder, `${folder}/data.mdb`, `${folder}/lock.mdb`]) {
    if (fs.existsSync(path)) fs.accessSync(path, fs.constants.R_OK | fs.constants.W_OK);
  }
  // In a folder that has other uses, only our own files are ignored.
  const ignored = isNew ? "*\n" : "/data.mdb\n/lock.mdb\n/gateway.mdb*\n";
  if (!fs.existsSync(`${folder}/.gitignore`)) fs.writeFileSync(`${folder}/.gitignore`, ignored);
}
