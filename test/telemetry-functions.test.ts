import { SpanStatusCode } from "@opentelemetry/api";
import { expect, it } from "vitest";
import { fallback, policy, retry } from "../src/index.js";
import { QUICK } from "./support/harness.js";
import { byLabels, inSpan, registerSdk } from "./support/telemetry.js";

class IndexDown extends Error {}
const unavailable = () => Object.assign(new Error("secret words"), { status: 503 });
const never = () => new Promise<never>(() => {});

it("gives a policy's run a child for each attempt, with the user's spans under it", async () => {
  const otel = registerSdk();
  const search = policy({ name: "search", retry: QUICK });
  await inSpan("request", () =>
    search.run(({ attempt }) =>
      inSpan("query", async () => {
        if (attempt === 1) throw unavailable();
      }),
    ),
  );
  expect(otel.tree()).toEqual(["request", "  run search", "    attempt", "      query", "    attempt", "      query"]);
  expect(otel.named("attempt")).toMatchObject([
    {
      status: { code: SpanStatusCode.ERROR },
      attributes: { "error.type": "server_error", "http.response.status_code": 503 },
    },
    { status: { code: SpanStatusCode.UNSET }, attributes: { "stormjib.attempt": 2, "stormjib.verdict": "ok" } },
  ]);
  const metrics = await otel.collect();
  expect(byLabels(metrics["stormjib.policy.runs"])).toEqual({ "search ok": 1 });
  expect(byLabels(metrics["stormjib.policy.attempts"])).toEqual({ "search transient server_error": 1, "search ok": 1 });
});

it("names the cause of a retry() that failed, and not its message", async () => {
  const otel = registerSdk();
  await expect(retry(() => Promise.reject(unavailable()), { ...QUICK, maxAttempts: 2 })).rejects.toThrow("secret");
  expect(otel.only("run retry").attributes).toMatchObject({ "error.type": "server_error", "stormjib.attempts": 2 });
  expect(await otel.everything()).not.toContain("secret");
});

it("reports a run that was turned away before any attempt", async () => {
  const otel = registerSdk();
  const { run } = policy({ limits: { concurrency: 1, queue: 0 } });
  const first = run(async () => {});
  await expect(run(async () => {})).rejects.toMatchObject({ code: "queue_full" });
  await first;
  expect(otel.named("run policy")[0]?.attributes).toMatchObject({ "error.type": "queue_full", "stormjib.attempts": 0 });
});

it("gives a ladder a span for each strategy that was tried", async () => {
  const otel = registerSdk();
  const strategies = [
    { name: "rag", run: () => inSpan("retrieve", () => Promise.reject(new IndexDown("secret words"))) },
    { name: "slow", run: never, timeout: 5 },
  ];
  await inSpan("request", () => fallback(strategies, { lastResort: () => inSpan("apologise", async () => "Sorry.") }));
  expect(otel.tree()).toEqual([
    "request",
    "  fallback",
    "    strategy rag",
    "      retrieve",
    "    strategy slow",
    "    strategy lastResort",
    "      apologise",
  ]);
  expect(["strategy rag", "strategy slow", "fallback"].map((name) => otel.only(name).attributes)).toEqual([
    { "stormjib.strategy": "rag", "stormjib.outcome": "failed", "error.type": "IndexDown" },
    { "stormjib.strategy": "slow", "stormjib.outcome": "failed", "error.type": "timeout" },
    { "stormjib.strategy": "lastResort", "stormjib.outcome": "ok", "stormjib.degraded": true },
  ]);
  const { "stormjib.strategy.runs": runs } = await otel.collect();
  expect(byLabels(runs)).toEqual({ "rag failed": 1, "slow failed": 1, "lastResort ok": 1 });
  expect(await otel.everything()).not.toContain("secret");
});

it("ends a ladder's spans when it is aborted, and when it runs out", async () => {
  const otel = registerSdk();
  await expect(fallback([{ name: "slow", run: never }], { signal: AbortSignal.timeout(5) })).rejects.toThrow();
  await expect(fallback([{ name: "bad", run: () => Promise.reject(new IndexDown()) }])).rejects.toThrow();
  expect(otel.spans().map(({ name, attributes, status }) => [name, attributes["error.type"], status.code])).toEqual([
    ["strategy slow", "abort", SpanStatusCode.UNSET],
    ["fallback", "abort", SpanStatusCode.UNSET],
    ["strategy bad", "IndexDown", SpanStatusCode.ERROR],
    ["fallback", "AggregateError", SpanStatusCode.ERROR],
  ]);
});
