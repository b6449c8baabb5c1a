import { outOfList } from "../../apis/failure.js";
import type { PlainError } from "../../apis/wire-api.js";
import { StormjibError } from "../../core/errors.js";
import type { HttpHead, HttpHeaders } from "../../transport/transport.js";
import { Alarm, type AlarmOwner } from "../../util/alarm.js";
import { decode, encode } from "../../util/bytes.js";
import type { Clock } from "../../util/clock.js";
import { fields, isObject, isTooDeep, parseJson, text } from "../../util/json.js";
import type { Reply } from "../outcome.js";
import type { LlmRequest } from "../request.js";

/** A door's way of answering its caller: `send`, or `open`, any `write`s and then `end` or `fail`. */
export interface Responder {
  send(head: HttpHead, body: Uint8Array): void;
  open(head: HttpHead): void;
  /** Returns false when the caller is behind; the door then calls `resume` once it has caught up. */
  write(chunk: Uint8Array): boolean;
  end(): void;
  /** Breaks the body off, after the caller has been given all that was written. */
  fail(error: Error): void;
  /** The caller has given up, at any stage. */
  abandon(reason: unknown): void;
}

/** Who a response is from. */
export interface Source {
  readonly target: { readonly name: string };
  /** How many attempts the call has made. */
  readonly number: number;
  /** The hints that were left out of its request. */
  readonly dropped?: readonly string[] | undefined;
  /** Of the whole call, where that is over and priced. */
  readonly costUsd?: number | null;
}

/** How long a stream is held before it gets headers, and then a keep-alive, to show proxies that it lives. */
export const HOLD_MS = 15_000;
const KEEP_ALIVE = encode(": keep-alive\n\n");
const STREAM_HEADERS = { "content-type": "text/event-stream; charset=utf-8", "cache-control": "no-cache" };

/** All that one caller is told, across however many attempts. */
export class Delivery implements AlarmOwner {
  readonly clock: Clock;
  /** The status that the caller has been given. */
  status: number | undefined;

  readonly #callId: string;
  readonly #request: LlmRequest;
  readonly #responder: Responder;
  readonly #keepAlive = new Alarm(this);
  readonly #hasOneTarget: boolean;

  constructor(callId: string, request: LlmRequest, responder: Responder, clock: Clock, hasOneTarget: boolean) {
    this.#callId = callId;
    this.#request = request;
    this.#responder = responder;
    this.#hasOneTarget = hasOneTarget;
    this.clock = clock;
    if (request.inference?.stream) this.hold(clock.now());
  }

  /** The stream has nothing to say for now, and is kept alive until the next `open`. */
  hold(now: number): void {
    this.#keepAlive.set(now + HOLD_MS, now);
  }

  /** Begins, or takes up again, the body that the caller will keep. */
  open(head: HttpHead, source: Source): void {
    this.#keepAlive.clear();
    this.#openOnce(this.#stamp(head, source));
  }

  /** Sends headers for an attempt that may yet be replaced, and so only those that will stay true. */
  holdOpen(head: HttpHead, source: Source): void {
    const streamHead = this.#hasOneTarget ? this.#stamp(head, source) : this.#anonymousHead();
    delete streamHead.headers["x-stormjib-attempts"];
    this.#openOnce(streamHead);
  }

  write(chunk: Uint8Array): boolean {
    return this.#responder.write(chunk);
  }

  succeed(reply: Reply | undefined, source: Source): void {
    this.#keepAlive.clear();
    if (reply) this.#send(this.#stamp(reply.head, source), reply.body);
    else this.#responder.end();
  }

  /** Ends the call with a provider's error or with our own, in the caller's API format. */
  fail(failure: Reply | PlainError, source: Source, retryAfterMs?: number): void {
    this.#keepAlive.clear();
    const reply = "head" in failure ? failure : this.#ownReply(failure, retryAfterMs);
    if (this.status !== undefined) {
      this.#breakOff(reply);
      return;
    }
    const head = this.#stamp(reply.head, source);
    // Our retries are spent, and the SDK's would multiply them.
    head.headers["x-should-retry"] = "false";
    this.#send(head, reply.body);
  }

  abandon(reason: unknown): void {
    this.#keepAlive.clear();
    this.#responder.abandon(reason);
  }

  onAlarm(now: number): void {
    this.#openOnce(this.#anonymousHead());
    this.#responder.write(KEEP_ALIVE);
    this.hold(now);
  }

  /** The event alone is not enough: some readers end quietly on it, and hand over half an answer as though whole. */
  #breakOff({ head, body }: Reply): void {
    const { inference, vendor } = this.#request;
    const outer = fields(outOfList(parseJson(decode(body))));
    const message = text(fields(outer.error).message) ?? text(outer.error) ?? `The provider answered ${head.status}.`;
    const event =
      isObject(outer.error) && !isTooDeep(outer)
        ? outer
        : vendor.errorBody({ status: head.status, code: "provider_error", message });
    if (inference && this.status === 200) this.#responder.write(encode(inference.api.errorEvent(event)));
    this.#responder.fail(new StormjibError("broken_stream", message));
  }

  #ownReply(error: PlainError, retryAfterMs = 0): Reply {
    const headers: HttpHeaders = { "content-type": "application/json" };
    if (retryAfterMs > 0) headers["retry-after"] = String(Math.ceil(retryAfterMs / 1000));
    const body = this.#request.vendor.errorBody({ ...error, message: `Stormjib: ${error.message}` });
    return { head: { status: error.status, statusText: "", headers }, body: encode(JSON.stringify(body)) };
  }

  #send(head: HttpHead, body: Uint8Array): void {
    this.status = head.status;
    this.#responder.send(head, body);
  }

  #openOnce(head: HttpHead): void {
    if (this.status !== undefined) return;
    this.status = head.status;
    this.#responder.open(head);
  }

  #anonymousHead(): HttpHead {
    return { status: 200, statusText: "OK", headers: { ...STREAM_HEADERS, "x-stormjib-call-id": this.#callId } };
  }

  #stamp(head: HttpHead, { target, number, dropped, costUsd }: Source): HttpHead {
    head.headers["x-stormjib-call-id"] = this.#callId;
    head.headers["x-stormjib-target"] = headerSafe(target.name);
    if (typeof costUsd === "number") head.headers["x-stormjib-cost-usd"] = plainDecimal(costUsd);
    if (dropped?.length) head.headers["x-stormjib-dropped"] = headerSafe(dropped.join(", "));
    head.headers["x-stormjib-attempts"] = String(number);
    return head;
  }
}

/** The names of models and fields are the caller's text, and may hold what a header cannot. */
function headerSafe(text: string): string {
  return text.slice(0, 1024).replace(/[^\x20-\x7e]/gu, "?");
}

/** `String` writes a very small number with an exponent. */
function plainDecimal(usd: number): string {
  return usd === 0 || usd >= 1e-6 ? String(usd) : usd.toFixed(9);
}
