import { type Exchange, type HttpRequest, isStreamBody, type Receiver } from "./transport.js";

/** An exchange over any `fetch`. */
export class FetchExchange implements Exchange {
  readonly #fetch: typeof fetch;
  readonly #request: HttpRequest;
  readonly #receiver: Receiver;
  readonly #controller = new AbortController();
  #reader: ReadableStreamDefaultReader<Uint8Array> | undefined;
  #resume: (() => void) | undefined;

  constructor(send: typeof fetch, request: HttpRequest, receiver: Receiver) {
    this.#fetch = send;
    this.#request = request;
    this.#receiver = receiver;
  }

  send(): void {
    this.#receiver.onSent?.();
    this.#run().catch((error) => {
      if (!this.#controller.signal.aborted) this.#receiver.onError(error);
    });
  }

  resume(): void {
    this.#resume?.();
  }

  abort(): void {
    this.#controller.abort();
    // A stubbed `fetch` may ignore its signal.
    this.#reader?.cancel().catch(() => {});
    this.resume();
  }

  async #run(): Promise<void> {
    const { method, origin, path, headers, body, init } = this.#request;
    const { signal } = this.#controller;
    const send = this.#fetch;
    const response = await send(origin + path, {
      ...init,
      method,
      headers,
      body: body as RequestInit["body"],
      signal,
      redirect: "manual",
      ...(isStreamBody(body) && { duplex: "half" }),
    });
    if (response.type === "opaqueredirect") throw new Error("This runtime hides where the redirect leads.");
    this.#reader = response.body?.getReader();
    if (signal.aborted) return this.abort();

    const { "set-cookie": _joined, ...received } = Object.fromEntries(response.headers);
    if (received["content-encoding"] !== undefined) {
      delete received["content-encoding"];
      delete received["content-length"];
    }
    const { status, statusText } = response;
    this.#receiver.onHead({ status, statusText, headers: received, cookies: response.headers.getSetCookie?.() });

    while (!signal.aborted) {
      const chunk = await this.#reader?.read();
      if (signal.aborted) return;
      if (!chunk || chunk.done) return this.#receiver.onEnd();
      if (this.#receiver.onData(chunk.value) || signal.aborted) continue;
      await new Promise<void>((resume) => {
        this.#resume = resume;
      });
    }
  }
}
