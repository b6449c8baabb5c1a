import { createRequire } from "node:module";
import { Command, InvalidArgumentError, Option } from "commander";
import { parseDuration } from "../config/duration.js";
import type { BatchFlags } from "./batch/options.js";
import type { CheckFlags } from "./check/check.js";
import { addGatewayCommands } from "./gateway-commands.js";
import type { ServeFlags } from "./serve/command.js";
import type { SpendFlags } from "./spend/spend.js";

const { version, description } = createRequire(import.meta.url)("../../package.json") as {
  version: string;
  description: string;
};

const configOption = () => new Option("--config <file>", "the configuration (default: stormjib.yaml, if it exists)");

function countUpTo(most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from 1 to ${most}.`);
  };
}

const portNumber = (text: string) => (text === "0" ? 0 : countUpTo(65_535)(text));

function dollars(text: string): number {
  const usd = Number(/^\$?(\d+\.?\d*|\.\d+)$/.exec(text)?.[1]);
  if (usd <= 9_000_000) return usd;
  throw new InvalidArgumentError("It must be an amount in USD, such as 5 or 0.25.");
}

const signedDollars = (text: string) => (text.startsWith("-") ? -1 : 1) * dollars(text.replace(/^[+-]/, ""));

/** In epoch milliseconds. A bare number is refused, since it would be read as milliseconds. */
function deadline(text: string): number {
  const ms = /[a-z]$/.test(text) ? parseDuration(text) : undefined;
  const at = ms === undefined ? Date.parse(/^\d{4}-\d\d-\d\d[T ].*/.exec(text)?.[0] ?? "") : Date.now() + ms;
  if (at > 0) return at;
  throw new InvalidArgumentError("It must be a duration such as 2h, or a time such as 2027-01-05T09:00.");
}

/** Each command loads its code only when it runs, so that `--help` stays instant. */
export function createProgram(): Command {
  const program = new Command("stormjib").description(description).version(version);

  program
    .command("demo")
    .description("run the same traffic through simulated outages, with and without Stormjib (needs no key)")
    .option("--serve", "keep simulated traffic and outages running behind the dashboard")
    .addOption(
      new Option("--port <n>", "where to serve it (default: 8787); 0 is any free one")
        .argParser(portNumber)
        .implies({ serve: true }),
    )
    .action(async ({ serve, port }: { serve?: boolean; port?: number }) => {
      if (serve) return (await import("./demo/serve/command.js")).serveDemo(port);
      const { runDemo } = await import("./demo/demo.js");
      await runDemo(process.stdout);
    });

  program
    .command("serve")
    .description("run the gateway and its dashboard, for clients in any language")
    .addOption(configOption())
    .option("--port <n>", "in place of gateway.port (default: 8787); 0 is any free one", portNumber)
    .action(async (flags: ServeFlags) => {
      const { serveCommand } = await import("./serve/command.js");
      await serveCommand(flags);
    });

  program
    .command("check")
    .description("validate a configuration, and name the keys and prices that it lacks")
    .argument("[file]", "the same as --config")
    .addOption(configOption())
    .option("--strict", "exit with 1 for a missing key or price too")
    .option("--live", "send one tiny call to each target, and exit with 1 if any fails")
    .action(async (file: string | undefined, flags: CheckFlags) => {
      const { runCheck } = await import("./check/check.js");
      process.exitCode = await runCheck({ ...flags, config: file ?? flags.config }, process.stdout);
    });

  program
    .command("batch")
    .description("run a file of requests at the provider's limit; run it again to resume")
    .argument("<input>", "CSV, TSV, JSON Lines or a JSON array")
    .option("-o, --output <file>", "a .csv or .tsv table, or else JSON Lines (needed, except with --dry-run)")
    .addOption(configOption())
    .option("--model <name>", "for lines that name none: a model, a route or provider/model")
    .option("--template <text>", "the prompt, with {{column}} wherever a row's value goes")
    .addOption(new Option("--template-file <file>", "the same, from a file").conflicts("template"))
    .option("--system <text>", "the system prompt, which may name columns too")
    .addOption(new Option("--system-file <file>", "the same, from a file").conflicts("system"))
    .option("--schema <file>", "a JSON Schema for the answers, whose properties become columns")
    .option("--encoding <name>", "of a table that is not in UTF-8, such as windows-1252")
    .option("--provider-batch", "use the provider's own batch API: half the price, within a day")
    .option("--deadline <when>", "with --provider-batch: cancel what is not back by then, and run it live", deadline)
    .option("--rerun-changed", "run again the lines that have changed since their results")
    .option(
      "--max-tokens <n>",
      "the output cap for prompts that set none; raise it to redo truncated ones",
      countUpTo(10_000_000),
    )
    .option("--budget <usd>", "the most that this output may cost, across resumes", dollars)
    .option("--window <n>", "the most lines in flight or queued (default: 4000)", countUpTo(100_000))
    .option("--dry-run", "check the file and estimate the cost; send nothing")
    .action(async (input: string, flags: BatchFlags) => {
      const { batchCommand } = await import("./batch/batch.js");
      process.exitCode = await batchCommand(input, flags);
    });

  program
    .command("spend")
    .description("show what has been spent, and how each budget stands")
    .addOption(configOption())
    .option("--days <n>", "cover this many days, ending today (default: 1)", countUpTo(36_500))
    .option("--month <YYYY-MM>", "cover this month")
    .option("--from <YYYY-MM-DD>", "cover the days from this one")
    .option("--to <YYYY-MM-DD>", "cover the days up to this one (default: today)")
    .option("--by <names...>", "sum by day, model, tenant or a tag, or by several")
    .addOption(new Option("--csv", "print the sums as CSV").conflicts(["json", "calls"]))
    .option("--correct <usd>", "first book this sum, which is below zero to give money back", signedDollars)
    .option("--note <text>", "with --correct: why")
    .option("--tenant <name>", "with --correct: whose spend it is")
    .option("--day <YYYY-MM-DD>", "with --correct: the day to book it on (default: today)")
    .addOption(new Option("--calls [n]", "list the latest calls").preset("20").argParser(countUpTo(1_000_000)))
    .option("--json", "print the report as JSON")
    .action(async (flags: SpendFlags) => {
      const { runSpend } = await import("./spend/spend.js");
      await runSpend(flags, process.stdout, process.stderr);
    });

  program
    .command("cache")
    .description("manage the response cache")
    .command("clear")
    .description("remove every answer from the store; spend stays")
    .addOption(configOption())
    .action(async ({ config }: { config?: string }) => {
      const { clearCache } = await import("./clear-cache.js");
      await clearCache(config, process.stdout);
    });

  addGatewayCommands(program, configOption(), countUpTo(100_000));
  return program;
}
