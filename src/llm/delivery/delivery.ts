import { isApiError, messageIn, outOfList } from "../../apis/failure.js";
import type { Framing } from "../../apis/framing.js";
import { SHOULD_RETRY_HEADER } from "../../apis/headers.js";
import type { PlainError } from "../../apis/wire-api.js";
import { KEEP_ALIVE_MS } from "../../config/defaults.js";
import { StormjibError } from "../../core/errors.js";
import { traitsOf } from "../../core/reasons.js";
import type { HttpHead, HttpHeaders } from "../../transport/transport.js";
import { Alarm, type AlarmOwner } from "../../util/alarm.js";
import { decode, encode } from "../../util/bytes.js";
import type { Clock } from "../../util/clock.js";
import { isTooDeep, parseJson } from "../../util/json.js";
import type { Reply } from "../outcome.js";
import type { Inference, LlmRequest } from "../request.js";
import type { Responder } from "./responder.js";

/** Who a response is from. */
export interface Provenance {
  readonly target: { readonly name: string };
  /** How many attempts the call has made. */
  readonly attempts: number;
  /** The hints that were left out of its request. */
  readonly dropped?: readonly string[] | undefined;
  /** Of the whole call, where that is over and priced. */
  readonly costUsd?: number | null;
}

/** All that one caller is told, across however many attempts. */
export class Delivery implements AlarmOwner {
  readonly clock: Clock;
  /** The status that the caller has been given. */
  status: number | undefined;

  readonly #request: LlmRequest;
  readonly #responder: Responder;
  readonly #keepAlive = new Alarm(this);
  readonly #startedAt: number;
  #opening: Alarm | undefined;
  #wroteAt = -Infinity;

  constructor(request: LlmRequest, responder: Responder, clock: Clock) {
    this.#request = request;
    this.#responder = responder;
    this.clock = clock;
    this.#startedAt = clock.now();
  }

  /** From now until the call ends, its stream is never silent for long. */
  keepAlive(): void {
    const now = this.clock.now();
    this.#keepAlive.set(now + KEEP_ALIVE_MS, now);
  }

  /** Begins, or takes up again, the body that the caller will keep. */
  open(head: HttpHead, provenance?: Provenance): void {
    // A response that is passed on unread may be cut anywhere, so nothing can be put into it.
    if (head.status >= 300) this.#keepAlive.clear();
    this.#openOnce(this.#stamp(head, provenance));
  }

  /** Sends headers for an attempt that may yet be replaced: its own only if any other would have the same `provenance`. */
  openEarly(head: HttpHead, provenance: Provenance | undefined): void {
    const streamHead = provenance ? this.#stamp(head, provenance) : this.#anonymousHead();
    delete streamHead.headers["x-stormjib-attempts"];
    this.#openOnce(streamHead);
  }

  /** For a stream that is held and may yet end in an error status: headers wait for as long as the caller's SDK will. */
  openInTime(): void {
    const { clock } = this;
    const { timeoutMs } = this.#request.sdk;
    if (this.#opening || timeoutMs > 2 * KEEP_ALIVE_MS) return;
    this.#opening = new Alarm({ clock, onAlarm: () => this.#openOnce(this.#anonymousHead()) });
    this.#opening.set(this.#startedAt + 0.75 * timeoutMs, clock.now());
  }

  write(chunk: Uint8Array): boolean {
    this.#wroteAt = this.clock.now();
    return this.#responder.write(chunk);
  }

  succeed(reply: Reply | undefined, provenance?: Provenance): void {
    this.#stopAlarms();
    if (reply) this.#send(this.#stamp(reply.head, provenance), reply.body);
    else this.#responder.end();
  }

  /** Ends the call with a provider's error or with our own, in the caller's API format. */
  fail(failure: Reply | PlainError, provenance?: Provenance, retryAfterMs?: number): void {
    this.#stopAlarms();
    const reply = "head" in failure ? failure : this.#ownReply(failure, retryAfterMs);
    if (this.status !== undefined) {
      this.#breakOff(reply);
      return;
    }
    const head = this.#stamp(reply.head, provenance);
    // Our retries are spent, and the SDK's would multiply them.
    head.headers[SHOULD_RETRY_HEADER] = "false";
    this.#send(head, reply.body);
  }

  /** Breaks off a stream whose error event has been written. */
  cut(error: Error): void {
    this.#stopAlarms();
    this.#responder.fail(error);
  }

  abandon(reason: unknown): void {
    this.#stopAlarms();
    this.#responder.abandon(reason);
  }

  onAlarm(): void {
    const now = this.clock.now();
    if (now >= this.#wroteAt + KEEP_ALIVE_MS) {
      const { inference, http } = this.#request;
      this.#openOnce(this.#anonymousHead());
      this.write(inference?.api.keepAlive?.(http.headers) ?? this.#framing.keepAlive);
    }
    this.#keepAlive.set(this.#wroteAt + KEEP_ALIVE_MS, now);
  }

  #stopAlarms(): void {
    this.#keepAlive.clear();
    this.#opening?.clear();
  }

  /** Only a request to a wire API is kept alive, or opened before it has a response. */
  get #framing(): Framing {
    return (this.#request.inference as Inference).api.framing;
  }

  /** The event alone is not enough: some readers end quietly on it, and hand over half an answer as though whole. */
  #breakOff({ head, body }: Reply): void {
    const { inference, vendor } = this.#request;
    const outer = outOfList(parseJson(decode(body)));
    const message = messageIn(outer) ?? `The provider answered ${head.status}.`;
    const event =
      isApiError(outer) && !isTooDeep(outer)
        ? outer
        : vendor.errorBody({ status: head.status, code: "provider_error", message });
    const framed = this.status === 200 && inference?.api.errorEvent(event);
    if (framed) this.#responder.write(typeof framed === "string" ? encode(framed) : framed);
    this.#responder.fail(new StormjibError("broken_stream", message));
  }

  #ownReply(error: PlainError, retryAfterMs = 0): Reply {
    const headers: HttpHeaders = { "content-type": "application/json" };
    if (retryAfterMs > 0) headers["retry-after"] = String(Math.ceil(retryAfterMs / 1000));
    // Inside a stream there is no status to go by, so clients decide from the words whether to retry.
    const advice =
      this.status !== undefined && traitsOf(error.code).verdict === "transient" ? " Retry your request." : "";
    const body = this.#request.vendor.errorBody({ ...error, message: `Stormjib: ${error.message}${advice}` });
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
    return {
      status: 200,
      statusText: "OK",
      headers: {
        "content-type": `${this.#framing.contentType}; charset=utf-8`,
        "cache-control": "no-cache",
        "x-stormjib-call-id": this.#request.id,
      },
    };
  }

  /** A head that is being relayed has its provenance already. */
  #stamp(head: HttpHead, provenance: Provenance | undefined): HttpHead {
    head.headers["x-stormjib-call-id"] = this.#request.id;
    if (!provenance) return head;
    const { target, attempts, dropped, costUsd } = provenance;
    head.headers["x-stormjib-target"] = headerSafe(target.name);
    if (typeof costUsd === "number") head.headers["x-stormjib-cost-usd"] = plainDecimal(costUsd);
    if (dropped?.length) head.headers["x-stormjib-dropped"] = headerSafe(dropped.join(", "));
    head.headers["x-stormjib-attempts"] = String(attempts);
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
