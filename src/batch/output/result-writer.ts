import { parseJson } from "../../util/json.js";
import type { SchemaCheck } from "../../util/schema-check.js";
import type { BadLine } from "../input/entry.js";
import type { LineIndex } from "../input/line-index.js";
import type { Listener, Progress } from "../progress.js";
import type { Stop } from "../stop.js";
import { judgeAnswer, type Quality } from "./answer.js";
import { AppendLog } from "./append-log.js";
import type { OutputPaths } from "./paths.js";
import { formatBadLine, formatResult, type LineResult } from "./result.js";

export interface WriterParts {
  readonly out: AppendLog;
  readonly failed: AppendLog;
  readonly paths: OutputPaths;
  readonly index: LineIndex;
  readonly progress: Progress;
  readonly listener: Listener;
  readonly check: SchemaCheck | undefined;
  readonly stop: Stop;
}

/** Files and counts each result, and stops the run if it cannot. Each method returns whether it could. */
export class ResultWriter {
  readonly #parts: WriterParts;
  #replaced: AppendLog | undefined;

  constructor(parts: WriterParts) {
    this.#parts = parts;
  }

  /** One that breaks the schema is not final, since the next may not. */
  answer(result: LineResult): boolean {
    const { out, failed, check } = this.#parts;
    const { quality, problem = "" } = judgeAnswer(parseJson(result.body), check);
    if (quality === "invalid")
      return this.#file(failed, { ...result, error: { code: quality, message: problem } }, quality);
    return this.#file(out, quality === "answered" ? result : { ...result, flaw: quality }, quality);
  }

  refusal(result: LineResult): boolean {
    return this.#file(this.#parts.out, result, "refused");
  }

  failure(result: LineResult): boolean {
    return this.#file(this.#parts.failed, result, "failed");
  }

  /** An answer that was paid for, to a line that has since been changed. */
  async unwanted(result: LineResult): Promise<boolean> {
    this.#replaced ??= await AppendLog.open(this.#parts.paths.replaced);
    return this.#append(this.#replaced, formatResult(result));
  }

  badLine(line: BadLine): boolean {
    return this.#append(this.#parts.failed, formatBadLine(line));
  }

  /** Resolves when a power cut could lose no result. */
  sync(): Promise<void> {
    return this.#parts.out.sync();
  }

  async close(): Promise<void> {
    await this.#replaced?.close();
  }

  #file(log: AppendLog, result: LineResult, count: Quality | "refused" | "failed"): boolean {
    const { index, progress, listener } = this.#parts;
    if (!this.#append(log, formatResult(result))) return false;
    index.setStatus(result.line, "done");
    progress[count]++;
    if (result.error) listener.lineFailed(result.line, `${result.error.code}: ${result.error.message}`);
    return true;
  }

  #append(log: AppendLog, line: string): boolean {
    try {
      log.append(line);
      return true;
    } catch (error) {
      const message = `${log.path} cannot be written: ${(error as Error).message}`;
      this.#parts.stop.request({ code: "cannot_write", message });
      return false;
    }
  }
}
