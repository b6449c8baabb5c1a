import type { HttpHead } from "../../transport/transport.js";
import type { CallRecord } from "../record/records.js";

/** The caller of one call. It gets `send`, or `open`, any `write`s and then `end` or `fail`; and last of all, `finish`. */
export interface Responder {
  /** Aborts the call. */
  readonly signal?: AbortSignal | undefined;
  /** It passes the answer on to callers whose streams it keeps alive by itself. */
  readonly isRelay?: boolean | undefined;
  send(head: HttpHead, body: Uint8Array): void;
  open(head: HttpHead): void;
  /** Returns false when the caller is behind; the door then calls `resume` once it has caught up. */
  write(chunk: Uint8Array): boolean;
  end(): void;
  /** Breaks the body off, after the caller has been given all that was written. */
  fail(error: Error): void;
  /** The call is given up, at any stage, and nothing more will be written. */
  abandon(reason: unknown): void;
  finish?(record: CallRecord): void;
}

/** Passes everything on. A layer overrides what it wants to see. */
export class ForwardingResponder implements Responder {
  readonly signal: AbortSignal | undefined;
  readonly isRelay: boolean | undefined;
  readonly #next: Responder;

  constructor(next: Responder) {
    this.#next = next;
    this.signal = next.signal;
    this.isRelay = next.isRelay;
  }

  send(head: HttpHead, body: Uint8Array): void {
    this.#next.send(head, body);
  }

  open(head: HttpHead): void {
    this.#next.open(head);
  }

  write(chunk: Uint8Array): boolean {
    return this.#next.write(chunk);
  }

  end(): void {
    this.#next.end();
  }

  fail(error: Error): void {
    this.#next.fail(error);
  }

  abandon(reason: unknown): void {
    this.#next.abandon(reason);
  }

  finish(record: CallRecord): void {
    this.#next.finish?.(record);
  }
}
