import type { Dispatcher } from "undici";
import { ACCEPTED_ENCODINGS, type Decompressor, decompressor } from "./decompress.js";
import type { Exchange, HttpHeaders, HttpRequest, Receiver } from "./transport.js";

/** Zero switches undici's own timeouts off: after five minutes they would end a call that ours allow. */
export const NO_TIMEOUTS = { headersTimeout: 0, bodyTimeout: 0 };

const ABORTED = new DOMException("The request was abandoned.", "AbortError");

/**
 * An exchange over undici's `dispatch`, at a quarter of the cost of `fetch`. The dispatcher may belong to any undici,
 * so this speaks both of its handler protocols: the one up to version 7, and the one from version 7 on.
 */
export class DispatchExchange implements Exchange, Dispatcher.DispatchHandler {
  readonly #dispatcher: Dispatcher;
  readonly #request: HttpRequest;
  #receiver: Receiver | undefined;
  #decompressor: Decompressor | undefined;
  #abort: ((reason: Error) => void) | undefined;
  #resume: (() => void) | undefined;

  constructor(dispatcher: Dispatcher, request: HttpRequest, receiver: Receiver) {
    this.#dispatcher = dispatcher;
    this.#request = request;
    this.#receiver = receiver;
  }

  send(): void {
    const { method, origin, path } = this.#request;
    const headers = {
      accept: "*/*",
      "accept-encoding": ACCEPTED_ENCODINGS,
      "user-agent": "node",
      ...this.#request.headers,
    };
    const given = this.#request.body as string | Uint8Array | undefined;
    // A mock agent matches a `Buffer` by its text.
    const body = given instanceof Uint8Array ? Buffer.from(given.buffer, given.byteOffset, given.length) : given;
    try {
      this.#dispatcher.dispatch({ method, origin, path, headers, body, ...NO_TIMEOUTS }, this);
    } catch (error) {
      this.onError(error as Error);
    }
  }

  resume(): void {
    if (this.#decompressor) this.#decompressor.resume();
    else this.#resume?.();
  }

  abort(): void {
    this.#receiver = undefined;
    this.#decompressor?.destroy();
    this.#abort?.(ABORTED);
  }

  onConnect(abort: (reason: Error) => void): void {
    this.#abort = abort;
    if (this.#receiver) this.#receiver.onSent?.();
    else abort(ABORTED);
  }

  onHeaders(status: number, raw: Buffer[], resume: () => void, statusText: string): boolean {
    const pairs: [string, string | string[]][] = [];
    for (let i = 0; i < raw.length; i += 2) pairs.push([latin1(raw[i]) as string, latin1(raw[i + 1])]);
    this.#onHead(status, statusText, pairs, resume);
    return true;
  }

  onData(chunk: Buffer): boolean {
    return this.#receiver?.onData(chunk) ?? true;
  }

  onComplete(): void {
    this.#abort = undefined;
    this.#receiver?.onEnd();
  }

  onError(error: Error): void {
    this.#abort = undefined;
    this.#receiver?.onError(error);
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.onConnect((reason) => controller.abort(reason));
  }

  onResponseStart(controller: Dispatcher.DispatchController, status: number, headers: object, statusText = ""): void {
    this.#onHead(status, statusText, Object.entries(headers), () => controller.resume());
  }

  onResponseData(controller: Dispatcher.DispatchController, chunk: Buffer): void {
    if (!this.onData(chunk)) controller.pause();
  }

  onResponseEnd(): void {
    this.onComplete();
  }

  onResponseError(_controller: Dispatcher.DispatchController, error: Error): void {
    this.onError(error);
  }

  #onHead(status: number, statusText: string, pairs: [string, string | string[]][], resume: () => void): void {
    const receiver = this.#receiver;
    if (status < 200 || !receiver) return;
    const headers: HttpHeaders = {};
    let cookies: string[] | undefined;
    for (const [rawName, value] of pairs) {
      const name = rawName.toLowerCase();
      const joined = typeof value === "string" ? value : value.join(", ");
      if (name === "set-cookie") cookies = (cookies ?? []).concat(value);
      else headers[name] = Object.hasOwn(headers, name) ? `${headers[name]}, ${joined}` : joined;
    }
    this.#resume = resume;
    this.#decompressor = decompressor(headers, receiver, resume);
    if (this.#decompressor) this.#receiver = this.#decompressor;
    receiver.onHead({ status, statusText, headers, cookies });
  }
}

/** A mock agent gives a repeated header as an array. */
function latin1(value: Buffer | Buffer[] | undefined): string | string[] {
  return Array.isArray(value) ? value.map((item) => item.toString("latin1")) : (value?.toString("latin1") ?? "");
}
