import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { readConfigFile } from "../config/file.js";
import { openCacheStore } from "../store/cache/index.js";
import { CACHE_FOLDER } from "../store/cache/lmdb.js";
import { checkStoreAddress, DEFAULT_FOLDER, isServer } from "../store/index.js";
import { type Output, printable, Terminal } from "./terminal.js";

export async function clearCache(file: string | undefined, output: Output): Promise<void> {
  const config = readConfigFile(file, process.env, "store");
  const { store = DEFAULT_FOLDER } = config.options;
  config.use(() => checkStoreAddress(store));
  new Terminal(output).print(printable(await clear(store)));
}

async function clear(place: string): Promise<string> {
  if (place === "memory")
    return 'The store is "memory", which only its own process can empty: restart that, or call jib.clearCache().';
  // To open a folder is to create it.
  if (!isServer(place) && !existsSync(join(place, CACHE_FOLDER))) return `No answers are kept in ${resolve(place)}.`;
  const cache = openCacheStore(place);
  try {
    await cache.clear();
  } finally {
    await cache.close();
  }
  return "The response cache is empty.";
}
