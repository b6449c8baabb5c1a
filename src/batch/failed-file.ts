import { rename, rm } from "node:fs/promises";
import { AppendLog } from "./append-log.js";
import { readResult } from "./result.js";
import type { Roster } from "./roster.js";

/** OUT.failed: the latest failure of each line that has been tried and is not in OUT. */
export class FailedFile {
  readonly log: AppendLog;
  readonly #roster: Roster;
  /** Where this run's part begins. */
  readonly #start: number;

  private constructor(log: AppendLog, roster: Roster) {
    this.log = log;
    this.#roster = roster;
    this.#start = log.size;
  }

  /** Defers the lines that it names, so that lines which always fail cannot stop every run before the rest. */
  static async open(path: string, roster: Roster): Promise<FailedFile> {
    const log = await AppendLog.open(path);
    for await (const { bytes, isEnded, offset } of log.lines()) {
      const line = lineNamedIn(String(bytes), roster);
      if (!isEnded) log.cutAt(offset);
      else if (line && roster.standing(line) === "new") roster.mark(line, "deferred");
    }
    return new FailedFile(log, roster);
  }

  /** Drops the earlier failures of lines that have been tried again, and the file if that leaves nothing. */
  async close(): Promise<void> {
    const { path } = this.log;
    const size = await (this.#start > 0 ? this.#rewrite(`${path}.new`) : Promise.resolve(this.log.size));
    await this.log.close();
    if (size === 0) await rm(path, { force: true });
  }

  async #rewrite(draftPath: string): Promise<number> {
    try {
      await rm(draftPath, { force: true });
      const draft = await AppendLog.open(draftPath);
      await this.#copyCurrent(draft).finally(() => draft.close());
      await rename(draftPath, this.log.path);
      return draft.size;
    } catch {
      // On a full disk the file stays as it is, which the next run reads just as well.
      await rm(draftPath, { force: true });
      return this.log.size;
    }
  }

  async #copyCurrent(draft: AppendLog): Promise<void> {
    for await (const { bytes, offset } of this.log.lines()) {
      const source = String(bytes);
      if (offset < this.#start) {
        const line = lineNamedIn(source, this.#roster);
        if (!line || this.#roster.standing(line) !== "deferred") continue;
        this.#roster.mark(line, "settled");
      }
      draft.append(source);
    }
  }
}

function lineNamedIn(source: string, roster: Roster): number | undefined {
  const result = readResult(source);
  return result && roster.lineOf(result.id);
}
