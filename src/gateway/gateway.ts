import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { HeaderMap } from "../apis/failure.js";
import { servedPath, vendorAt } from "../apis/index.js";
import type { GatewaySettings } from "../config/defaults.js";
import { invalidOptions } from "../config/validate.js";
import { andThen, type MaybePromise } from "../util/maybe-promise.js";
import { Access, BAD_KEY } from "./access.js";
import { bareHost, urlOf } from "./address.js";
import { type Page, sendLockedPage, sendPage } from "./admin-pages.js";
import { BodyMemory } from "./body-memory.js";
import { CallDoor, type CallDoorParts, type Exchange } from "./call-door.js";
import { Listener } from "./listener.js";
import { modelsAt } from "./models.js";
import { Probes } from "./probes.js";
import { NO_WEBSOCKET, notFound, type Refusal, refuse } from "./refusal.js";
import { receive } from "./upload.js";

export interface GatewayParts extends CallDoorParts {
  /** What only an administrator may read: the dashboard and the metrics. */
  adminPage(pathname: string, query: URLSearchParams): Promise<Page | undefined>;
  /** For a request that asked no model anything, and so has no record. */
  onRefusal(refusal: Refusal, pathname: string): void;
  /** A fault of our own. The request that met it gets a 500. */
  onError(error: unknown): void;
}

const INTERNAL: Refusal = {
  status: 500,
  code: "internal_error",
  message: "The gateway failed. Its log has the cause.",
};

/** The engine behind the providers' own paths. */
export class Gateway {
  readonly #parts: GatewayParts;
  readonly #server = new Listener((request, response) => this.#begin(request, response));
  readonly #probes = new Probes();
  readonly #door: CallDoor;
  readonly #bodies: BodyMemory;
  #settings: GatewaySettings;
  #access: Access;

  constructor(parts: GatewayParts, settings: GatewaySettings, access: Access) {
    this.#parts = parts;
    this.#settings = settings;
    this.#access = access;
    this.#door = new CallDoor(parts);
    this.#bodies = new BodyMemory(settings.bodyBytes);
  }

