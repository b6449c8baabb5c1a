import { type Command, InvalidArgumentError, Option } from "commander";
import { parseDuration } from "../config/duration.js";
import { OUTCOMES } from "../store/call-log/call.js";
import type { CallsFlags } from "./calls/calls.js";
import type { KeyFlags } from "./key.js";

/** Reads a date, a time, or a duration that leads into the past (-1) or the future (1), as epoch milliseconds. */
const moment = (direction: 1 | -1) => (text: string) => {
  const ms = /[a-z]$/.test(text) ? parseDuration(text) : undefined;
  const written = /^(\d{4}-\d\d-\d\d)(?:[T ]([\d:.]+)(Z|[+-]\d\d:\d\d)?)?$/.exec(text);
  const [, day, time = "00:00", zone = "Z"] = written ?? [];
  const at = ms === undefined ? Date.parse(day ? `${day}T${time}${zone}` : "") : Date.now() + direction * ms;
  if (!Number.isNaN(new Date(at).getTime())) return at;
  throw new InvalidArgumentError("It must be a duration such as 2h, or a time in UTC such as 2027-01-05T09:00.");
};

function tag(text: string, earlier: string | undefined): string {
  if (earlier === undefined && /^[^=,]+=[^,]*$/.test(text)) return text;
  throw new InvalidArgumentError("Give one tag, as name=value.");
}

/** The commands for whoever runs a gateway. */
export function addGatewayCommands(program: Command, config: Option, count: (text: string) => number): void {
  program
    .command("calls")
    .description("find calls in the gateway's call log, or show one with its attempts and waits")
    .argument("[id]", "as the x-stormjib-call-id header gives it")
    .addOption(config)
    .option("--tenant <name>", "only this tenant's")
    .option("--tag <name=value>", "only those with this tag", tag)
    .option("--model <name>", "only those that asked for this model")
    .option("--target <provider/model>", "only those that tried this target")
    .addOption(new Option("--outcome <how>", "only those that ended so").choices(Object.keys(OUTCOMES)))
    .option("--from <when>", "only those begun since this time (UTC), or this long ago", moment(-1))
    .option("--to <when>", "only those begun before it", moment(-1))
    .option("--limit <n>", "how many to list (default: 20)", count)
    .option("--before <place>", "carry on from where a list ended")
    .option("--json", "print them as JSON")
    .action(async (id: string | undefined, flags: CallsFlags) => {
      const { runCalls } = await import("./calls/calls.js");
      await runCalls(id, flags, process.stdout);
    });

  program
    .command("key")
    .description("make a gateway key, and the entry for gateway.keys that holds only its digest")
    .option("--tenant <name>", "whose calls it makes")
    .option("--name <name>", "what the logs call it")
    .option("--expires <when>", "a time (UTC), or a duration such as 90d", moment(1))
    .option("--json", "print them as JSON")
    .action(async (flags: KeyFlags) => {
      const { runKey } = await import("./key.js");
      runKey(flags, process.stdout);
    });
}
