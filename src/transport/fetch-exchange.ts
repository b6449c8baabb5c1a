import { ON_DENO } from "../util/runtime.js";
import { aborterOf } from "../util/scope.js";
import { type Exchange, type HttpBody, type HttpRequest, isStreamBody, type Receiver } from "./transport.js";

/** An exchange over any `fetch`. */
export class FetchExchange implements Exchange {
  readonly #fetch: typeof fetch;
  readonly #request: HttpRequest;
  readonly #receiver: Receiver;
  readonly #controller = new AbortController();
  readonly #abort = aborterOf(this.#controller);
  #isAborted = false;
  #resume: (() => void) | undefined;

  constructor(send: typeof fetch, request: HttpRequest, receiver: Receiver) {
    this.#fetch = send;
    this.#request = request;
    this.#receiver = receiver;
  }

  send(): void {
    this.#receiver.onSent?.();
    this.#run().catch((error) => {
      if (!this.#isAborted) this.#receiver.onError(error);
    });
  }

  resume(): void {
    this.#resume?.();
  }

  abort(): void {
    this.#isAborted = true;
    this.#abort();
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
      body: sentOnce(body) as RequestInit["body"],
      signal,
      redirect: "manual",
      ...(isStreamBody(body) && { duplex: "half" }),
    });
    if (response.type === "opaqueredirect") throw new Error("This runtime hides where the redirect leads.");
    const reader = response.body?.getReader();
    // A stubbed `fetch` may ignore its signal.
    const cancel = () => void reader?.cancel().catch(() => {});
    if (this.#isAborted) return cancel();
    signal.addEventListener("abort", cancel);

    const { "set-cookie": _joined, ...received } = Object.fromEntries(response.headers);
    if (received["content-encoding"] !== undefined) {
      delete received["content-encoding"];
      delete received["content-length"];
    }
    const { status, statusText } = response;
    this.#receiver.onHead({ status, statusText, headers: received, cookies: response.headers.getSetCookie?.() });

    while (!this.#isAborted) {
      const chunk = await reader?.read();
      if (this.#isAborted) return;
      if (!chunk || chunk.done) return this.#receiver.onEnd();
      if (this.#receiver.onData(chunk.value) || this.#isAborted) continue;
      await new Promise<void>((resume) => {
        this.#resume = resume;
      });
    }
  }
}

/** After a reset Deno sends a request again by itself, even one that was run, unless its body is one that it streams. */
function sentOnce(body: HttpBody): HttpBody {
  return ON_DENO && (typeof body === "string" || body instanceof Uint8Array) ? new Blob([body]) : body;
}
