import { rename, rm } from "node:fs/promises";
import type { LineIndex } from "../input/line-index.js";
import { AppendLog } from "./append-log.js";
import { readResult } from "./result.js";

/** OUT.failed: the latest failure of each line that has been tried and is not in OUT. */
export class FailedFile {
  readonly log: AppendLog;
  readonly #index: LineIndex;
  /** The offset of the first line that this run writes. */
  readonly #start: number;

  private constructor(log: AppendLog, index: LineIndex) {
    this.log = log;
    this.#index = index;
    this.#start = log.size;
  }

  /** Defers the lines that it names, so that lines which always fail cannot stop every run before the rest. */
  static async open(path: string, index: LineIndex): Promise<FailedFile> {
    const log = await AppendLog.open(path);
    for await (const { bytes, isEnded, offset } of log.lines()) {
      const line = lineNamedIn(String(bytes), index);
      if (!isEnded) log.cutAt(offset);
      else if (line && index.status(line) === "new") index.setStatus(line, "deferred");
    }
    return new FailedFile(log, index);
  }

  /** Drops the earlier failures of lines that have been tried again, and the file if that leaves nothing. */
  async close(): Promise<void> {
    const { path } = this.log;
    const size = await (this.#start > 0 ? this.#rewrite(`${path}.new`) : Promise.resolve(this.log.size));
    await this.log.close();
    if (size === 0) await rm(path, { force: true });
  }

  async #rewrite(copyPath: string): Promise<number> {
    try {
      await rm(copyPath, { force: true });
      const copy = await AppendLog.open(copyPath);
      await this.#copyCurrent(copy).finally(() => copy.close());
      await rename(copyPath, this.log.path);
      return copy.size;
    } catch {
      // On a full disk the file stays as it is, which the next run reads just as well.
      await rm(copyPath, { force: true });
      return this.log.size;
    }
  }

  async #copyCurrent(copy: AppendLog): Promise<void> {
    for await (const { bytes, offset } of this.log.lines()) {
      const source = String(bytes);
      if (offset < this.#start) {
        const line = lineNamedIn(source, this.#index);
        if (!line || this.#index.status(line) !== "deferred") continue;
        this.#index.setStatus(line, "done");
      }
      copy.append(source);
    }
  }
}

function lineNamedIn(source: string, index: LineIndex): number | undefined {
  const result = readResult(source);
  return result && index.lineOf(result.id);
}