  /** How it stands now. A call that waits has no attempt running, or no room yet for its body. */
  get status() {
    const { open, waiting } = this.#door.counts;
    const unread = this.#bodies.waiting;
    return { open: open + unread, waiting: waiting + unread, hasKeys: this.#access.hasKeys };
  }

  /** Resolves to the gateway's URL. */
  async listen(): Promise<string> {
    const { host, port } = this.#settings;
    await once(this.#server.listen({ host: bareHost(host), port, backlog: 8192 }), "listening");
    this.#server.on("error", this.#parts.onError);
    return urlOf(host, this.port);
  }

  /** The one that it listens on, once it does. */
  get port(): number {
    return (this.#server.address() as AddressInfo).port;
  }

  /** Checks new settings, and returns the step that puts them in force. */
  prepare(settings: GatewaySettings): () => void {
    const moved = (["host", "port"] as const).filter((name) => settings[name] !== this.#settings[name]);
    if (moved.length > 0)
      throw invalidOptions(
        moved.map((name) => ({ path: ["gateway", name], message: "can be changed only by a restart" })),
      );
    const access = new Access(settings, this.#access);
    return () => {
      this.#access = access;
      this.#settings = settings;
      this.#bodies.resize(settings.bodyBytes);
    };
  }

  /** Stops each key that is not among these texts, and returns how many that was. */
  revokeAllBut(texts: readonly string[]): number {
    return this.#access.revokeAllBut(texts);
  }

  /** Gives balancers notice, then takes no new calls, and resolves when the open ones have ended or `drainMs` has passed. */
  async close(drainMs: number): Promise<void> {
    await this.#probes.giveNotice(this.#settings.drainNoticeMs, drainMs);
    await this.#server.drain(drainMs);
  }

  /** Ends the open calls as though their clients had left. */
  cut(): void {
    this.#probes.cutNotice();
    this.#server.closeAllConnections();
  }

  #begin(request: IncomingMessage, response: ServerResponse): void {
    const [pathname, query] = split(request.url);
    const exchange = { response, pathname, query, isAnonymous: this.#access.hasKeys };
    // So that clients are already connecting elsewhere when the port closes.
    if (this.#probes.isDraining) response.shouldKeepAlive = false;
    this.#guarded(exchange, () => this.#handle(exchange));
  }

  #handle(exchange: Exchange): MaybePromise<Refusal | undefined> {
    const { response, pathname, query } = exchange;
    const { method = "GET", headers } = response.req;
    const { engine } = this.#parts;
    const reads = onlyReads(response.req);
    if (reads && this.#probes.answer(pathname, response)) return undefined;
    const foreign = this.#access.screen(headers, reads);
    if (foreign) return foreign;
    if (headers.upgrade?.toLowerCase() === "websocket") return NO_WEBSOCKET;
    if (reads && !pathname.startsWith("/v1")) return this.#access.screenAdmin(headers) ?? this.#showPage(exchange);

    const grant = this.#access.grantFor(headers, query);
    if (exchange.isAnonymous && !grant) return BAD_KEY;
    exchange.grant = grant;
    exchange.isAnonymous = false;
    if (grant?.expiry) return grant.expiry;
    const models = reads && modelsAt(pathname, vendorAt(pathname, headers as HeaderMap), engine.routes, grant);
    if (models) return "body" in models ? sendJson(response, models.body) : models;
    const path = method === "POST" ? servedPath(pathname) : undefined;
    if (path === undefined) return notFound(method, pathname);
    return andThen(grant?.spendRequest(engine.fleet), (overRate) => overRate ?? this.#receive(exchange, path));
  }

  #receive(exchange: Exchange, path: string): undefined {
    receive(exchange.response, this.#bodies, (upload) =>
      this.#guarded(exchange, () => (upload instanceof Uint8Array ? this.#door.call(exchange, path, upload) : upload)),
    );
  }

  async #showPage({ response, pathname, query }: Exchange): Promise<Refusal | undefined> {
    const page = await this.#parts.adminPage(pathname, new URLSearchParams(query));
    return page ? sendPage(response, page) : notFound("GET", pathname);
  }

  #refuse(exchange: Exchange, refusal: Refusal): void {
    const { response, pathname } = exchange;
    // A browser's first try at the dashboard, or a client's at a WebSocket, is no lost call.
    const isCall = refusal !== NO_WEBSOCKET && (!onlyReads(response.req) || pathname.startsWith("/v1"));
    if (isCall) this.#door.refuse(exchange, refusal);
    else {
      if (!sendLockedPage(response, refusal)) refuse(response, pathname, refusal);
      this.#parts.onRefusal(refusal, pathname);
    }
  }

  /** Runs a step of handling a request. Whatever it refuses or throws is answered, and the process carries on. */
  #guarded(exchange: Exchange, step: () => MaybePromise<Refusal | undefined>): void {
    const { response } = exchange;
    const answer = (refusal: Refusal | undefined) => refusal && this.#refuse(exchange, refusal);
    const fail = (error: unknown) => {
      this.#parts.onError(error);
      if (response.headersSent) response.destroy();
      else this.#refuseAsFailed(exchange);
    };
    try {
      const result = step();
      if (result instanceof Promise) result.then(answer).catch(fail);
      else answer(result);
    } catch (error) {
      fail(error);
    }
  }

  /** The same fault may keep it from being recorded. */
  #refuseAsFailed(exchange: Exchange): void {
    try {
      this.#refuse(exchange, INTERNAL);
    } catch {
      if (!exchange.response.headersSent) refuse(exchange.response, exchange.pathname, INTERNAL);
    }
  }
}

const onlyReads = ({ method }: IncomingMessage) => method === "GET" || method === "HEAD";

/** Clients that join a base URL and a path by hand leave a slash too many, at the seam or at the end. */
function split(url = "/"): [pathname: string, query: string] {
  const at = url.indexOf("?");
  const pathname = at < 0 ? url : url.slice(0, at);
  const isUntidy = pathname.includes("//") || pathname.endsWith("/");
  const tidy = isUntidy ? pathname.replace(/\/+/g, "/").replace(/(?<=.)\/$/, "") : pathname;
  return [tidy, at < 0 ? "" : url.slice(at + 1)];
}

function sendJson(response: ServerResponse, body: object): undefined {
  response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(body));
}
