import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { readConfigFile } from "../../config/file.js";
import { createStormjib } from "../../index.js";
import { DEFAULT_FOLDER, isServer } from "../../store/index.js";
import { type Output, printable, Terminal } from "../terminal.js";
import { report } from "./report.js";

export interface SpendFlags {
  readonly config?: string;
  readonly days?: number;
  readonly calls?: number;
  readonly json?: boolean;
}

/** Prints the report to `output`. With `json`, anything else goes to `notices`. */
export async function runSpend(flags: SpendFlags, output: Output, notices: Output): Promise<void> {
  const { days = 1, calls = 0, json } = flags;
  const config = readConfigFile(flags.config);
  const { store = DEFAULT_FOLDER, timeZone = "UTC" } = config.options;
  const absence = whyNothingIsIn(store);
  // To open a folder is to create it, so an empty store stands in for one that is not there.
  const jib = config.use((options) => createStormjib({ ...options, store: absence ? "memory" : store }));
  const spend = await jib.spend({ days, calls }).finally(() => jib.close());

  const terminal = new Terminal(output);
  if (absence) new Terminal(json ? notices : output).print(...absence.map(printable));
  if (json) terminal.print(...JSON.stringify(spend, null, 2).split("\n").map(printable));
  else if (!absence) terminal.print(...report(spend, { days, timeZone }, terminal));
  else if (spend.budgets.length > 0) terminal.print("", ...report(spend, { days, timeZone }, terminal));
}

function whyNothingIsIn(store: string): string[] | undefined {
  if (store === "memory") {
    return [
      'Nothing has been recorded: the store is "memory", which only its own process can read.',
      "Set store to a folder or a redis:// URL, or call jib.spend() in that process.",
    ];
  }
  if (isServer(store) || existsSync(join(store, "data.mdb"))) return undefined;
  return [
    `Nothing has been recorded in ${resolve(store)}.`,
    "Spend is kept once the options have a budget or a store. To read another store, give --config.",
  ];
}
