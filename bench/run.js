import { availableParallelism, cpus } from "node:os";
import { parseArgs } from "node:util";
import pLimit from "p-limit";
import { measureInRounds, measureTogether } from "./harness/measure.js";
import { report } from "./harness/report.js";
import { groups, rows } from "./rows.js";

// Most of an outage row is spent waiting for a peer's last few retries, so the next row need not wait for it.
const OUTAGES_AT_ONCE = 2;

const names = [...Object.keys(groups), ...rows.map((row) => row.name)];

const usage = `Usage: node bench/run.js [row ...] [--seed N] [--rate N] [--rounds N]

  row       ${names.join(", ")} (default: all)
  --seed    chooses the faults and latencies of an outage (default: 1)
  --rate    calls a second during an outage (default: 30)
  --rounds  runs of each overhead contender (default: 3)`;

function readCommandLine() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      seed: { type: "string", default: "1" },
      rate: { type: "string", default: "30" },
      rounds: { type: "string", default: "3" },
    },
  });
  const unknown = positionals.find((name) => !names.includes(name));
  if (unknown !== undefined) throw new Error(`There is no row named "${unknown}".`);

  const count = (flag) => {
    if (!/^[1-9]\d*$/.test(values[flag])) throw new Error(`--${flag} must be a positive integer.`);
    return Number(values[flag]);
  };
  const chosen = Object.entries(groups).flatMap(([group, members]) =>
    members.filter((row) => positionals.length === 0 || positionals.includes(group) || positionals.includes(row.name)),
  );

  return {
    outages: chosen.filter((row) => groups.outages.includes(row)),
    overhead: chosen.filter((row) => !groups.outages.includes(row)),
    seed: count("seed"),
    rate: count("rate"),
    rounds: count("rounds"),
  };
}

async function main({ outages, overhead, seed, rate, rounds }) {
  console.log(`Node ${process.versions.node}, ${availableParallelism()} cores of ${cpus()[0]?.model}`);
  console.log(`Seed ${seed}, ${rate} calls a second, ${rounds} rounds. The provider is simulated.`);

  const verdicts = [];
  const overlap = pLimit(OUTAGES_AT_ONCE);
  const running = outages
    .filter((row) => !row.runsAlone)
    .map((row) => [row, overlap(measureTogether, row, { seed, rate })]);
  for (const [row, results] of running) verdicts.push(...report(row, await results));
  for (const row of outages.filter((row) => row.runsAlone))
    verdicts.push(...report(row, await measureTogether(row, { seed, rate })));
  for (const row of overhead) verdicts.push(...report(row, await measureInRounds(row, row.rounds ?? rounds)));

  const met = verdicts.filter((verdict) => verdict.met).length;
  console.log(`\n${met} of ${verdicts.length} targets met.`);
  process.exitCode = met === verdicts.length ? 0 : 1;
}

let plan;
try {
  plan = readCommandLine();
} catch (error) {
  console.error(`${error.message}\n\n${usage}`);
  process.exit(2);
}
await main(plan);
