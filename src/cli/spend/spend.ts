import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { readConfigFile } from "../../config/file.js";
import { optionsSchema } from "../../config/schema.js";
import { validate } from "../../config/validate.js";
import { correct } from "../../spend/correction.js";
import { Ledger } from "../../spend/ledger.js";
import { type Spend, type SpendOptions, spendReport } from "../../spend/report.js";
import { DEFAULT_FOLDER, isServer } from "../../store/index.js";
import { systemClock } from "../../util/clock.js";
import { type Output, printable, Terminal } from "../terminal.js";
import { report } from "./report.js";

export interface SpendFlags extends Omit<SpendOptions, "by"> {
  readonly config?: string;
  /** Each may be several, with commas between them. */
  readonly by?: readonly string[];
  readonly json?: boolean;
  readonly correct?: number;
  readonly note?: string;
  readonly tenant?: string;
  readonly day?: string;
}

/** Prints the report to `output`. With `json` or `csv`, anything else goes to `notices`. */
export async function runSpend(flags: SpendFlags, output: Output, notices: Output): Promise<void> {
  const { config: file, json, by: names, correct: usd, note, tenant, day, ...options } = flags;
  const by = names && [...new Set(names.flatMap((name) => name.split(",")).map((name) => name.trim()))];
  const config = readConfigFile(file);
  const { store = DEFAULT_FOLDER, timeZone = "UTC" } = config.options;
  const absence = whyNothingIsIn(store);
  if (usd === undefined && (note ?? tenant ?? day) !== undefined)
    throw new Error("--note, --tenant and --day belong to --correct. To report on tenants, give --by tenant.");
  if (usd !== undefined && absence) throw new Error(`There is nothing to correct. ${absence.join(" ")}`);

  // To open a folder is to create it, so an empty store stands in for one that is not there.
  const ledger = config.use(
    (given) => new Ledger(validate(optionsSchema, { ...given, store: absence ? "memory" : store }), systemClock),
  );
  const read = () => spendReport(ledger, { ...options, by });
  let spend: Spend;
  try {
    // Read first, so that nothing is booked by a command that then fails, and is run again.
    spend = await read();
    if (usd !== undefined) {
      correct(ledger, { usd, note, tenant, day });
      spend = await read();
      new Terminal(notices).print(`Booked a correction of ${usd} USD.`);
    }
  } finally {
    await ledger.store.close();
  }

  const terminal = new Terminal(output);
  const tables = () => report(spend, { by, timeZone }, terminal);
  if (absence) new Terminal(json || options.csv ? notices : output).print(...absence.map(printable));
  if (json) terminal.print(...JSON.stringify(spend, null, 2).split("\n").map(printable));
  else if (spend.csv) terminal.print(...spend.csv.trimEnd().split("\n").map(printable));
  else if (!absence) terminal.print(...tables());
  else if (spend.budgets.length > 0) terminal.print("", ...tables());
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
