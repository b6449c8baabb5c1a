import type { RedisOptions } from "ioredis";

export type ServerOptions = Pick<
  RedisOptions,
  | ("host" | "port" | "db" | "username" | "password" | "tls")
  | ("name" | "sentinels" | "sentinelPassword" | "sentinelTLS" | "enableTLSForSentinelMode" | "connectTimeout")
>;

const IS_TLS: Record<string, boolean> = { "redis:": false, "valkey:": false, "rediss:": true, "valkeys:": true };
const PARAMETERS = ["prefix", "ca", "sentinel", "sentinels", "sentinelPassword"];
/** So that a request has time for another sentinel, after one whose host is gone. */
const SENTINEL_CONNECT_MS = 600;
const MALFORMED = "write it as redis://user:password@host:port/database?prefix=name, or rediss:// for TLS.";

/** Throws on a bad URL, without quoting it. */
export function readRedisUrl(text: string): { prefix: string; address: string; options: ServerOptions } {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const isTls = url && IS_TLS[url.protocol];
  const given = Object.fromEntries(url?.searchParams ?? []);
  const { prefix = "stormjib", ca, sentinel, sentinels, sentinelPassword } = given;
  const isWellFormed = url?.hostname && /^\/?\d*$/.test(url.pathname) && /^[\w.:-]+$/.test(prefix) && !url.hash;
  if (!isWellFormed || isTls === undefined || Object.keys(given).some((name) => !PARAMETERS.includes(name)))
    throw new Error(MALFORMED);
  if (ca && !isTls) throw new Error("ca is for TLS, which needs rediss://.");
  if (!sentinel && (sentinels ?? sentinelPassword)) throw new Error("give the primary's name as ?sentinel=name.");

  const first = placeOf(url, sentinel ? 26_379 : 6379);
  const trust = ca ? { ca: process.getBuiltinModule("node:fs").readFileSync(ca) } : {};
  const server = {
    db: Number(url.pathname.slice(1)),
    username: decodeURIComponent(url.username) || undefined,
    password: decodeURIComponent(url.password) || undefined,
  };
  const address = `${url.hostname}:${first.port}`;
  if (!sentinel) {
    // Hosted services pick their certificate by the server's name, which Node sends only when told to.
    const servername = /^[\d.]+$|:/.test(first.host) ? undefined : first.host;
    return { prefix, address, options: { ...server, ...first, tls: isTls ? { ...trust, servername } : undefined } };
  }
  const options = {
    ...server,
    name: sentinel,
    sentinels: [first, ...(sentinels?.split(",") ?? []).map(sentinelAt)],
    sentinelPassword,
    connectTimeout: SENTINEL_CONNECT_MS,
    ...(isTls && { tls: trust, sentinelTLS: trust, enableTLSForSentinelMode: true }),
  };
  return { prefix, address, options };
}

function placeOf({ hostname, port }: URL, usualPort: number) {
  return { host: hostname.replace(/^\[|\]$/g, ""), port: Number(port || usualPort) };
}

function sentinelAt(address: string) {
  if (!address || !URL.canParse(`redis://${address}`)) throw new Error("write sentinels as host:port,host:port.");
  return placeOf(new URL(`redis://${address}`), 26_379);
}
