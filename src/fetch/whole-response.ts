import { decode } from "../util/bytes.js";

/** Node's types declare these as fields, which a subclass could not override with methods. */
type Bodiless = Omit<Response, "body" | "bodyUsed" | "text" | "json" | "arrayBuffer" | "blob" | "formData" | "clone">;

/**
 * Makes the class of a `Response` whose body is all here. SDKs read it as text or JSON, and a stream to carry it there
 * costs more than the rest of a call, so one is made only for a reader that asks in another way.
 */
function define(Base: new (body: null, init: ResponseInit) => Bodiless) {
  return class WholeResponse extends Base {
    readonly #bytes: Uint8Array;
    #wasRead = false;
    #streamed: Response | undefined;

    constructor(bytes: Uint8Array, init: ResponseInit) {
      super(null, init);
      this.#bytes = bytes;
    }

    get body() {
      return this.#stream().body;
    }

    get bodyUsed() {
      return this.#streamed?.bodyUsed ?? this.#wasRead;
    }

    async text() {
      if (this.#streamed || this.#wasRead) return this.#stream().text();
      this.#wasRead = true;
      return decode(this.#bytes);
    }

    async json(): Promise<unknown> {
      return JSON.parse(await this.text());
    }

    async bytes() {
      return new Uint8Array(await this.arrayBuffer());
    }

    arrayBuffer() {
      return this.#stream().arrayBuffer();
    }

    blob() {
      return this.#stream().blob();
    }

    formData() {
      return this.#stream().formData();
    }

    clone() {
      if (this.bodyUsed || this.#streamed?.body?.locked) throw new TypeError("The body has already been consumed.");
      const { status, statusText, headers, url, redirected } = this;
      const copy = new WholeResponse(this.#bytes, { status, statusText, headers });
      return Object.defineProperties(copy, { url: { value: url }, redirected: { value: redirected } });
    }

    #stream(): Response {
      if (this.#streamed) return this.#streamed;
      this.#streamed = new Response(this.#bytes, { headers: this.headers });
      if (this.#wasRead) void this.#streamed.arrayBuffer();
      return this.#streamed;
    }
  };
}

let defined: { readonly base: unknown; readonly Class: ReturnType<typeof define> } | undefined;

/** For Node alone: other runtimes serve a `Response` from its inner state, which here is empty. */
export function wholeResponse(bytes: Uint8Array, init: ResponseInit): Response {
  // Hono and srvx replace `Response` with a class derived from Node's, and serve the body that it was made with.
  if (Object.getPrototypeOf(Response.prototype) !== Object.prototype) return new Response(bytes, init);
  // Not before it is needed, since the first use of `Response` loads undici; and anew if a polyfill replaces it.
  if (defined?.base !== Response) defined = { base: Response, Class: define(Response) };
  return new defined.Class(bytes, init);
}
