import type { Dispatcher } from "undici";
import { NO_TIMEOUTS } from "./dispatch-exchange.js";

const GLOBAL_DISPATCHER = Symbol.for("undici.globalDispatcher.1");
const PROXY_VARIABLES = ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"];

/** The dispatcher that the global `fetch` uses, so that a mock or an agent set for that holds for us too. */
function globalDispatcher(): Dispatcher | undefined {
  const holder = globalThis as { [GLOBAL_DISPATCHER]?: Dispatcher };
  // Node makes it when one of the `fetch` classes is first used.
  if (!holder[GLOBAL_DISPATCHER]) new Response();
  return holder[GLOBAL_DISPATCHER];
}

/** Whether this is the agent that undici makes for itself, and not one that somebody set up with a purpose. */
function isStock(dispatcher: Dispatcher): boolean {
  if (!/^(Agent|Dispatcher1Wrapper)$/.test(dispatcher.constructor.name)) return false;
  if (dispatcher.dispatch !== Object.getPrototypeOf(dispatcher).dispatch) return false;
  const optionsKey = Object.getOwnPropertySymbols(dispatcher).find(({ description }) => description === "options");
  const options: object = optionsKey ? Reflect.get(dispatcher, optionsKey) : {};
  return Object.values(options).every((value) => value === undefined || value === Infinity);
}

/** Chooses what carries a request on Node. */
export class Dispatchers {
  readonly #proxyIsSet = PROXY_VARIABLES.some((name) => process.env[name]);
  #proxy: Promise<Dispatcher> | undefined;

  /** The request's own dispatcher, else a global one that somebody set, else the environment's proxy, else Node's. */
  for(origin: string, init: RequestInit | undefined): Dispatcher | undefined {
    if (init?.dispatcher) return init.dispatcher as unknown as Dispatcher;
    const shared = globalDispatcher();
    if (!this.#proxyIsSet || (shared && !isStock(shared))) return shared;
    // As with curl, only HTTP_PROXY applies to plain http. A local model server is not sent to HTTPS_PROXY.
    if (origin.startsWith("http:") && !(process.env.http_proxy || process.env.HTTP_PROXY)) return shared;
    return this.#viaProxy;
  }

  async close(): Promise<void> {
    const proxy = this.#proxy;
    this.#proxy = undefined;
    await proxy?.then((agent) => agent.close()).catch(() => {});
  }

  /** The undici package takes 30 ms to load, so only those who have a proxy pay for it. */
  readonly #viaProxy = {
    dispatch: (options: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler) => {
      this.#proxy ??= import("undici").then(({ EnvHttpProxyAgent }) => new EnvHttpProxyAgent());
      this.#proxy.then((agent) => agent.dispatch(options, handler)).catch((error) => handler.onError?.(error));
      return true;
    },
  } as Dispatcher;
}

/** For a `fetch` that runs on undici. */
export function withoutTimeouts(dispatcher: Dispatcher): RequestInit["dispatcher"] {
  const dispatch: Dispatcher["dispatch"] = (options, handler) =>
    dispatcher.dispatch({ ...options, ...NO_TIMEOUTS }, handler);
  // `fetch` gives a mock agent the body as text, so that it can be matched.
  return { dispatch, isMockActive: Reflect.get(dispatcher, "isMockActive") } as unknown as RequestInit["dispatcher"];
}
