import type { HttpHead } from "../../transport/transport.js";
import { ByteQueue } from "../../util/bytes.js";
import { ON_WORKERS } from "../../util/runtime.js";
import type { Responder } from "../delivery/responder.js";
import type { CallHandle } from "../handler.js";
import type { Reply } from "../outcome.js";
import type { CallRecord } from "../record/records.js";
import type { LlmRequest } from "../request.js";
import type { RoutePlan } from "../routing/plan.js";

/** How a shared call ended. */
export interface SharedResult {
  readonly record: CallRecord;
  /** All that it gave, unless that was nothing, or a stream too long to keep. */
  readonly reply: Reply | undefined;
  /** Its stream was broken off with this. */
  readonly error: Error | undefined;
}

/** A caller's place in a shared call. */
export interface Member {
  readonly request: LlmRequest;
  readonly plan: RoutePlan;
  /** Of its answer, in the cache. */
  readonly key: string;
  /** On the clock. */
  readonly deadline: number;
  /** It takes a stream as that comes. Any other waits for the result. */
  readonly isLive: boolean;
  opened(head: HttpHead): void;
  /** Returns false when its caller is behind. */
  write(chunk: Uint8Array): boolean;
  ended(result: SharedResult): void;
  abort(reason: unknown): void;
}

export interface SharedCallTerms {
  /** The most of a stream that is kept for those who come late. */
  readonly largestBytes: number;
  /** It can take no more members. */
  onClosed(): void;
  onResult(result: SharedResult): void;
}

/** One call to the targets, made for its leader and for any identical calls that join it. It ends when the last leaves. */
export class SharedCall implements Responder {
  readonly isRelay = true;
  readonly leader: Member;
  call: CallHandle | undefined;

  readonly #terms: SharedCallTerms;
  readonly #members = new Set<Member>();
  #head: HttpHead | undefined;
  /** Absent once too much has come to keep. */
  #body: ByteQueue | undefined = new ByteQueue();
  #error: Error | undefined;
  #deadline = Infinity;

  constructor(leader: Member, terms: SharedCallTerms) {
    this.leader = leader;
    this.#terms = terms;
    this.#members.add(leader);
  }

  get size(): number {
    return this.#members.size;
  }

  start(call: (responder: Responder) => CallHandle): void {
    this.call = call(this);
    this.#fitDeadline(this.leader.deadline);
  }

  join(member: Member): void {
    this.#members.add(member);
    this.#fitDeadline(Math.max(this.#deadline, member.deadline));
    if (this.#head) member.opened(this.#head);
    if (member.isLive && this.#body?.size) member.write(new Uint8Array(this.#bodySoFar(this.#body)));
    this.call?.resume();
  }

  /** A leader that has left is still told the result, since the attempts are booked to it. */
  leave(member: Member, reason: unknown): void {
    if (!this.#members.delete(member)) return;
    // On Workers the call cannot outlast the request that made it.
    if (this.size === 0 || (ON_WORKERS && member === this.leader)) {
      this.#terms.onClosed();
      this.call?.abort(reason);
    } else if (member.deadline === this.#deadline) this.#fitDeadline(this.#latestDeadline());
  }

  send(head: HttpHead, body: Uint8Array): void {
    this.#head = head;
    this.#body?.push(body);
  }

  open(head: HttpHead): void {
    this.#head = head;
    for (const member of this.#members) member.opened(head);
  }

  /** The provider is asked to wait only when every caller is behind. */
  write(chunk: Uint8Array): boolean {
    const members = [...this.#members];
    this.#body?.push(chunk);
    if (this.#body && this.#body.size > this.#terms.largestBytes) {
      this.#body = undefined;
      this.#terms.onClosed();
    }
    let hasRoom = false;
    // Each is given a copy, since a reader owns what it reads.
    for (const member of members) hasRoom = !member.isLive || member.write(new Uint8Array(chunk)) || hasRoom;
    return hasRoom;
  }

  end(): void {}

  fail(error: Error): void {
    this.#error = error;
  }

  abandon(reason: unknown): void {
    if (this.#members.has(this.leader)) for (const member of this.#members) member.abort(reason);
  }

  finish(record: CallRecord): void {
    const reply = this.#head && this.#body && { head: this.#head, body: this.#body.take() };
    const result = { record, reply, error: this.#error };
    const members = new Set([this.leader, ...this.#members]);
    this.#members.clear();
    this.#terms.onClosed();
    this.#terms.onResult(result);
    for (const member of members) member.ended(result);
  }

  #bodySoFar(body: ByteQueue): Uint8Array {
    const bytes = body.take();
    body.push(bytes);
    return bytes;
  }

  #latestDeadline(): number {
    let latest = -Infinity;
    for (const { deadline } of this.#members) {
      if (deadline === Infinity) return deadline;
      latest = Math.max(latest, deadline);
    }
    return latest;
  }

  /** The call runs for as long as its most patient member would have it. */
  #fitDeadline(deadline: number): void {
    if (deadline !== this.#deadline) this.call?.moveDeadline?.(deadline);
    this.#deadline = deadline;
  }
}
