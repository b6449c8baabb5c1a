import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Pool } from "undici";
import { startStormjib } from "../gateway/gateways.js";
import { cpuMicroseconds, repeat } from "../overhead/cpu.js";

const headers = { "content-type": "application/json", "anthropic-version": "2023-06-01" };
/** Enough to keep a process busy, and few enough that the largest requests fit in memory. */
const inFlight = ({ body }) => (body.length > 1e6 ? 2 : 16);

function check(status, text) {
  if (status !== 200 || !text.includes("END")) throw new Error(`Not a whole answer: ${status} ${text.slice(0, 300)}`);
}

async function withTelemetry(env) {
  const { startTelemetry } = await import("../../dist/cli/telemetry.js");
  Object.assign(process.env, env);
  await startTelemetry();
}

/** Each opens a door, and gives `cpuOf(request, calls)`: the microseconds that its process spends on those calls. */
export const doors = {
  async fetch(options, env, url) {
    const { createStormjib } = await import("../../dist/index.js");
    await withTelemetry(env);
    const jib = createStormjib(options);
    async function call({ path, body }) {
      const response = await jib.fetch(url + path, { method: "POST", headers, body });
      check(response.status, await response.text());
    }
    return {
      cpuOf: (request, calls) => cpuMicroseconds(() => repeat(() => call(request), calls, inFlight(request))),
      peakBytes: async () => 1024 * process.resourceUsage().maxRSS,
      close: () => jib.close(),
    };
  },

  async gateway(options, env) {
    const gateway = await startStormjib(options, env);
    const pool = new Pool(gateway.url);
    async function call({ path, body }) {
      const response = await pool.request({ method: "POST", path, headers, body });
      check(response.statusCode, await response.body.text());
    }
    return {
      async cpuOf(request, calls) {
        const before = await gateway.used();
        await repeat(() => call(request), calls, inFlight(request));
        return (await gateway.used()).cpuUs - before.cpuUs;
      },
      peakBytes: async () => (await gateway.used()).peakBytes,
      close: () => Promise.all([pool.destroy(), gateway.stop()]),
    };
  },

  async batch(options, env) {
    const { runBatch } = await import("../../dist/batch/batch.js");
    await withTelemetry(env);
    const listener = { lineFailed: (_line, message) => check(0, message), notice() {}, started() {} };
    return {
      async cpuOf(request, calls) {
        const folder = mkdtempSync(join(tmpdir(), "stormjib-bench-"));
        const input = join(folder, "in.jsonl");
        writeFileSync(input, `{"url":"${request.path}","body":${request.body}}\n`.repeat(calls));
        const run = () => runBatch({ input, config: options, window: inFlight(request) }, `${input}.out`, listener);
        return cpuMicroseconds(run).finally(() => rmSync(folder, { recursive: true }));
      },
      peakBytes: async () => 1024 * process.resourceUsage().maxRSS,
      async close() {},
    };
  },
};
