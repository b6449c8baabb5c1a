import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { HeaderMap } from "../apis/failure.js";
import { servedPath, vendorAt } from "../apis/index.js";
import type { GatewaySettings } from "../config/defaults.js";
import { invalidOptions } from "../config/validate.js";
import type { Engine } from "../llm/engine.js";
import { LlmRequest } from "../llm/request.js";
import { withIncomingTrace } from "../observe/otel/incoming.js";
import { repeatsMember } from "../util/json-patch.js";
import { Access, Grant } from "./access.js";
import { bareHost, urlOf } from "./address.js";
import { inbound } from "./inbound.js";
import { Listener } from "./listener.js";
import { modelsAt } from "./models.js";
import {
  modelNotAllowed,
  NO_WEBSOCKET,
  notFound,
  REPEATED_MEMBER,
  type Refusal,
  refuse,
  unreadable,
} from "./refusal.js";
import { NodeResponder } from "./responder.js";
import { receive } from "./upload.js";

export interface Page {
  readonly type: string;
  readonly body: string | Uint8Array;
}

export interface GatewayParts {
  readonly engine: Engine;
  /** What only an administrator may read: the dashboard and the metrics. */
  adminPage(pathname: string): Promise<Page | undefined>;
  onRefusal(refusal: Refusal, pathname: string): void;
  /** A fault of our own. The request that met it gets a 500. */
  onError(error: unknown): void;
}

const PAGE_HEADERS = {
  "cache-control": "no-store",
  "x-content-type-options": "nosniff",
  "content-security-policy":
    "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'",
};
const INTERNAL: Refusal = {
  status: 500,
  code: "internal_error",
  message: "The gateway failed. Its log has the cause.",
};

/** The engine behind the providers' own paths. */
export class Gateway {
  readonly #parts: GatewayParts;
  readonly #settings: GatewaySettings;
  readonly #server = new Listener((request, response) =>
    this.#guarded(request, response, () => this.#handle(request, response)),
  );
  #access: Access;

  constructor(parts: GatewayParts, settings: GatewaySettings) {
    this.#parts = parts;
    this.#settings = settings;
    this.#access = new Access(settings);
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
    };
  }

  /** Takes no new calls, and resolves when the open ones have ended or `drainMs` has passed. */
  close(drainMs: number): Promise<void> {
    return this.#server.drain(drainMs);
  }

  /** Ends the open calls as though their clients had left. */
  cut(): void {
    this.#server.closeAllConnections();
  }

  #handle(request: IncomingMessage, response: ServerResponse): Refusal | Promise<Refusal | undefined> | undefined {
    const { method = "GET", headers } = request;
    const [pathname, query] = split(request.url);
    const reads = method === "GET" || method === "HEAD";
    // A load balancer's check comes by any name, with no key, and learns nothing.
    if (reads && pathname === "/healthz") return sendJson(response, { status: "ok" });
    const foreign = this.#access.screen(headers, reads);
    if (foreign) return foreign;
    if (headers.upgrade?.toLowerCase() === "websocket") return NO_WEBSOCKET;
    const path = method === "POST" ? servedPath(pathname) : undefined;
    if (reads && !pathname.startsWith("/v1"))
      return this.#access.screenAdmin(headers) ?? this.#showPage(pathname, response);

    const grant = this.#access.authenticate(headers, query);
    if (grant && !(grant instanceof Grant)) return grant;
    const models =
      reads && modelsAt(pathname, vendorAt(pathname, headers as HeaderMap), this.#parts.engine.routes, grant);
    if (models) return "body" in models ? sendJson(response, models.body) : models;
    if (path === undefined) return notFound(method, pathname);
    const overRate = grant?.spendRequest(performance.now());
    if (overRate) return overRate;
    receive(request, (upload) =>
      this.#guarded(request, response, () =>
        upload instanceof Uint8Array
          ? this.#call(new LlmRequest(inbound(path, query, headers, upload, grant)), grant, response)
          : upload,
      ),
    );
    return undefined;
  }

  #call(request: LlmRequest, grant: Grant | undefined, response: ServerResponse): Refusal | undefined {
    if (!request.inference) return unreadable(request);
    const { model, source } = request.inference;
    if (grant?.isHeldToModels && repeatsMember(source)) return REPEATED_MEMBER;
    if (grant?.allows(model) === false) return modelNotAllowed(model, grant.tenant);
    withIncomingTrace(response.req.headers, () => {
      const responder = new NodeResponder(response);
      responder.call = this.#parts.engine.handle(request, responder);
    });
    return undefined;
  }

  async #showPage(pathname: string, response: ServerResponse): Promise<Refusal | undefined> {
    const page = await this.#parts.adminPage(pathname);
    if (!page) return notFound("GET", pathname);
    response.writeHead(200, { ...PAGE_HEADERS, "content-type": page.type }).end(page.body);
    return undefined;
  }

  /** Runs a step of handling a request. Whatever it refuses or throws is answered, and the process carries on. */
  #guarded(
    request: IncomingMessage,
    response: ServerResponse,
    step: () => Refusal | Promise<Refusal | undefined> | undefined,
  ): void {
    const answer = (refusal: Refusal | undefined) => {
      if (!refusal) return;
      const [pathname] = split(request.url);
      refuse(request, response, pathname, refusal);
      this.#parts.onRefusal(refusal, pathname);
    };
    const fail = (error: unknown) => {
      this.#parts.onError(error);
      if (response.headersSent) response.destroy();
      else answer(INTERNAL);
    };
    try {
      const result = step();
      if (result instanceof Promise) result.then(answer).catch(fail);
      else answer(result);
    } catch (error) {
      fail(error);
    }
  }
}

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
