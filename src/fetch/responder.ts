import type { Responder } from "../llm/delivery/responder.js";
import type { CallHandle } from "../llm/handler.js";
import { CONNECTION_HEADERS, type HttpHead, type HttpRequest } from "../transport/transport.js";
import { ByteQueue } from "../util/bytes.js";
import { ON_WORKERS } from "../util/runtime.js";

/** Past this much unread, the provider is asked to wait. */
const HIGH_WATER_BYTES = 64 * 1024;
const BODILESS = new Set([204, 205, 304]);

/** As with `fetch`, a body that was dropped unread gives its connection, and here its slot, back. On Workers the end of its request does. */
const dropped = ON_WORKERS
  ? undefined
  : new FinalizationRegistry<ReadableStream>((body) => {
      if (!body.locked) body.cancel().catch(() => {});
    });

/** Answers with a web `Response`. */
export class FetchResponder implements Responder {
  readonly signal: AbortSignal | undefined;
  call: CallHandle | undefined;

  readonly #request: HttpRequest;
  /** Let go of once it has settled, or it would keep the response from being collected. */
  #promise: { resolve(response: Response): void; reject(reason: unknown): void } | undefined;
  #controller: ReadableStreamDefaultController<Uint8Array> | undefined;
  /** Our own queue: a stream's is thrown away on an error, and with it the event that explains the error. */
  readonly #unread = new ByteQueue();
  #readerWaits = false;
  #ending: "end" | Error | undefined;

  constructor(
    request: HttpRequest,
    signal: AbortSignal | undefined,
    resolve: (response: Response) => void,
    reject: (reason: unknown) => void,
  ) {
    this.#request = request;
    this.signal = signal;
    this.#promise = { resolve, reject };
  }

  send(head: HttpHead, body: Uint8Array): void {
    this.#respond(head, this.#hasBody(head) ? body : null);
  }

  open(head: HttpHead): void {
    const body = this.#hasBody(head) ? this.#liveBody() : null;
    const response = this.#respond(head, body);
    if (body) dropped?.register(response, body, this);
  }

  write(chunk: Uint8Array): boolean {
    if (!this.#controller) return true;
    this.#unread.push(chunk);
    this.#serve();
    return this.#unread.size < HIGH_WATER_BYTES;
  }

  end(): void {
    this.#finish("end");
  }

  fail(error: Error): void {
    this.#finish(error);
  }

  abandon(reason: unknown): void {
    dropped?.unregister(this);
    this.#promise?.reject(reason);
    this.#controller?.error(reason);
    this.#controller = undefined;
  }

  #hasBody({ status }: HttpHead): boolean {
    return !BODILESS.has(status) && this.#request.method !== "HEAD";
  }

  #respond(head: HttpHead, body: ReadableStream | Uint8Array | null): Response {
    const { origin, path } = this.#request;
    const init = {
      status: head.status > 599 ? 502 : head.status,
      statusText: head.statusText.replace(/[^\t\x20-\x7e]/g, ""),
    };
    const response = new Response(body, init);
    const { headers } = response;
    // Not `append`: Hono's `Response` starts with a content type of its own.
    for (const name in head.headers) if (!CONNECTION_HEADERS.has(name)) headers.set(name, head.headers[name] as string);
    for (const cookie of head.cookies ?? []) headers.append("set-cookie", cookie);
    Object.defineProperty(response, "url", { value: head.redirectedTo ?? origin + path });
    if (head.redirectedTo) Object.defineProperty(response, "redirected", { value: true });
    this.#promise?.resolve(response);
    this.#promise = undefined;
    return response;
  }

  #finish(ending: "end" | Error): void {
    dropped?.unregister(this);
    this.#ending = ending;
    this.#serve();
  }

  #liveBody(): ReadableStream<Uint8Array> {
    const source = {
      start: (controller: ReadableStreamDefaultController<Uint8Array>) => {
        this.#controller = controller;
      },
      pull: () => {
        if (this.signal?.aborted) this.abandon(this.signal.reason);
        this.#readerWaits = true;
        this.#serve();
        if (!this.#ending) this.call?.resume();
      },
      cancel: (reason: unknown) => {
        this.#controller = undefined;
        this.call?.abort(reason);
      },
    };
    return new ReadableStream(source, { highWaterMark: 0 });
  }

  /** Gives a waiting reader all that has arrived, or else the ending. */
  #serve(): void {
    const controller = this.#controller;
    if (!controller || !this.#readerWaits) return;
    if (this.#unread.size > 0) {
      this.#readerWaits = false;
      controller.enqueue(this.#unread.take());
      if (this.#ending !== "end") return;
    }
    if (!this.#ending) return;
    this.#controller = undefined;
    if (this.#ending === "end") controller.close();
    // An error would overtake what is still in the reader's own pipes, and the AI SDK would end quietly with no text.
    else setTimeout(() => controller.error(this.#ending));
  }
}
