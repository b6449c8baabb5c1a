import { wireApiAt } from "../apis/index.js";
import {
  CONNECTION_HEADERS,
  type HttpBody,
  type HttpHeaders,
  type HttpRequest,
  isStreamBody,
} from "../transport/transport.js";
import { withFields } from "../util/json.js";

export type FetchInput = Parameters<typeof fetch>[0];

export interface FetchArguments {
  readonly request: HttpRequest;
  readonly signal: AbortSignal | undefined;
}

/** Reads the arguments that SDKs pass, without the cost of a `Request`. `undefined` for any other form. */
export function readCommonArguments(input: FetchInput, init: RequestInit | undefined): FetchArguments | undefined {
  if (!(typeof input === "string" || input instanceof URL) || init?.method !== "POST") return undefined;
  const { body, signal } = init;
  if (typeof body !== "string" || (signal && !(signal instanceof AbortSignal))) return undefined;
  const url = httpUrl(String(input));
  if (!url) return undefined;
  const headers = headerMap(init.headers instanceof Headers ? init.headers : new Headers(init.headers));
  headers["content-type"] ??= "text/plain;charset=UTF-8";
  delete headers["content-length"];
  return {
    request: { method: "POST", origin: url.origin, path: url.path, headers, body, init },
    signal: signal ?? undefined,
  };
}

/** Reads any arguments, and throws just what `fetch` would. `undefined` for a URL that is not HTTP. */
export async function readAnyArguments(
  input: FetchInput,
  init: RequestInit | undefined,
): Promise<FetchArguments | undefined> {
  const original = input instanceof Request ? input : undefined;
  // A `Request` would add a listener to the signal, and leave it there until it is collected.
  const checked = new Request(input, { ...init, signal: null });
  const signal = (init?.signal === undefined ? original?.signal : init.signal) ?? undefined;
  if (signal && typeof signal.addEventListener !== "function") throw new TypeError("signal must be an AbortSignal");
  const url = httpUrl(checked.url);
  if (!url) return undefined;
  signal?.throwIfAborted?.();

  const { method, redirect } = checked;
  const headers = headerMap(checked.headers);
  const [pathname = "", query = ""] = url.path.split("?");
  const body = await readBody(checked, init?.body, wireApiAt(pathname, query, headers) !== undefined, signal);
  if (!isStreamBody(body)) delete headers["content-length"];
  return {
    request: { method, origin: url.origin, path: url.path, headers, body, init: withFields(init ?? {}, { redirect }) },
    signal,
  };
}

/** A body in a form that can be sent again. Only an upload that the caller streams, perhaps without end, stays a stream. */
async function readBody(
  checked: Request,
  given: RequestInit["body"],
  isInference: boolean,
  signal: AbortSignal | undefined,
): Promise<HttpBody> {
  if (!checked.body) return undefined;
  if (typeof given === "string") return given;
  if (!isInference && given instanceof Blob) return given;
  if (!isInference && given && isStreamBody(given)) return checked.body;
  const abortable = checked.body.pipeThrough(new TransformStream(), signal instanceof AbortSignal ? { signal } : {});
  return new Uint8Array(await new Response(abortable).arrayBuffer());
}

function headerMap(headers: Headers): HttpHeaders {
  const map: HttpHeaders = {};
  for (const [name, value] of headers) if (!CONNECTION_HEADERS.has(name)) map[name] = value;
  return map;
}

interface HttpUrl {
  readonly href: string;
  readonly origin: string;
  readonly path: string;
}

/** One client calls the same URL again and again. */
let lastUrl: HttpUrl | undefined;

function httpUrl(href: string): HttpUrl | undefined {
  if (href === lastUrl?.href) return lastUrl;
  if (!URL.canParse(href)) return undefined;
  const { protocol, origin, pathname, search, username, password } = new URL(href);
  if ((protocol !== "https:" && protocol !== "http:") || username || password) return undefined;
  lastUrl = { href, origin, path: pathname + search };
  return lastUrl;
}
