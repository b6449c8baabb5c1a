import { isServer } from "../index.js";
import { inFolder } from "./lmdb.js";
import { inMemory } from "./memory.js";
import { inRedis } from "./redis.js";
import type { GatewayStore } from "./tables.js";

/** Takes what the `store` option does. */
export function openGatewayStore(place: string): GatewayStore {
  if (place === "memory") return inMemory();
  return isServer(place) ? inRedis(place) : inFolder(place);
}
