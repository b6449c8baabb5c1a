import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { replyOf } from "../../src/cli/demo/serve/weather.js";
import { CHAT, chatBody, get, post } from "../gateway/requests.js";
import { useBuild } from "../processes/build.js";
import { server } from "../support/harness.js";
import { temporaryFolder } from "../support/spend-entries.js";

const build = useBuild();

function demo(port, env = {}) {
  const cwd = temporaryFolder();
  const child = spawn(process.execPath, [join(build(), "cli/main.js"), "demo", "--serve", "--port", port], {
    cwd,
    env,
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const run = { child, cwd, stdout: "", stderr: "", ended: once(child, "close") };
  for (const name of ["stdout", "stderr"]) child[name].on("data", (chunk) => (run[name] += chunk));
  return run;
}

test("runs tenants and budgets on simulated providers alone, leaves no file, and ends at Ctrl-C", async () => {
  const strays = [];
  const outside = await server((request, response) => response.end(void strays.push(request.url)));
  outside.on("connect", (request, socket) => socket.destroy(void strays.push(request.url)));
  const addresses = ["HTTP_PROXY", "HTTPS_PROXY", "OPENAI_BASE_URL", "OTEL_EXPORTER_OTLP_ENDPOINT"];
  const run = demo("0", {
    OPENAI_API_KEY: "real",
    ...Object.fromEntries(addresses.map((name) => [name, outside.url])),
  });
  const [url] = await vi.waitUntil(() => /http:\/\/127\.0\.0\.1:\d+/.exec(run.stdout), 15_000);

  await vi.waitFor(async () => {
    const { spend, targets } = (await get(url, "/dashboard/state")).json;
    expect([spend.breakdown.byTenant.length, spend.budgetCount, targets.length]).toEqual([5, 2, 2]);
  }, 4000);
  expect((await post(url, CHAT, chatBody({ model: "openai/gpt-4o" }))).status).toBe(200);

  run.child.kill("SIGINT");
  expect(await run.ended).toEqual([0, null]);
  expect([run.stderr, strays, readdirSync(run.cwd)]).toEqual(["", [], []]);
});

test("says so, and ends, when its port is taken", async () => {
  const { port } = new URL((await server(() => {})).url);
  const run = demo(port);
  expect(await run.ended).toEqual([1, null]);
  expect(run.stderr).toBe(`error: port ${port} is in use; choose another with --port\n`);
});

test("its outages recur, and spare the backup", () => {
  const isTroubled = (vendor) => (second) => replyOf(vendor, 1000 * second).usage === undefined;
  const aDayLater = Array.from({ length: 120 }, (_, second) => 86_400 + second);
  const [anthropic, gemini, openai] = ["anthropic", "gemini", "openai"].map(
    (v) => aDayLater.filter(isTroubled(v)).length,
  );
  expect(anthropic).toBeGreaterThanOrEqual(25);
  expect([gemini, openai]).toEqual([6, 0]);
});
