import type { OutgoingHttpHeaders, ServerResponse } from "node:http";
import { stopsAtErrorEvent } from "../apis/headers.js";
import type { Responder } from "../llm/delivery/responder.js";
import type { CallHandle } from "../llm/handler.js";
import type { CallRecord } from "../llm/record/records.js";
import { CONNECTION_HEADERS, type HttpHead } from "../transport/transport.js";

/** These speak for the provider's site or for our account there, not for its answer. */
const SITE_HEADER =
  /^(content-length|alt-svc|strict-transport-security|access-control-.*|\w+-(organization|project|workspace)(-id)?)$/;
/** A client's `fetch` drops what it has not yet handed over when the socket breaks, the error event included. */
const BREAK_OFF_DELAY_MS = 50;
/** A client that will hang up by itself is given the time to read that far, however slow its program or its link. */
const HANG_UP_WAIT_MS = 10_000;
/** A client that reads nothing for this long is holding a slot for nothing. */
const LONGEST_UNREAD_MS = 5 * 60_000;

/** Answers on a Node response. */
export class NodeResponder implements Responder {
  call: CallHandle | undefined;
  readonly finish: (record: CallRecord) => void;

  readonly #response: ServerResponse;
  #hasWritten = false;
  #unread: NodeJS.Timeout | undefined;

  constructor(response: ServerResponse, finish: (record: CallRecord) => void) {
    this.finish = finish;
    this.#response = response;
    response.on("close", () => {
      clearTimeout(this.#unread);
      if (!response.writableEnded) this.call?.abort("The client left.");
    });
  }

  send(head: HttpHead, body: Uint8Array): void {
    const headers = forClient(head);
    headers["content-length"] = body.length;
    this.#response.writeHead(head.status, headers).end(body);
  }

  open(head: HttpHead): void {
    const response = this.#response;
    const headers = forClient(head);
    headers["x-accel-buffering"] = "no";
    response.writeHead(head.status, headers);
    // The first events nearly always follow in this same turn, and then share the headers' packet.
    process.nextTick(() => this.#hasWritten || response.writableEnded || response.flushHeaders());
  }

  write(chunk: Uint8Array): boolean {
    const response = this.#response;
    this.#hasWritten = true;
    if (response.write(chunk)) return true;
    // A closed response never drains, and nothing would clear its timer.
    if (this.#unread || response.destroyed) return false;
    this.#unread = setTimeout(() => response.destroy(), LONGEST_UNREAD_MS);
    response.once("drain", () => {
      clearTimeout(this.#unread);
      this.#unread = undefined;
      this.call?.resume();
    });
    return false;
  }

  end(): void {
    this.#response.end();
  }

  fail(): void {
    const response = this.#response;
    const willHangUp = response.statusCode === 200 && stopsAtErrorEvent(response.req.headers);
    const delayMs = willHangUp ? HANG_UP_WAIT_MS : BREAK_OFF_DELAY_MS;
    response.write("", () => setTimeout(() => this.#reset(), delayMs).unref());
  }

  /** Clients retry after a reset, and some of them after no other way of breaking off. */
  #reset(): void {
    const { socket } = this.#response;
    if (socket && !socket.destroyed) socket.resetAndDestroy();
  }

  abandon(): void {
    this.#response.destroy();
  }
}

function forClient(head: HttpHead): OutgoingHttpHeaders {
  const headers: OutgoingHttpHeaders = {};
  for (const name in head.headers) {
    if (!CONNECTION_HEADERS.has(name) && !SITE_HEADER.test(name)) headers[name] = head.headers[name];
  }
  return headers;
}
