import { ON_NODE } from "../util/runtime.js";
import { DispatchExchange } from "./dispatch-exchange.js";
import { Dispatchers, withoutTimeouts } from "./dispatchers.js";
import { FetchExchange } from "./fetch-exchange.js";
import { RedirectingExchange, type RedirectRules } from "./redirects.js";
import type { Transport } from "./transport.js";

/** Marks a request that we gave to the global `fetch`, which may be, or may wrap, our own. */
export const OUTBOUND = Symbol.for("stormjib.outbound");

let lastSeen: unknown;
let lastSeenIsNodes = false;

/** Told by its source, because a test may have replaced it before this module was loaded. */
function isNodesOwn(candidate: typeof fetch): boolean {
  if (candidate !== lastSeen) {
    lastSeen = candidate;
    lastSeenIsNodes = Function.prototype.toString.call(candidate).includes("internal/deps/undici");
  }
  return lastSeenIsNodes;
}

/** Chooses for each request anew, since tests replace the global `fetch` and dispatcher at any time. */
export function createTransport(given: typeof fetch | undefined, rules: RedirectRules = {}): Transport {
  const dispatchers = ON_NODE && !given ? new Dispatchers() : undefined;

  const open: Transport["exchange"] = (request, receiver) => {
    if (given) return new FetchExchange(given, request, receiver);
    const { body, origin, init } = request;
    const dispatcher = dispatchers?.for(origin, init);
    const isPlain = body === undefined || typeof body === "string" || body instanceof Uint8Array;
    if (dispatcher && isPlain && isNodesOwn(fetch)) return new DispatchExchange(dispatcher, request, receiver);
    const outbound = { ...init, [OUTBOUND]: true, ...(dispatcher && { dispatcher: withoutTimeouts(dispatcher) }) };
    return new FetchExchange(fetch, { ...request, init: outbound }, receiver);
  };

  return {
    exchange: (request, receiver) => new RedirectingExchange(open, rules, request, receiver),
    close: async () => dispatchers?.close(),
  };
}
