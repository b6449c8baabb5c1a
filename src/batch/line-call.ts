import type { Responder } from "../llm/delivery/delivery.js";
import type { Engine } from "../llm/engine.js";
import type { LlmCall } from "../llm/llm-call.js";
import type { CallRecord } from "../llm/record/records.js";
import type { HttpHead, HttpRequest } from "../transport/transport.js";
import { ByteQueue, decode } from "../util/bytes.js";
import { fields, parseJson, text } from "../util/json.js";
import type { Entry } from "./input/entry.js";
import { httpRequest } from "./input/input.js";
import type { LineResult } from "./output/result.js";

/** One line's way through the engine. It may be sent more than once, and keeps count across them. */
export class LineCall implements Responder {
  readonly entry: Omit<Entry, "body">;
  readonly body: string;
  /** The latest call's, once that has ended. */
  record!: CallRecord;
  startedAt = 0;
  /** Its place among the lines of its model, in the order they were sent. */
  turn = 0;
  attempts = 0;
  costUsd: number | null = 0;

  readonly #onEnd: (call: LineCall) => void;
  readonly #answer = new ByteQueue();
  #call: LlmCall | undefined;
  #head: HttpHead | undefined;
  #timer: NodeJS.Timeout | undefined;

  /** `onEnd` is never called from inside the engine. */
  constructor({ body, ...entry }: Entry, onEnd: (call: LineCall) => void) {
    this.entry = entry;
    this.body = body();
    this.#onEnd = onEnd;
  }

  get request(): HttpRequest {
    return httpRequest(this.entry.path, this.body);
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
    this.#call = engine.serve(this.request, this, undefined);
    this.#call.start();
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
    const { id, line, fingerprint } = this.entry;
    const status = this.#head?.status ?? 0;
    const body = decode(this.#answer.take());
    const error = outcome === "ok" ? null : { code: reason ?? "error", message: messageIn(body, status) };
    const requestId = attempts.findLast((attempt) => attempt.target === target)?.requestId;
    const { costUsd } = this;
    return { id, line, fingerprint, status, requestId, body, error, target, usage, costUsd, attempts: this.attempts };
  }

  send(head: HttpHead, body: Uint8Array): void {
    this.open(head);
    this.write(body);
    this.end();
  }

  open(head: HttpHead): void {
    this.#head = head;
  }

  write(chunk: Uint8Array): boolean {
    this.#answer.push(chunk);
    return true;
  }

  end(): void {
    // The record follows in the same tick.
    queueMicrotask(() => {
      const record = this.#call?.record as CallRecord;
      this.#call = undefined;
      this.record = record;
      this.attempts += record.attempts.length;
      this.costUsd = record.costUsd === null || this.costUsd === null ? null : this.costUsd + record.costUsd;
      this.#onEnd(this);
    });
  }

  fail(): void {
    this.end();
  }

  abandon(): void {
    this.end();
  }
}

function messageIn(body: string, status: number): string {
  const { error, message } = fields(parseJson(body));
  const said = text(fields(error).message) ?? text(error) ?? text(message) ?? `The provider answered ${status}.`;
  return said.replace(/^Stormjib: /, "");
}
