import { fork } from "node:child_process";
import { median } from "./statistics.js";

/**
 * @typedef {Record<string, number>} Figures
 *
 * @typedef {object} Row
 * @property {string} name Selects the row on the command line.
 * @property {string} title
 * @property {string[]} contenders
 * @property {() => Promise<{ url: string, close(): Promise<void> }>} [serve]
 *   Starts a server in the harness's process, where its CPU is not counted. `prepare` gets its other fields.
 * @property {(contender: string, context: object) => Promise<() => Promise<Figures>>} prepare
 *   Runs in the contender's own process. Loads and warms up, then returns the measurement.
 * @property {boolean} [runsAlone] For an outage that needs the cores, and so overlaps with no other.
 * @property {number} [rounds] In place of `--rounds`, for a long row whose figures hardly vary.
 * @property {import("./targets.js").Target[]} targets
 */

/** Runs every contender at the same time, for rows that mostly wait. None starts until all have loaded. */
export async function measureTogether(row, context) {
  const measures = await Promise.all(row.contenders.map((contender) => launch(row, contender, context)));
  const figures = await Promise.all(measures.map((measure) => measure()));
  return Object.fromEntries(row.contenders.map((contender, index) => [contender, figures[index]]));
}

/** Runs one contender at a time, in turns so that a noisy spell falls on all alike, and keeps each figure's median. */
export async function measureInRounds(row, rounds) {
  const { close, ...addresses } = (await row.serve?.()) ?? {};
  const runs = new Map(row.contenders.map((contender) => [contender, []]));
  for (let round = 0; round < rounds; round++) {
    for (const contender of row.contenders) {
      const measure = await launch(row, contender, addresses);
      runs.get(contender).push(await measure());
    }
  }
  await close?.();
  return Object.fromEntries([...runs].map(([contender, figures]) => [contender, medians(figures)]));
}

function medians(runs) {
  return Object.fromEntries(Object.keys(runs[0]).map((figure) => [figure, median(runs.map((run) => run[figure]))]));
}

/** Starts a contender's process and, once it is prepared, gives the function that measures it and ends it. */
async function launch(row, contender, context) {
  const child = fork(
    new URL("./child.js", import.meta.url),
    [JSON.stringify({ rowName: row.name, contender, context })],
    {
      execArgv: [...process.execArgv, "--expose-gc"],
      // The user's keys, proxies and tracing switches must not send a benchmark's calls off this machine.
      env: {},
      serialization: "advanced", // JSON would turn NaN into null, which meets every target.
    },
  );
  const exited = new Promise((resolve) => child.once("exit", resolve));
  const nextMessage = () =>
    new Promise((resolve, reject) => {
      child.once("message", resolve);
      exited.then(() => reject(new Error(`${contender} exited in the middle of the row "${row.name}".`)));
    });

  await nextMessage();
  return async () => {
    child.send("start");
    const figures = await nextMessage();
    child.disconnect();
    await exited;
    return figures;
  };
}
