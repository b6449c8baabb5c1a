export type HttpHeaders = Record<string, string>;

/** Headers about one connection, which mean nothing beyond it. */
export const CONNECTION_HEADERS: ReadonlySet<string> = new Set([
  "host",
  "connection",
  "keep-alive",
  "transfer-encoding",
  "trailer",
  "upgrade",
  "expect",
]);

/** Text and bytes can go by any transport. The other forms need a `fetch` to encode them. */
export type HttpBody = string | Uint8Array | NonNullable<RequestInit["body"]> | undefined;

export interface HttpRequest {
  readonly method: string;
  readonly origin: string;
  /** With the query. */
  readonly path: string;
  /** Names in lower case. */
  readonly headers: HttpHeaders;
  readonly body: HttpBody;
  /** The caller's other `fetch` options, such as `dispatcher` and `redirect`. */
  readonly init: RequestInit | undefined;
}

export interface HttpHead {
  readonly status: number;
  readonly statusText: string;
  /** Names in lower case. They describe the body as delivered, so after decompression. */
  readonly headers: HttpHeaders;
  /** The one header that cannot be joined with commas. */
  readonly cookies?: readonly string[] | undefined;
  /** Where the response came from, if that is not where the request went. */
  readonly redirectedTo?: string | undefined;
}

/** Gets `onHead`, any number of `onData` and `onEnd`, unless `onError` cuts in. May be called before `send` returns. */
export interface Receiver {
  /** The request is being written to a connection. */
  onSent?(): void;
  onHead(head: HttpHead): void;
  /** Returning false asks for no more until `resume`. */
  onData(chunk: Uint8Array): boolean;
  onEnd(): void;
  onError(error: unknown): void;
}

/** One request and its response. */
export interface Exchange {
  /** The server has acted on the request and sent us on, so a later refusal proves nothing. */
  readonly wasActedOn?: boolean;
  send(): void;
  resume(): void;
  /** Closes the connection. The receiver hears nothing more. */
  abort(): void;
}

export interface Transport {
  exchange(request: HttpRequest, receiver: Receiver): Exchange;
  close(): Promise<void>;
}

/** The caller's options, fit for another origin: a pool sends all it is given to its own, keys included. */
export function initElsewhere(init: RequestInit | undefined): RequestInit | undefined {
  const { dispatcher, ...rest } = init ?? {};
  if (!dispatcher || dispatcher.constructor?.name.startsWith("Mock")) return init;
  const isBound =
    "upstreams" in dispatcher ||
    Object.getOwnPropertySymbols(dispatcher).some(({ description }) => description === "url");
  return isBound ? rest : init;
}

export function isStreamBody(body: HttpBody): boolean {
  return typeof body === "object" && Symbol.asyncIterator in body;
}
