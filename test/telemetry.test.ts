import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { BatchSpanProcessor, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { retry } from "../src/index.js";
import { anthropic, chat, google } from "./support/clients.js";
import { alone, server, withBackup } from "./support/harness.js";
import { byLabels, inSpan, registerSdk, toMs } from "./support/telemetry.js";

const CALL = "chat gpt-4o";
const USAGE = { inputTokens: 1000, outputTokens: 200, cacheReadTokens: 400, reasoningTokens: 50 };
const PRICES = { "gpt-4o": { input: 2, output: 10, cacheRead: 1 } };
const COST_USD = 0.0036;

/** A streamed call that A refuses twice and B answers. */
async function fallBack() {
  const budgets = [{ usd: 10 * COST_USD, per: "day", soft: true, name: "daily" }];
  const { a, b, sdk, records } = await withBackup(chat, { prices: PRICES, budgets, store: "memory" });
  a.next({ error: "server_error", headers: { "x-request-id": "req-1" } }, { error: "overloaded" });
  b.next({ usage: USAGE, delayMs: 20, durationMs: 30 });
  await inSpan("request", () => sdk.streams.iterator());
  return { record: records[0], port: Number(new URL(b.url).port) };
}

describe("a call that retried and fell back", () => {
  it("is one span under the caller's, with a child for each attempt", async () => {
    const otel = registerSdk();
    const { record, port } = await fallBack();
    expect(otel.tree()).toEqual([
      "request",
      "  chat gpt-4o",
      "    attempt a/gpt-4o",
      "    attempt a/gpt-4o",
      "    attempt b/gpt-4o",
    ]);

    const call = otel.only(CALL);
    expect([call.kind, call.status.code]).toEqual([SpanKind.CLIENT, SpanStatusCode.UNSET]);
    expect(call.attributes).toEqual({
      "gen_ai.operation.name": "chat",
      "gen_ai.provider.name": "openai",
      "gen_ai.request.model": "gpt-4o",
      "gen_ai.request.stream": true,
      "gen_ai.response.id": expect.stringMatching(/^chatcmpl/),
      "gen_ai.response.model": "gpt-4o",
      "gen_ai.response.finish_reasons": ["stop"],
      "gen_ai.response.time_to_first_chunk": record.firstContentMs / 1000,
      "gen_ai.usage.input_tokens": 1000,
      "gen_ai.usage.output_tokens": 200,
      "gen_ai.usage.cache_read.input_tokens": 400,
      "gen_ai.usage.reasoning.output_tokens": 50,
      "http.response.status_code": 200,
      "server.address": "127.0.0.1",
      "server.port": port,
      "stormjib.call_id": record.id,
      "stormjib.tenant": "default",
      "stormjib.outcome": "ok",
      "stormjib.target": "b/gpt-4o",
      "stormjib.fell_back_from": "a/gpt-4o",
      "stormjib.attempts": 3,
      "stormjib.cost_usd": COST_USD,
    });

    const attempts = otel.spans().filter(({ name }) => name.startsWith("attempt"));
    expect(attempts).toMatchObject([
      {
        status: { code: SpanStatusCode.ERROR },
        attributes: { "stormjib.verdict": "transient", "error.type": "server_error", "stormjib.request_id": "req-1" },
      },
      {
        attributes: {
          "error.type": "overloaded",
          "http.request.resend_count": 1,
          "stormjib.wait": record.attempts[1].waitMs / 1000,
        },
      },
      {
        status: { code: SpanStatusCode.UNSET },
        attributes: { "stormjib.verdict": "ok", "stormjib.target": "b/gpt-4o", "stormjib.attempt.cost_usd": COST_USD },
      },
    ]);
    const moments = [call.startTime, ...attempts.flatMap((span) => [span.startTime, span.endTime]), call.endTime];
    const sinceStart = moments.map((moment) => toMs(moment) - toMs(call.startTime));
    for (const [index, ms] of sinceStart.entries()) expect(ms).toBeGreaterThan((sinceStart[index - 1] ?? 0) - 0.01);
    expect(toMs(call.duration)).toBeCloseTo(record.durationMs, 1);
  });

  it("is counted once, with each of its attempts", async () => {
    const otel = registerSdk();
    const { record, port } = await fallBack();
    const metrics = await otel.collect();
    const values = Object.fromEntries(Object.entries(metrics).map(([name, points]) => [name, byLabels(points)]));
    const service = `chat openai gpt-4o gpt-4o 127.0.0.1 ${port}`;
    expect(values).toMatchObject({
      "stormjib.calls": { "b/gpt-4o ok": 1 },
      "stormjib.fallbacks": { "b/gpt-4o a/gpt-4o": 1 },
      "stormjib.attempts": {
        "a/gpt-4o transient server_error": 1,
        "a/gpt-4o transient overloaded": 1,
        "b/gpt-4o ok": 1,
      },
      "stormjib.tokens": {
        "b/gpt-4o input": 1000,
        "b/gpt-4o output": 200,
        "b/gpt-4o cache_read": 400,
        "b/gpt-4o reasoning": 50,
      },
      "stormjib.cost": { "b/gpt-4o": COST_USD },
      "stormjib.queue.wait": { "a/gpt-4o": record.attempts[0].waitMs / 1000 },
      "stormjib.retry.wait": { "a/gpt-4o": record.attempts[1].waitMs / 1000 },
      "stormjib.budget.used": { daily: 0.1 },
      "gen_ai.client.operation.duration": { [service]: record.durationMs / 1000 },
      "gen_ai.client.operation.time_to_first_chunk": { [service]: record.firstContentMs / 1000 },
      "gen_ai.client.token.usage": { [`input ${service}`]: 1000, [`output ${service}`]: 200 },
    });
    expect(metrics["stormjib.calls"]).toHaveLength(1);
    expect(metrics["stormjib.errors"]).toBeUndefined();
  });
});

describe("a call's span", () => {
  it("stays open until the body ends, and an abort is no error", async () => {
    const otel = registerSdk();
    const { a, sdk } = await alone(chat);
    a.next({ fault: "stall", at: "midway" });
    const stream = await sdk.client.chat.completions.create({ ...sdk.body, stream: true });
    await stream[Symbol.asyncIterator]().next();
    expect(otel.spans()).toEqual([]);
    stream.controller.abort();
    expect(otel.only(CALL)).toMatchObject({
      status: { code: SpanStatusCode.UNSET },
      attributes: { "stormjib.outcome": "aborted", "error.type": "abort" },
    });
  });

  it("is an error when its stream breaks after a 200", async () => {
    const otel = registerSdk();
    const { a, sdk } = await alone(chat);
    a.next({ fault: "end" });
    await expect(sdk.streams.iterator()).rejects.toThrow();
    expect(otel.only(CALL)).toMatchObject({
      status: { code: SpanStatusCode.ERROR, message: "cut_short" },
      attributes: { "gen_ai.response.finish_reasons": ["error"], "http.response.status_code": 200 },
    });
    const { "stormjib.errors": errors, "gen_ai.client.operation.duration": duration } = await otel.collect();
    expect([errors, duration]).toMatchObject(Array(2).fill([{ labels: { "error.type": "cut_short" } }]));
  });

  it("stays under its own caller after waiting behind another's call", async () => {
    const otel = registerSdk();
    const { sdk } = await alone(chat, { limits: { concurrency: 1 } });
    await Promise.all(["first", "second"].map((name) => inSpan(name, () => sdk.ask())));
    const lines = otel.tree().filter((line) => !line.includes("attempt"));
    expect(lines).toEqual(["first", `  ${CALL}`, "second", `  ${CALL}`]);
  });

  it("names Gemini's operation and parameters", async () => {
    const otel = registerSdk();
    const { sdk } = await alone(google);
    await sdk.client.models.generateContent({
      ...sdk.body,
      config: { maxOutputTokens: 64, temperature: 0, topP: 0.5 },
    });
    expect(otel.only("generate_content gemini-2.5-flash").attributes).toMatchObject({
      "gen_ai.provider.name": "gcp.gemini",
      "gen_ai.request.max_tokens": 64,
      "gen_ai.request.temperature": 0,
      "gen_ai.request.top_p": 0.5,
    });
  });
});

it("joins an SDK that is registered after the instance was made and used", async () => {
  const { sdk } = await alone(chat);
  await sdk.ask();
  const otel = registerSdk();
  await sdk.ask();
  expect(otel.named(CALL)).toHaveLength(1);
  expect((await otel.collect())["stormjib.calls"]).toMatchObject([{ value: 1 }]);
});

it("shows an open breaker and its queue before any call has ended", async () => {
  const { a, jib, sdk, records } = await alone(chat, { breaker: { failures: 1, cooldown: "30s" } });
  const otel = registerSdk();
  a.always({ error: "overloaded" });
  const leaving = new AbortController();
  const opened = new Promise((resolve) => jib.on("health", resolve));
  const asking = sdk.ask({ signal: leaving.signal });
  await opened;
  const target = `${new URL(a.url).host}/gpt-4o`;
  await vi.waitFor(async () => {
    const metrics = await otel.collect();
    expect(byLabels(metrics["stormjib.queue.depth"])).toEqual({ [target]: 1 });
    expect(byLabels(metrics["stormjib.breaker.state"])).toMatchObject({
      [`${target} open`]: 1,
      [`${target} closed`]: 0,
    });
  });
  expect(records).toEqual([]);
  leaving.abort();
  await expect(asking).rejects.toThrow();
});

it("bounds label values, and keeps room for a real model after many mistyped ones", async () => {
  const otel = registerSdk();
  const { a, jib, sdk } = await alone(chat);
  a.always(({ model }) => (model === "gpt-4o" ? {} : { error: "unknown_model" }));
  for (let index = 0; index < 40; index++) {
    const body = JSON.stringify({ ...sdk.body, model: `\ud800-${index}-${"x".repeat(500)}` });
    const headers = { "content-type": "application/json", "x-stormjib-tenant": `tenant-${index}` };
    await (await jib.fetch(`${a.url}/v1/chat/completions`, { method: "POST", headers, body })).text();
  }
  await sdk.ask();

  const metrics = await otel.collect();
  const labels = Object.values(metrics).flatMap((points) => points.map((point) => point.labels));
  for (const name of ["stormjib.target", "gen_ai.request.model"]) {
    const values = new Set(labels.flatMap((some) => some[name] ?? []));
    expect(values.size).toBe(22);
    expect(values).toContainEqual(expect.stringMatching(/gpt-4o$/));
  }
  expect(byLabels(metrics["stormjib.calls"])["_OTHER failed"]).toBe(20);
  expect(JSON.stringify(labels)).not.toMatch(/tenant-|x{200}|\\ud800/);
});

it.each([
  ["", "cache_creation", "gen_ai.client.operation.duration", /inference/],
  [
    "http, gen_ai_latest_experimental",
    "cache_write",
    "gen_ai.client.inference.usage.cache_write.input_tokens",
    /client\.(operation|token)/,
  ],
])("uses one set of names when the opt-in is %j", async (optIn, cacheWrite, metric, otherNames) => {
  vi.stubEnv("OTEL_SEMCONV_STABILITY_OPT_IN", optIn);
  const otel = registerSdk();
  const { a, jib, sdk } = await alone(anthropic);
  a.next({ usage: { inputTokens: 100, cacheWriteTokens: 60 } });
  const headers = { "content-type": "application/json", "anthropic-version": "2023-06-01" };
  await jib.fetch(`${a.url}/v1/messages`, { method: "POST", headers, body: JSON.stringify(sdk.body) });
  const { attributes } = otel.only("chat claude-sonnet-4-6");
  expect(Object.entries(attributes).filter(([name]) => name.includes("cache"))).toEqual([
    [`gen_ai.usage.${cacheWrite}.input_tokens`, 60],
  ]);
  const names = Object.keys(await otel.collect());
  expect(names).toContain(metric);
  expect(names.join()).not.toMatch(otherNames);
});

it("sends an alert outside the trace of its call, and hides the sink's URL from an HTTP instrumentation", async () => {
  const otel = registerSdk();
  const instrumentation = ({ request }) => trace.getTracer("undici").startSpan(request.path).end();
  subscribe("undici:request:create", instrumentation);
  onTestFinished(() => void unsubscribe("undici:request:create", instrumentation));
  const sink = await server((_request, response) => response.end());
  const { a, sdk } = await withBackup(chat, { alerts: { webhook: `${sink.url}/secret-path` } });
  a.always({ error: "bad_key" });
  await inSpan("request", () => sdk.ask());
  await vi.waitFor(() => expect(otel.tree()).toContain("run alert"));
  expect(await otel.everything()).toContain("/chat/completions");
  expect(await otel.everything()).not.toContain("secret-path");
});

describe("no call is harmed", () => {
  const idle = async () => {};
  const never = () => new Promise<void>(() => {});
  const broken = () => {
    throw new Error("broken");
  };
  const processor = { onStart() {}, onEnd() {}, forceFlush: idle, shutdown: idle };

  it.each([
    ["a processor that throws at a span's start", () => ({ ...processor, onStart: broken })],
    ["a processor that throws at its end", () => ({ ...processor, onEnd: broken })],
    ["an exporter that throws", () => new SimpleSpanProcessor({ export: broken, shutdown: idle })],
    [
      "an exporter that hangs",
      () => new BatchSpanProcessor({ export() {}, shutdown: never }, { maxExportBatchSize: 1 }),
    ],
  ])("by %s, nor by listeners that do the same", async (_name, faulty) => {
    vi.spyOn(console, "warn").mockImplementation(() => {});
    const otel = registerSdk(faulty());
    const { a, jib, sdk, records } = await alone(chat);
    jib.on("call", broken);
    jib.on("call", never);
    a.next({ error: "overloaded" }).always({ text: "Fine." });
    expect([await retry(() => sdk.ask()), await sdk.streams.iterator()]).toEqual(["Fine.", "Fine."]);
    expect(records).toHaveLength(2);
    expect((await otel.collect())["stormjib.calls"]).toMatchObject([{ value: 2 }]);
    await jib.close();
  });
});
