import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { median } from "../harness/statistics.js";
import { API_KEY, GPT, MAX_TOKENS } from "../sdks.js";
import { repeat } from "./cpu.js";
import { startReplayServer } from "./replay-server.js";

const LONE_CALLS = 3000;
const BUSY_CALLS = 20_000;
const CONCURRENCY = 64;
const budgets = [{ usd: 1_000_000, per: "day" }];

const options = {
  "no budget": () => ({}),
  "budget in memory": () => ({ budgets, store: "memory" }),
  Stormjib: (folder) => ({ budgets, store: folder }),
};

const request = {
  method: "POST",
  headers: { authorization: `Bearer ${API_KEY}`, "content-type": "application/json" },
  body: JSON.stringify({ model: GPT, max_tokens: MAX_TOKENS, messages: [{ role: "user", content: "x".repeat(1000) }] }),
};

async function prepare(contender, { url }) {
  const { createStormjib } = await import("../../dist/index.js");
  const folder = mkdtempSync(join(tmpdir(), "stormjib-bench-"));
  const jib = createStormjib(options[contender](folder));
  let made = 0;

  async function call() {
    const response = await jib.fetch(`${url}/v1/chat/completions`, request);
    const body = await response.text();
    if (!response.ok) throw new Error(body);
    made++;
  }

  async function loneCallUs() {
    const times = [];
    while (times.length < LONE_CALLS) {
      const start = performance.now();
      await call();
      times.push(1000 * (performance.now() - start));
    }
    return median(times);
  }

  async function callsPerSecond() {
    const start = performance.now();
    await repeat(call, BUSY_CALLS, CONCURRENCY);
    await jib.flush();
    return (1000 * BUSY_CALLS) / (performance.now() - start);
  }

  await callsPerSecond();
  return async () => {
    const figures = { latencyUs: await loneCallUs(), perSecond: await callsPerSecond() };
    const { calls, spentUsd } = await jib.spend();
    await jib.close();
    rmSync(folder, { recursive: true });
    if (calls !== made || !(spentUsd > 0)) throw new Error(`${contender} charged for ${calls} of ${made} calls.`);
    return figures;
  };
}

/** The body of a row that measures what a hard budget costs a call through `jib.fetch`. */
export const budgetCalls = { contenders: Object.keys(options), serve: () => startReplayServer({}), prepare };
