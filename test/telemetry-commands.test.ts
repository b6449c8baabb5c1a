import { execFile } from "node:child_process";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, it } from "vitest";
import { exportsAskedFor } from "../src/cli/telemetry-variables.js";
import { CALL_USD, linesOf, workbench } from "./batch/workbench.js";
import { useBuild } from "./processes/build.js";
import { predefinedAt } from "./support/doors.js";
import { server } from "./support/harness.js";
import { temporaryFolder } from "./support/spend-entries.js";
import { byLabels, registerSdk } from "./support/telemetry.js";

const build = useBuild();

function batch(cwd: string, env: NodeJS.ProcessEnv) {
  const command = [join(build(), "cli/main.js"), "batch", "in.jsonl", "-o", "out.jsonl"];
  return promisify(execFile)(process.execPath, command, { cwd, env });
}

/** Keeps the JSON that is posted to it, by path. */
async function recorder() {
  const posts: Record<string, unknown[]> = {};
  const { url } = await server(async (request, response) => {
    const body = await json(request);
    posts[request.url] = [...(posts[request.url] ?? []), body];
    response.end("{}");
  });
  return { url, posts };
}

const ENDPOINT = { OTEL_EXPORTER_OTLP_ENDPOINT: "http://127.0.0.1:1" };

it.each([
  [{}, undefined, undefined, 0],
  [ENDPOINT, "http/protobuf", "http/protobuf", 0],
  [{ ...ENDPOINT, OTEL_SDK_DISABLED: "TRUE" }, undefined, undefined, 0],
  [{ ...ENDPOINT, OTEL_METRICS_EXPORTER: "none", OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" }, "grpc", undefined, 0],
  [{ OTEL_METRICS_EXPORTER: "otlp", OTEL_EXPORTER_OTLP_METRICS_PROTOCOL: "http/json" }, undefined, "http/json", 0],
  [
    { ...ENDPOINT, OTEL_TRACES_EXPORTER: "console, otlp", OTEL_METRICS_EXPORTER: "prometheus" },
    "http/protobuf",
    undefined,
    2,
  ],
  [{ ...ENDPOINT, OTEL_EXPORTER_OTLP_PROTOCOL: "udp" }, "http/protobuf", "http/protobuf", 1],
])("reads %j", (env, traces, metrics, warningCount) => {
  const warnings: string[] = [];
  expect(exportsAskedFor(env, (message) => warnings.push(message))).toEqual({ traces, metrics });
  expect(warnings).toHaveLength(warningCount);
});

it("has sent a batch's spans, metrics and alerts by the time it exits", async () => {
  const { url, posts } = await recorder();
  const budgets = [{ usd: 3 * CALL_USD, per: "day", soft: true } as const];
  const { folder } = await workbench(linesOf(3), { budgets, store: "memory", alerts: { webhook: `${url}/alerts` } });
  const { stderr } = await batch(folder, {
    OTEL_EXPORTER_OTLP_ENDPOINT: url,
    OTEL_EXPORTER_OTLP_PROTOCOL: "http/json",
  });
  expect(stderr).not.toContain("stormjib:");
  expect(JSON.stringify(posts["/v1/traces"]).match(/"name":"chat m"/g)).toHaveLength(3);
  const { metrics } = posts["/v1/metrics"][0].resourceMetrics[0].scopeMetrics[0];
  expect(metrics.find(({ name }) => name === "stormjib.calls").sum.dataPoints).toMatchObject([{ asDouble: 3 }]);
  expect(metrics.find(({ name }) => name === "stormjib.budget.used").gauge.dataPoints).toMatchObject([{ asDouble: 1 }]);
  expect(metrics.find(({ name }) => name === "stormjib.breaker.state").gauge.dataPoints).toHaveLength(8);
  expect(posts["/alerts"]).toMatchObject([{ name: "budget_warning" }, { name: "budget_spent" }]);
});

it("finishes a batch, with one warning, when the collector never answers", async () => {
  const { url } = await server(() => {});
  const { folder } = await workbench(linesOf(3));
  const { stdout, stderr } = await batch(folder, {
    OTEL_EXPORTER_OTLP_ENDPOINT: url,
    OTEL_EXPORTER_OTLP_TIMEOUT: "100",
  });
  expect(stdout).toContain("3 of 3 lines");
  expect(stderr.match(/telemetry could not be exported/g)).toHaveLength(1);
});

it("lets a script end while an alert is firing", async () => {
  const { folder, provider } = await workbench([]);
  const options = {
    providers: predefinedAt(provider.url),
    store: "memory",
    budgets: [{ usd: 0.001, per: "day" }],
    alerts: { window: "2s" },
  };
  const script = `
    const { createStormjib } = await import(${JSON.stringify(pathToFileURL(join(build(), "index.js")))});
    const jib = createStormjib(${JSON.stringify(options)});
    jib.on("alert", ({ name }) => console.log(name));
    await jib.charge("gpt-4o", { inputTokens: 1000 });`;
  const settings = { cwd: folder, env: {}, timeout: 10_000 };
  const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", script], settings);
  expect(stdout).toBe("budget_warning\nbudget_spent\n");
});

it("holds --budget against the output's own cost, and not all that the store has seen", async () => {
  const { url, posts } = await recorder();
  const bench = await workbench(linesOf(10), { store: temporaryFolder(), alerts: { webhook: url } });
  await bench.run({}, join(bench.folder, "earlier.jsonl"));
  bench.write(linesOf(4));
  await bench.run({ budgetUsd: 10 * CALL_USD });
  expect(posts).toEqual({});

  const otel = registerSdk();
  bench.write(linesOf(5));
  const whileResumed: ReturnType<typeof otel.collect>[] = [];
  bench.provider.always(() => {
    whileResumed.push(otel.collect());
    return { delayMs: 20 };
  });
  await bench.run({ budgetUsd: 10 * CALL_USD });
  expect(byLabels((await whileResumed[0])["stormjib.budget.used"])).toEqual({ "--budget": 0.4 });
});
