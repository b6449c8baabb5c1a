import {
  type Exchange,
  type HttpHead,
  type HttpRequest,
  initElsewhere,
  isStreamBody,
  type Receiver,
  type Transport,
} from "./transport.js";

const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const MOST_REDIRECTS = 20;
/** Any other header may hold a key, under a name that we cannot know. */
const HARMLESS_HEADER = /^(accept(-.*)?|content-.*|range|user-agent)$/;

/** What the APIs that are called add to that. */
export interface RedirectRules {
  readonly harmlessHeader?: RegExp;
  /** The query parameter that may hold a key. */
  readonly keyParameter?: string;
}

/** A redirect that cannot be followed. The request itself did arrive. */
export class RedirectError extends Error {}

/** Follows redirects as `fetch` does, except that another origin is sent no header that could be a credential. */
export class RedirectingExchange implements Exchange, Receiver {
  wasActedOn = false;
  readonly #open: Transport["exchange"];
  readonly #rules: RedirectRules;
  readonly #receiver: Receiver;
  #request: HttpRequest;
  #current: Exchange;
  #followed = 0;

  constructor(open: Transport["exchange"], rules: RedirectRules, request: HttpRequest, receiver: Receiver) {
    this.#rules = rules;
    this.#open = open;
    this.#receiver = receiver;
    this.#request = request;
    this.#current = open(request, this);
  }

  send(): void {
    this.#current.send();
  }

  resume(): void {
    this.#current.resume();
  }

  abort(): void {
    this.#current.abort();
  }

  onSent(): void {
    this.#receiver.onSent?.();
  }

  onHead(head: HttpHead): void {
    const { origin, path, init } = this.#request;
    const { location } = head.headers;
    if (!REDIRECTS.has(head.status) || location === undefined || init?.redirect === "manual") {
      this.#receiver.onHead(this.#followed > 0 ? { ...head, redirectedTo: origin + path } : head);
      return;
    }
    this.#current.abort();
    this.wasActedOn ||= head.status <= 303;
    const next =
      ++this.#followed > MOST_REDIRECTS ? "too many" : redirected(this.#request, head.status, location, this.#rules);
    if (typeof next === "string") {
      this.#receiver.onError(new RedirectError(`A redirect was not followed: ${next}.`));
      return;
    }
    this.#request = next;
    this.#current = this.#open(next, this);
    this.#current.send();
  }

  onData(chunk: Uint8Array): boolean {
    return this.#receiver.onData(chunk);
  }

  onEnd(): void {
    this.#receiver.onEnd();
  }

  onError(error: unknown): void {
    this.#receiver.onError(error);
  }
}

/** The request that a redirect asks for, or why there is none. */
function redirected(
  request: HttpRequest,
  status: number,
  location: string,
  { harmlessHeader, keyParameter = "" }: RedirectRules,
): HttpRequest | string {
  if (request.init?.redirect === "error") return 'the request has redirect: "error"';
  const from = request.origin + request.path;
  const url = URL.canParse(location, from) ? new URL(location, from) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) return "its location is not an http URL";
  const becomesGet = status === 303 ? request.method !== "HEAD" : status < 303 && request.method === "POST";
  if (!becomesGet && isStreamBody(request.body)) return "a streamed body cannot be sent twice";

  const crossOrigin = url.origin !== request.origin;
  // A server that echoes the query would pass a key on with it.
  const key = new URL(from).searchParams.get(keyParameter);
  if (crossOrigin && key !== null && url.searchParams.get(keyParameter) === key) url.searchParams.delete(keyParameter);
  const headers = Object.entries(request.headers).filter(
    ([name]) =>
      !(becomesGet && name.startsWith("content-")) &&
      (!crossOrigin || HARMLESS_HEADER.test(name) || harmlessHeader?.test(name)),
  );
  return {
    ...request,
    ...(becomesGet && { method: "GET", body: undefined }),
    init: crossOrigin ? initElsewhere(request.init) : request.init,
    origin: url.origin,
    path: url.pathname + url.search,
    headers: Object.fromEntries(headers),
  };
}
