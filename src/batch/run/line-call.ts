import { messageIn } from "../../apis/failure.js";
import type { Responder } from "../../llm/delivery/responder.js";
import type { Engine } from "../../llm/engine.js";
import type { CallHandle } from "../../llm/handler.js";
import type { CallRecord } from "../../llm/record/records.js";
import type { LlmRequest } from "../../llm/request.js";
import type { HttpHead } from "../../transport/transport.js";
import { ByteQueue, decode } from "../../util/bytes.js";
import { parseJson } from "../../util/json.js";
import type { Entry } from "../input/entry.js";
import { lineRequest } from "../input/input.js";
import type { LineResult } from "../output/result.js";

/** One line's way through the engine. It may be sent more than once, and keeps count across them. */
export class LineCall implements Responder {
  readonly entry: Pick<Entry, "path" | "model">;
  readonly body: ReturnType<Entry["body"]>;
  /** The latest call's, once that has ended. */
  record!: CallRecord;
  startedAt = 0;
  /** Its place among the lines of its model, in the order they were sent. */
  turn = 0;
  attempts = 0;
  costUsd: number | null = 0;

  readonly #identity: Pick<LineResult, "id" | "line" | "fingerprint" | "maxTokens">;
  readonly #onEnd: (call: LineCall) => void;
  readonly #answer = new ByteQueue();
  #call: CallHandle | undefined;
  #head: HttpHead | undefined;
  #timer: NodeJS.Timeout | undefined;

  /** `onEnd` is never called from inside the engine. */
  constructor(entry: Entry, fingerprint: string, maxTokens: number | undefined, onEnd: (call: LineCall) => void) {
    const { id, line, path, model, takesMaxTokens } = entry;
    this.entry = { path, model };
    this.body = entry.body();
    this.#identity = { id, line, fingerprint, maxTokens: takesMaxTokens ? maxTokens : undefined };
    this.#onEnd = onEnd;
  }

  get request(): LlmRequest {
    return lineRequest(this.entry.path, this.body);
  }

  get isInFlight(): boolean {
    return this.#call?.isAttempting ?? false;
  }

  get isUntried(): boolean {
    return this.attempts + (this.#call?.attemptCount ?? 0) === 0;
  }

  get retryAfterMs(): number {
    return 1000 * Number(this.#head?.headers["retry-after"]) || 0;
  }

  start(engine: Engine): void {
    this.#timer = undefined;
    this.#answer.take();
    this.startedAt = performance.now();
    this.#call = engine.handle(this.request, this);
  }

  startAfter(ms: number, engine: Engine): void {
    this.#timer = setTimeout(() => this.start(engine), ms);
  }

  cancel(): void {
    this.#call?.abort(undefined);
    if (!this.#timer) return;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.record = { ...this.record, outcome: "aborted" };
    queueMicrotask(() => this.#onEnd(this));
  }

  /** Once for each call that ends with a response. */
  takeResult(): LineResult {
    const { outcome, reason, target, usage, attempts } = this.record;
    const status = this.#head?.status ?? 0;
    const body = decode(this.#answer.take());
    const error = outcome === "ok" ? null : { code: reason ?? "error", message: errorMessage(body, status) };
    const requestId = attempts.findLast((attempt) => attempt.target === target)?.requestId;
    const { costUsd } = this;
    return { ...this.#identity, status, requestId, body, error, target, usage, costUsd, attempts: this.attempts };
  }

  send(head: HttpHead, body: Uint8Array): void {
    this.open(head);
    this.write(body);
  }

  open(head: HttpHead): void {
    this.#head = head;
  }

  write(chunk: Uint8Array): boolean {
    this.#answer.push(chunk);
    return true;
  }

  end(): void {}

  fail(): void {}

  abandon(): void {}

  finish(record: CallRecord): void {
    queueMicrotask(() => {
      this.#call = undefined;
      this.record = record;
      this.attempts += record.attempts.length;
      this.costUsd = record.costUsd === null || this.costUsd === null ? null : this.costUsd + record.costUsd;
      this.#onEnd(this);
    });
  }
}

function errorMessage(body: string, status: number): string {
  return (messageIn(parseJson(body)) ?? `The provider answered ${status}.`).replace(/^Stormjib: /, "");
}
