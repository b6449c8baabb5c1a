import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { readConfigFile } from "../../config/file.js";
import type { CallFilter } from "../../store/call-log/call.js";
import { findCall, findCalls } from "../../store/call-log/search.js";
import { openGatewayStore } from "../../store/gateway/index.js";
import { GATEWAY_FILE } from "../../store/gateway/lmdb.js";
import { checkStoreAddress, DEFAULT_FOLDER, isServer } from "../../store/index.js";
import { quoted } from "../../util/clip.js";
import { type Output, printable, Terminal } from "../terminal.js";
import { callDetails, callList } from "./report.js";

export interface CallsFlags extends CallFilter {
  readonly config?: string;
  readonly limit?: number;
  readonly json?: boolean;
}

/** Prints one call, or the latest that match. Throws if there is no log, or no call with that id. */
export async function runCalls(id: string | undefined, flags: CallsFlags, output: Output): Promise<void> {
  const { config, limit = 20, json, ...filter } = flags;
  const { log, close } = openGatewayStore(placeOfLog(config));
  const terminal = new Terminal(output);
  const printJson = (value: unknown) => terminal.print(...JSON.stringify(value, null, 2).split("\n").map(printable));
  try {
    if (id === undefined) {
      const page = await findCalls(log, filter, limit);
      if (json) printJson(page.calls);
      else terminal.print(...callList(page, terminal));
      return;
    }
    const call = await findCall(log, id);
    if (!call) throw new Error(`the call log has no call ${quoted(id)}. Its id is in the x-stormjib-call-id header.`);
    if (json) printJson(call);
    else terminal.print(...callDetails(call, terminal));
  } finally {
    await close();
  }
}

function placeOfLog(file: string | undefined): string {
  const config = readConfigFile(file, process.env, "store");
  const { store = DEFAULT_FOLDER } = config.options;
  config.use(() => checkStoreAddress(store));
  if (store === "memory") throw new Error('the store is "memory", so only the gateway\'s own dashboard has its calls.');
  // To open it is to create it.
  if (isServer(store) || existsSync(join(store, GATEWAY_FILE))) return store;
  throw new Error(`no gateway has kept a call log in ${resolve(store)}. To read another store, give --config.`);
}
