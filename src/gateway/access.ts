import type { IncomingHttpHeaders } from "node:http";
import { CREDENTIAL_HEADERS } from "../apis/headers.js";
import { withoutBearer } from "../apis/secrets.js";
import type { GatewaySettings } from "../config/defaults.js";
import { invalidOptions } from "../config/validate.js";
import { isLoopback } from "./address.js";
import { digestOf, Grant } from "./grant.js";
import type { Refusal } from "./refusal.js";

export const BAD_KEY: Refusal = {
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

/** Who may use the gateway. */
export class Access {
  /** It stays so when every key has been revoked. */
  readonly hasKeys: boolean;
  readonly #grants = new Map<string, Grant>();
  readonly #needsAdminKey: boolean;
  #adminDigest: string | undefined;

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
    this.hasKeys = keys.length > 0;
    this.#needsAdminKey = this.hasKeys || adminKey !== undefined;
    this.#adminDigest = adminKey === undefined ? undefined : digestOf(adminKey);
    for (const [index, options] of keys.entries()) {
      const grant = new Grant(options, previous ? previous.#grants : undefined);
      if (this.#grants.has(grant.digest) || grant.digest === this.#adminDigest)
        throw invalidOptions([{ path: ["gateway", "keys", index], message: "is a key that the gateway has already" }]);
      this.#grants.set(grant.digest, grant);
    }
  }

  /** Stops each key, the admin's included, that is not among these texts as itself or its digest. Returns how many. */
  revokeAllBut(texts: readonly string[]): number {
    const kept = new Set(texts.flatMap((text) => [digestOf(text.trim()), text.toLowerCase()]));
    const gone = [...this.#grants.keys(), this.#adminDigest ?? []].flat().filter((digest) => !kept.has(digest));
    for (const digest of gone) this.#grants.delete(digest);
    if (!kept.has(this.#adminDigest ?? "")) this.#adminDigest = undefined;
    return gone.length;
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

  /** The grant of the key that a request has, even if that has expired. */
  grantFor(headers: IncomingHttpHeaders, query: string): Grant | undefined {
    for (const key of this.hasKeys ? keysIn(headers, query) : []) {
      const grant = this.#grants.get(digestOf(key));
      if (grant) return grant;
    }
    return undefined;
  }

  screenAdmin(headers: IncomingHttpHeaders): Refusal | undefined {
    if (!this.#needsAdminKey) return undefined;
    const basic = /^Basic +(.+)$/i.exec(headers.authorization ?? "")?.[1];
    const keys = basic
      ? [
          Buffer.from(basic, "base64")
            .toString()
            .replace(/^[^:]*:/, ""),
        ]
      : keysIn(headers, "");
    return keys.some((key) => digestOf(key) === this.#adminDigest) ? undefined : NOT_ADMIN;
  }
}

function keysIn(headers: IncomingHttpHeaders, query: string): string[] {
  const values = [...CREDENTIAL_HEADERS.map((name) => headers[name]), query && new URLSearchParams(query).get("key")];
  return values.flatMap((value) => (value && typeof value === "string" ? withoutBearer(value) : []));
}
