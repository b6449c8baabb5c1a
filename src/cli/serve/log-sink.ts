import { write, writeSync } from "node:fs";

const GATHER_MS = 100;
const BUSY_MS = 10;
/** Lines past this are dropped, so that a dead collector fills no memory. */
const MOST_WAITING = 16 * 2 ** 20;

/** Writes lines in batches, off this thread. What cannot be written, as on a full disk, is dropped and counted. */
export class LogSink {
  readonly #descriptor: number;
  #lines: string[] = [];
  #size = 0;
  #dropped = 0;
  #isBusy = false;

  constructor(descriptor: number) {
    this.#descriptor = descriptor;
  }

  write(line: string): void {
    if (this.#size > MOST_WAITING) this.#dropped++;
    else {
      this.#lines.push(line);
      this.#size += line.length;
      this.#flushSoon();
    }
  }

  /** One try, for a process that is ending before its timers. */
  flushNow(): void {
    try {
      if (this.#lines.length > 0) writeSync(this.#descriptor, this.#lines.splice(0).join(""));
    } catch {}
  }

  #flushSoon(): void {
    if (this.#isBusy || this.#lines.length === 0) return;
    this.#isBusy = true;
    setTimeout(() => {
      const [lines, dropped] = [this.#lines, this.#dropped];
      [this.#lines, this.#size, this.#dropped] = [[], 0, 0];
      this.#send(Buffer.from((dropped > 0 ? noticeOf(dropped) : "") + lines.join("")), lines.length + dropped);
    }, GATHER_MS);
  }

  #send(bytes: Buffer, lines: number): void {
    write(this.#descriptor, bytes, (error, written) => {
      if (error?.code === "EAGAIN") setTimeout(() => this.#send(bytes, lines), BUSY_MS);
      else if (!error && written < bytes.length) this.#send(bytes.subarray(written), lines);
      else {
        if (error) this.#dropped += lines;
        this.#isBusy = false;
        this.#flushSoon();
      }
    });
  }
}

function noticeOf(lines: number): string {
  return `${JSON.stringify({ level: "warn", time: Date.now(), lines, msg: "log lines were dropped" })}\n`;
}
