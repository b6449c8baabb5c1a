import { hash } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { CREDENTIAL_HEADERS } from "../apis/headers.js";
import { withoutBearer } from "../apis/secrets.js";
import { DEFAULT_TENANT, type GatewaySettings } from "../config/defaults.js";
import { invalidOptions } from "../config/validate.js";
import { TokenBucket } from "../core/pacing/token-bucket.js";
import { isLoopback } from "./address.js";
import type { Refusal } from "./refusal.js";

const MINUTE_MS = 60_000;

const BAD_KEY: Refusal = {
  status: 401,
  code: "bad_key",
  message: "This gateway needs one of its own keys, given as your SDK's API key.",
};
const FROM_A_PAGE: Refusal = {
  status: 403,
  code: "forbidden_origin",
  message: "This gateway does not take requests from web pages.",
};
const BAD_HOST: Refusal = {
  status: 403,
  code: "forbidden_host",
  message: "With no gateway.keys, this gateway answers only as localhost.",
};
const NOT_ADMIN: Refusal = {
  status: 401,
  code: "bad_admin_key",
  message: "This needs gateway.adminKey, as a bearer token or as the password.",
  headers: { "www-authenticate": 'Basic realm="Stormjib", charset="UTF-8"' },
};

/** Keys are looked up by their digests, so the time that it takes says nothing about how close a guess was. */
const digest = (key: string) => hash("sha256", key, "base64");

/** What the holder of one key may do. */
export class Grant {
  readonly tenant: string;
  readonly maxPriority: number;
  readonly #models: readonly string[] | undefined;
  readonly #rate: TokenBucket | undefined;

  /** A grant that takes over from a `previous` one does not get a fresh minute's worth of requests. */
  constructor(key: GatewaySettings["keys"][number], previous: Grant | undefined) {
    const { tenant = DEFAULT_TENANT, maxPriority = Infinity, models, requestsPerMinute = Infinity } = key;
    this.tenant = tenant;
    this.maxPriority = maxPriority;
    this.#models = models;
    if (requestsPerMinute === Infinity) return;
    const rate = { perMs: requestsPerMinute / MINUTE_MS, capacity: Math.max(1, requestsPerMinute) };
    this.#rate = Object.assign((previous ? previous.#rate : undefined) ?? new TokenBucket(0, 0), rate);
  }

  get isHeldToModels(): boolean {
    return this.#models !== undefined;
  }

  /** A name that ends in `*` stands for all that begin with the rest. */
  allows(model: string): boolean {
    return (
      this.#models?.some((allowed) =>
        allowed.endsWith("*") ? model.startsWith(allowed.slice(0, -1)) : model === allowed,
      ) ?? true
    );
  }

  /** Counts one request, unless that would pass the key's rate. */
  spendRequest(now: number): Refusal | undefined {
    const waitMs = (this.#rate?.affordsAt(1) ?? now) - now;
    if (waitMs <= 0) return void this.#rate?.take(1, now);
    const headers = { "retry-after": String(Math.ceil(waitMs / 1000)) };
    const message = "This key has passed its request rate.";
    return { status: 429, code: "key_rate_limited", message, headers, tenant: this.tenant };
  }
}

/** Who may use the gateway. */
export class Access {
  readonly #grants = new Map<string, Grant>();
  readonly #adminDigest: string | undefined;

  /** Throws where the settings would leave the providers' keys open to a network. */
  constructor({ host, keys, adminKey }: GatewaySettings, previous?: Access) {
    if (keys.length === 0 && !isLoopback(host)) {
      const message = `must be set to listen on ${host}, or anyone who can reach it could spend your providers' keys`;
      throw invalidOptions([{ path: ["gateway", "keys"], message }]);
    }
    if (keys.length === 0 && previous?.hasKeys) {
      const message = "can be left with no key only by a restart, because the gateway then needs none";
      throw invalidOptions([{ path: ["gateway", "keys"], message }]);
    }
    for (const settings of keys) {
      const id = digest(settings.key);
      this.#grants.set(id, new Grant(settings, previous ? previous.#grants.get(id) : undefined));
    }
    this.#adminDigest = adminKey === undefined ? undefined : digest(adminKey);
  }

  get hasKeys(): boolean {
    return this.#grants.size > 0;
  }

  /** A page on any site can send requests to loopback, directly or by pointing a name of its own at it. */
  screen(headers: IncomingHttpHeaders, onlyReads: boolean): Refusal | undefined {
    const { origin, host = "" } = headers;
    if (!this.hasKeys && !isLoopback(host.replace(/:\d+$/, ""))) return BAD_HOST;
    if (origin === undefined) return undefined;
    // Behind a proxy that rewrites `Host`, only the browser can say so. No page can set that header.
    const isOwnPage = headers["sec-fetch-site"] === "same-origin" || origin.replace(/^https?:\/\//, "") === host;
    return onlyReads && isOwnPage ? undefined : FROM_A_PAGE;
  }

  /** `undefined` where the gateway has no keys. */
  authenticate(headers: IncomingHttpHeaders, query: string): Grant | Refusal | undefined {
    if (!this.hasKeys) return undefined;
    for (const key of keysIn(headers, query)) {
      const grant = this.#grants.get(digest(key));
      if (grant) return grant;
    }
    return BAD_KEY;
  }

  screenAdmin(headers: IncomingHttpHeaders): Refusal | undefined {
    if (!this.hasKeys && this.#adminDigest === undefined) return undefined;
    const basic = /^Basic +(.+)$/i.exec(headers.authorization ?? "")?.[1];
    const keys = basic
      ? [
          Buffer.from(basic, "base64")
            .toString()
            .replace(/^[^:]*:/, ""),
        ]
      : keysIn(headers, "");
    return keys.some((key) => digest(key) === this.#adminDigest) ? undefined : NOT_ADMIN;
  }
}

function keysIn(headers: IncomingHttpHeaders, query: string): string[] {
  const values = [...CREDENTIAL_HEADERS.map((name) => headers[name]), query && new URLSearchParams(query).get("key")];
  return values.flatMap((value) => (value && typeof value === "string" ? withoutBearer(value) : []));
}
