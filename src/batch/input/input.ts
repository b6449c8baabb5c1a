import { type FileHandle, open, stat } from "node:fs/promises";
import { LlmRequest } from "../../llm/request.js";
import { BatchError } from "../batch-error.js";
import { readLines } from "../lines.js";
import { type BadLine, type Entry, type LineDefaults, LONGEST_LINE, readEntry } from "./entry.js";

/** The file of requests, as long as it was when opened. Lines that are added later are for the next run. */
export class Input {
  readonly path: string;
  readonly #file: FileHandle;
  readonly #size: number;
  readonly #defaults: LineDefaults;

  private constructor(path: string, file: FileHandle, size: number, defaults: LineDefaults) {
    this.path = path;
    this.#file = file;
    this.#size = size;
    this.#defaults = defaults;
  }

  static async open(path: string, defaults: LineDefaults): Promise<Input> {
    const stats = await stat(path).catch((error: NodeJS.ErrnoException) => {
      throw error.code === "ENOENT" ? new BatchError(`${path} does not exist.`) : error;
    });
    if (!stats.isFile()) throw new BatchError(`${path} must be a file, since it is checked whole and then read again.`);
    return new Input(path, await open(path), stats.size, defaults);
  }

  /** The lines that are not blank, and whose numbers pass `wants`. */
  async *entries(wants: (line: number) => boolean = () => true): AsyncGenerator<Entry | BadLine> {
    for await (const line of readLines(this.#file, this.#size, LONGEST_LINE)) {
      const entry = wants(line.number) && readEntry(line, this.#defaults);
      if (entry) yield entry;
    }
  }

  /** Whether `path` is this file, under any name or link. */
  async isAt(path: string): Promise<boolean> {
    const [own, other] = await Promise.all([
      this.#file.stat({ bigint: true }),
      stat(path, { bigint: true }).catch(() => undefined),
    ]);
    return own.dev === other?.dev && own.ino === other.ino;
  }

  close(): Promise<void> {
    return this.#file.close();
  }
}

export function lineRequest(path: string, body: string): LlmRequest {
  return new LlmRequest({
    method: "POST",
    origin: "",
    path,
    headers: { "content-type": "application/json" },
    body,
    init: undefined,
  });
}
