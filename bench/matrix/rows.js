import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { growsAtMost } from "../harness/targets.js";
import { startReplayServer } from "../overhead/replay-server.js";
import { doors } from "./doors.js";
import { features, HAS_REDIS, startServices } from "./features.js";
import { apis, replyTo, requestOf, routing } from "./requests.js";

/** By the figure that each gives: what is asked, and how many calls are measured. */
const INPUTS = {
  small: [{}, 1500],
  smallStream: [{ stream: true }, 300],
  kb200: [{ bytes: 200_000 }, 60],
  mb2: [{ bytes: 2e6 }, 16],
  mb20: [{ bytes: 20e6 }, 4],
  tools5: [{ tools: 5 }, 500],
  tools500: [{ tools: 500 }, 40],
  turns5: [{ turns: 5 }, 500],
  turns500: [{ turns: 500 }, 40],
  longStream: [{ stream: true, words: 20_000 }, 6],
};
/** Ten times the input may cost "about" ten times as much. */
const SLACK = 1.5;
const LINEAR = [
  growsAtMost("mb20", "mb2", 10 * SLACK),
  growsAtMost("mb2", "kb200", 10 * SLACK),
  growsAtMost("tools500", "tools5", 100),
  growsAtMost("turns500", "turns5", 100),
];

/** Warms up on the same inputs, and returns the measurement. */
async function prepareInputs(door, from, names) {
  const cpuPerCall = async (name) => {
    const [input, calls] = INPUTS[name];
    const request = requestOf(from, input);
    await door.cpuOf(request, input.bytes ? 2 : 2 * calls);
    return (await door.cpuOf(request, calls)) / calls;
  };
  await cpuPerCall("small");
  return async () => {
    const figures = {};
    for (const name of names) figures[name] = await cpuPerCall(name);
    figures.peakBytes = await door.peakBytes();
    await door.close();
    return figures;
  };
}

function sizesRow(door, callers, names) {
  return {
    name: `${door}-sizes`,
    title: `CPU per call through ${door}, from each API to each`,
    contenders: callers.flatMap((from) => Object.keys(apis).map((to) => `${from} → ${to}`)),
    rounds: 1,
    serve: () => startReplayServer(replyTo),
    async prepare(pair, { url }) {
      const [from, to] = pair.split(" → ");
      return prepareInputs(await doors[door](routing(from, to, url), {}, url), from, names);
    },
    targets: names.includes("longStream") ? [...LINEAR, growsAtMost("longStream", "smallStream", 100 * SLACK)] : LINEAR,
  };
}

function featuresRow(door, names) {
  return {
    name: `${door}-features`,
    title: `CPU per Chat call through ${door}, with each feature on${HAS_REDIS ? "" : ", but for Redis: redis-server is not on PATH"}`,
    contenders: Object.keys(features).filter((name) => HAS_REDIS || !name.includes("Redis")),
    rounds: 1,
    async serve() {
      const [provider, services] = await Promise.all([startReplayServer(replyTo), startServices()]);
      return { ...services, url: provider.url, close: () => Promise.all([provider.close(), services.close()]) };
    },
    async prepare(feature, context) {
      const folder = mkdtempSync(join(tmpdir(), "stormjib-bench-"));
      process.on("exit", () => rmSync(folder, { recursive: true }));
      const { options, env = {} } = features[feature]({ ...context, folder });
      const opened = await doors[door]({ ...routing("chat", "chat", context.url), ...options }, env, context.url);
      return prepareInputs(opened, "chat", names);
    },
    targets: [],
  };
}

const ALL = Object.keys(INPUTS);
const unstreamed = (names) => names.filter((name) => !INPUTS[name][0].stream);
const FEW = ["small", "smallStream", "kb200", "mb20"];

export const matrixRows = [
  sizesRow("fetch", Object.keys(apis), ALL),
  sizesRow("gateway", Object.keys(apis), ALL),
  sizesRow("batch", ["messages", "chat", "responses"], unstreamed(ALL)),
  featuresRow("fetch", FEW),
  featuresRow("gateway", FEW),
  featuresRow("batch", unstreamed(FEW)),
];
