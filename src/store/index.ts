import type { Config } from "../config/schema.js";
import { invalidOptions } from "../config/validate.js";
import { messageOf } from "../core/errors.js";
import { ON_WORKERS } from "../util/runtime.js";
import type { Fleet } from "./fleet.js";
import { LmdbBackend } from "./lmdb/backend.js";
import { MemoryStore } from "./memory.js";
import type { IsBudgeted } from "./memory-tables.js";
import { RedisBackend } from "./redis/backend.js";
import { RedisFleet } from "./redis/fleet.js";
import { SharedStore } from "./shared.js";
import type { Store } from "./store.js";

export const DEFAULT_FOLDER = ".stormjib";
/** Matches mistyped URLs too: read as a folder, they would silently give each machine a budget of its own. */
export const isServer = (spec: string): boolean => /:\/\/|^(redis|valkey)s?:|:\d+$/i.test(spec);

/** Where a configuration keeps what it stores. */
export const storePlace = ({ store, budgets }: Config): string =>
  store ?? (budgets?.length ? DEFAULT_FOLDER : "memory");

const NO_NODE_MODULES = "it needs Node's own modules. On Cloudflare Workers, set the nodejs_compat flag.";

/** Hosts whose disks neither last nor are shared, by a variable that each sets. */
const EPHEMERAL_HOSTS = {
  VERCEL: "Vercel",
  NETLIFY: "Netlify",
  AWS_LAMBDA_FUNCTION_NAME: "AWS Lambda",
  ECS_CONTAINER_METADATA_URI_V4: "Amazon ECS",
  K_SERVICE: "Cloud Run",
  CLOUD_RUN_JOB: "Cloud Run",
  FUNCTION_TARGET: "Cloud Functions",
  GAE_SERVICE: "App Engine",
  FUNCTIONS_WORKER_RUNTIME: "Azure Functions",
  CONTAINER_APP_NAME: "Azure Container Apps",
  DENO_DEPLOYMENT_ID: "Deno Deploy",
  DYNO: "Heroku",
  KUBERNETES_SERVICE_HOST: "Kubernetes",
};

/**
 * Opens `"memory"`, a folder or a Redis URL, and throws if it cannot be used. Redis is not contacted until needed.
 * `isBudgeted` lets the memory store merge excess tenants that no budget applies to.
 */
export function openStore(
  spec: string | undefined,
  hasBudget: boolean,
  isBudgeted: IsBudgeted = () => hasBudget,
): Store {
  const place = spec ?? (hasBudget ? defaultFolder() : "memory");
  if (place === "memory") return new MemoryStore(isBudgeted);
  try {
    if (!globalThis.process?.getBuiltinModule) throw new Error(NO_NODE_MODULES);
    if (ON_WORKERS && !isServer(place)) throw new Error("Cloudflare Workers has no disk. Give a redis:// URL.");
    return new SharedStore(isServer(place) ? new RedisBackend(place) : new LmdbBackend(place));
  } catch (error) {
    // A URL may hold a password.
    const subject = isServer(place) ? "is an address that" : `is the folder ${JSON.stringify(place)}, which`;
    throw invalidOptions([{ path: ["store"], message: `${subject} cannot be used: ${messageOf(error)}` }]);
  }
}

/** Throws as `openStore` would for a server's address. It makes no folder and no connection. */
export function checkStoreAddress(spec: string | undefined): void {
  if (spec !== undefined && isServer(spec)) void openStore(spec, false).close();
}

/** Absent unless the store is one that machines share. */
export function openFleet(spec: string | undefined): Fleet | undefined {
  return spec !== undefined && isServer(spec) ? new RedisFleet(spec) : undefined;
}

/** A budget's store where none is set. Throws on a host whose disk does not last. */
export function defaultFolder(): string {
  if (ON_WORKERS) throw needsStore("Cloudflare Workers, which has no disk. Give a redis:// URL");
  const host = Object.entries(EPHEMERAL_HOSTS).find(([variable]) => globalThis.process?.env?.[variable]);
  if (!host) return DEFAULT_FOLDER;
  throw needsStore(
    `${host[1]} (${host[0]} is set), where the disk does not last. Give a redis:// URL, a folder on a lasting volume`,
  );
}

function needsStore(where: string): Error {
  const message = `must be set for a budget on ${where}, or "memory" for a budget that restarts with each process.`;
  return invalidOptions([{ path: ["store"], message }]);
}
