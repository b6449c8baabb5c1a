import { isIPv4 } from "node:net";
import type { StormjibOptions } from "../config/options.js";
import { invalidOptions } from "../config/validate.js";

const LOCALHOST = ["localhost", "127.0.0.1", "::1"];
const EVERY_ADDRESS = ["0.0.0.0", "::"];

/** As a socket takes it, where a URL has an IPv6 address in brackets. */
export const bareHost = (host: string): string => (host.startsWith("[") ? host.slice(1, -1) : host).toLowerCase();

export function isLoopback(host: string): boolean {
  const bare = bareHost(host);
  return LOCALHOST.includes(bare) || (bare.startsWith("127.") && isIPv4(bare));
}

/** Where a client on this machine finds a gateway that listens here. */
export function urlOf(host: string, port: number): string {
  const bare = EVERY_ADDRESS.includes(bareHost(host)) ? "127.0.0.1" : bareHost(host);
  return `http://${bare.includes(":") ? `[${bare}]` : bare}:${port}`;
}

/** Throws for a provider that is the gateway itself, where one call would go round until the sockets ran out. */
export function refuseLoops({ providers = {} }: StormjibOptions, host: string, port: number): void {
  const loops = Object.entries(providers).filter(([, { baseUrl }]) => {
    const url = baseUrl !== undefined && URL.canParse(baseUrl) ? new URL(baseUrl) : undefined;
    return url?.protocol === "http:" && Number(url.port || 80) === port && reaches(bareHost(url.hostname), host);
  });
  if (loops.length === 0) return;
  const message = "is this gateway's own address, so a call would never leave it";
  throw invalidOptions(loops.map(([name]) => ({ path: ["providers", name, "baseUrl"], message })));
}

function reaches(called: string, host: string): boolean {
  const own = bareHost(host);
  if (EVERY_ADDRESS.includes(own)) return isLoopback(called) || EVERY_ADDRESS.includes(called);
  if (called === "localhost" || EVERY_ADDRESS.includes(called)) return LOCALHOST.includes(own);
  return called === own || (own === "localhost" && LOCALHOST.includes(called));
}
