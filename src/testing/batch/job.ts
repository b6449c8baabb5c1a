import type { BatchOptions, ReceivedBatch, ReceivedRequest } from "../types.js";

const DAY_MS = 86_400_000;

export interface BatchLine {
  readonly id: string;
  readonly path: string;
  readonly body: unknown;
}

export interface LineReply {
  readonly request: ReceivedRequest;
  readonly status: number;
  readonly body: Record<string, unknown>;
}

/** `undefined` for a line that stalls. */
export type RunLine = (line: BatchLine, batchId: string) => LineReply | undefined;

/** One batch, in no API's form. It needs no timer: it catches up with the clock whenever it is looked at. */
export class Job implements ReceivedBatch {
  readonly id: string;
  readonly vendor: ReceivedBatch["vendor"];
  readonly requests: ReceivedRequest[] = [];
  readonly createdAt = Date.now();
  readonly expiresAt: number;
  /** What its API repeats back about it. */
  readonly details: Record<string, unknown>;
  endedAt: number | undefined;

  readonly #lines: readonly BatchLine[];
  readonly #replies: (LineReply | undefined)[] = [];
  readonly #durationMs: number;
  readonly #run: RunLine;
  #state: ReceivedBatch["state"] = "running";

  constructor(
    { id, vendor, details }: Pick<Job, "id" | "vendor" | "details">,
    lines: readonly BatchLine[],
    { durationMs = 0, expiresAfterMs = DAY_MS }: BatchOptions,
    run: RunLine,
  ) {
    this.id = id;
    this.vendor = vendor;
    this.details = details;
    this.expiresAt = this.createdAt + expiresAfterMs;
    this.#lines = lines;
    this.#durationMs = durationMs;
    this.#run = run;
  }

  get lineIds(): string[] {
    return this.#lines.map(({ id }) => id);
  }

  get state(): ReceivedBatch["state"] {
    if (this.#state === "running") this.#catchUp();
    return this.#state;
  }

  get counts(): { total: number; answered: number; failed: number } {
    const answered = this.requests.filter(({ status }) => status === 200).length;
    return { total: this.#lines.length, answered, failed: this.requests.length - answered };
  }

  /** Last first, since no API promises an order. A line that was not run has no reply. */
  results(): { id: string; reply: LineReply | undefined }[] {
    return this.#lines.map(({ id }, index) => ({ id, reply: this.#replies[index] })).reverse();
  }

  cancel(): void {
    if (this.state === "running") this.end("cancelled");
  }

  end(state: ReceivedBatch["state"]): void {
    this.#state = state;
    this.endedAt = Date.now();
  }

  #catchUp(): void {
    const now = Date.now();
    const share = this.#durationMs ? (Math.min(now, this.expiresAt) - this.createdAt) / this.#durationMs : 1;
    for (const line of this.#lines.slice(this.#replies.length, Math.floor(share * this.#lines.length))) {
      const reply = this.#run(line, this.id);
      this.#replies.push(reply);
      if (reply) this.requests.push(reply.request);
    }
    if (this.requests.length === this.#lines.length) this.end("completed");
    else if (now >= this.expiresAt) this.end("expired");
  }
}
