import { fstatSync, ftruncateSync, readSync, writeSync } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { type Line, readLines } from "../lines.js";

const SYNC_MS = 1000;

/** A file that grows by whole lines. A line survives a kill once `append` has returned. */
export class AppendLog {
  readonly path: string;
  readonly #file: FileHandle;
  #size: number;
  #syncTimer: NodeJS.Timeout | undefined;
  #syncError: unknown;

  private constructor(path: string, file: FileHandle, size: number) {
    this.path = path;
    this.#file = file;
    this.#size = size;
  }

  /** Makes the file if there is none, unless it is only to be read. */
  static async open(path: string, flags: "a+" | "r" = "a+"): Promise<AppendLog> {
    const file = await open(path, flags);
    return new AppendLog(path, file, (await file.stat()).size);
  }

  get size(): number {
    return this.#size;
  }

  lines(): AsyncGenerator<Line> {
    return readLines(this.#file, this.#size);
  }

  read(offset: number, length: number): string {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.toString("utf8", 0, readSync(this.#file.fd, bytes, 0, length, offset));
  }

  /** Drops a last line that was never finished. */
  cutAt(offset: number): void {
    ftruncateSync(this.#file.fd, offset);
    this.#size = offset;
  }

  /** Writes the line whole, or throws and leaves the file as it was. */
  append(line: string): void {
    const { fd } = this.#file;
    if (this.#syncError) throw this.#syncError;
    // Catches writers that the lock misses: one using a hard link, or a run wrongly presumed dead.
    const { size, nlink } = fstatSync(fd);
    if (size !== this.#size || nlink === 0) throw new Error("another program has changed or removed it");
    const bytes = Buffer.from(`${line}\n`);
    try {
      for (let written = 0; written < bytes.length; ) written += writeSync(fd, bytes, written);
    } catch (error) {
      this.cutAt(this.#size);
      throw error;
    }
    this.#size += bytes.length;
    this.#syncTimer ??= setTimeout(() => this.#sync(), SYNC_MS).unref();
  }

  sync(): Promise<void> {
    return this.#file.datasync();
  }

  async close(): Promise<void> {
    clearTimeout(this.#syncTimer);
    try {
      if (this.#syncTimer) await this.#file.datasync();
    } finally {
      await this.#file.close();
    }
  }

  /** Bounds what a power cut can lose. */
  #sync(): void {
    this.#syncTimer = undefined;
    this.#file.datasync().catch((error: unknown) => {
      this.#syncError = error;
    });
  }
}
