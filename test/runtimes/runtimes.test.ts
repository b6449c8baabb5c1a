import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { DEFAULT_TEXT, startProvider } from "../../src/testing/index.js";
import { RedisServer } from "../services/redis-server.js";
import { CLAUDE_FRAMES, OUR_KEYS, startBedrock } from "../support/bedrock.js";
import { launch, RUNTIMES } from "./runtimes.js";

const ANSWERED = { status: 200, text: DEFAULT_TEXT };
const CLAUDE = "claude-sonnet-4-6";
/** Each call costs $0.001, and reserves as much. */
const METERED = { prices: { [CLAUDE]: { input: 0, output: 10 } }, budgets: [{ usd: 0.0105, per: "month" }] };

const redis = new RedisServer();
beforeAll(() => redis.start());
afterAll(() => redis.remove());

const times = (count: number, send) => Promise.all(Array.from({ length: count }, (_, index) => send(index)));
const textIn = (events: string) =>
  [...events.matchAll(/^data: (.*)$/gm)].map(([, data]) => JSON.parse(data).delta?.text ?? "").join("");

describe.each(RUNTIMES)("$name", (runtime) => {
  let claude;
  let backup;
  let bedrock;
  let send;

  beforeAll(async () => {
    [claude, backup, bedrock] = await Promise.all([startProvider(), startProvider(), startBedrock([])]);
    const providers = {
      anthropic: { baseUrl: claude.url },
      openai: { baseUrl: `${backup.url}/v1`, apiKey: "made-up" },
      aws: { api: "bedrock", region: "us-east-1", baseUrl: bedrock.url, credentials: OUR_KEYS },
    };
    const routes = {
      "to-openai": [`anthropic/${CLAUDE}`, "openai/gpt-4o"],
      "to-bedrock": [`anthropic/${CLAUDE}`, `aws/us.anthropic.${CLAUDE}`],
    };
    const retry = { baseDelay: 20, maxDelay: 200 };
    const stores = { folder: undefined, memory: "memory", redis: redis.place().url };
    const instances = {
      ...(runtime.stores.includes("redis") && { lasting: { retry, ...METERED, store: redis.place().url } }),
      plain: { retry, providers, routes },
      cached: { retry, cache: {}, reject: ["schema", "loop"] },
      narrow: { retry, limits: { concurrency: 2 } },
      ...Object.fromEntries(runtime.stores.map((name) => [name, { retry, ...METERED, store: stores[name] }])),
    };
    const application = await launch(runtime, { url: claude.url, instances });
    send = application.send;
    return () => Promise.all([application.stop(), claude.close(), backup.close(), bedrock.close()]);
  });

  beforeEach(() => {
    claude.always({}).requests.length = 0;
  });

  test("a healthy call, and a stream", async () => {
    const asked = { instance: "plain", model: "healthy" };
    expect(await send("call", asked)).toEqual(ANSWERED);
    claude.next({ error: "overloaded", at: "opening" }, { durationMs: 100 });
    expect(textIn((await send("stream", asked)).text)).toBe(DEFAULT_TEXT);
  });

  test.each(["plain", "narrow"])("concurrent calls wait out an outage (%s)", async (instance) => {
    const asked = { instance, model: "outage" };
    claude.always({ error: "overloaded" });
    const calls = times(10, (index) => send(index % 2 ? "stream" : "call", asked));
    await vi.waitUntil(() => claude.requests.length >= 6, 10_000);
    claude.always({ delayMs: 20 });
    expect((await calls).map(({ text }) => textIn(text) || text)).toEqual(Array(10).fill(DEFAULT_TEXT));
    expect(await send("call", asked)).toEqual(ANSWERED);
  });

  test("a waiting call meets its deadline while others hold every slot", async () => {
    const asked = { instance: "narrow", model: "deadline" };
    claude.always({ delayMs: 1500 });
    const holders = times(2, () => send("call", asked));
    await vi.waitUntil(() => claude.open === 2, 10_000);
    expect(await send("call", { ...asked, headers: { "x-stormjib-timeout": "400ms" } })).toMatchObject({ status: 504 });
    expect(await holders).toEqual([ANSWERED, ANSWERED]);
  });

  test("a route falls back to OpenAI, and to Bedrock with a signature", async () => {
    claude.always({ error: "overloaded" });
    expect(await send("call", { instance: "plain", model: "to-openai" })).toEqual(ANSWERED);
    expect(textIn((await send("stream", { instance: "plain", model: "to-openai" })).text)).toBe(DEFAULT_TEXT);
    const { text } = await send("stream", { instance: "plain", model: "to-bedrock" });
    expect(text.match(/^event: /gm)).toHaveLength(CLAUDE_FRAMES.length);
  });

  test("a request with side effects is sent once, though its connection is reset", async () => {
    const asked = { instance: "plain", model: "effects" };
    // Runtimes send again on a connection that they have used before.
    await send("call", asked);
    claude.next({ fault: "reset" });
    const tools = [{ type: "code_execution_20250825", name: "code_execution" }];
    expect(await send("call", { ...asked, tools })).toMatchObject({ status: 502 });
    expect(claude.requests).toHaveLength(2);
    expect(claude.requests[1].headers).toHaveProperty("content-length");
  });

  test("policy() and fallback() queue, time out and go on", async () => {
    claude.next({}, { fault: "stall" });
    expect(await times(4, () => send("policy", {}))).toEqual(Array(4).fill(ANSWERED));
    claude.next({ fault: "stall" }, { fault: "stall" });
    expect(await times(2, () => send("fallback", {}))).toEqual([ANSWERED, ANSWERED]);
  });

  test.each(runtime.stores)("a budget in %s holds concurrent calls to its limit", async (instance) => {
    claude.always({ usage: { outputTokens: 100 }, delayMs: 20 });
    const answers = await times(16, (index) => send(index % 2 ? "call" : "callAndFlush", { instance, model: CLAUDE }));
    expect(answers.filter(({ status }) => status !== 402)).toEqual(Array(10).fill(ANSWERED));
    const { budgets } = JSON.parse((await send("spend", { instance })).text);
    expect(budgets).toMatchObject([{ spentUsd: 0.01, reservedUsd: 0 }]);
  });

  test.each(["call", "stream"])("identical calls share one attempt, and its answer is kept (%s)", async (action) => {
    const ask = () => send(action, { instance: "cached", model: "shared" });
    claude.always({ delayMs: 700 });
    const answers = [...(await times(4, ask)), await ask()];
    expect(answers.map(({ text }) => textIn(text) || text)).toEqual(Array(5).fill(DEFAULT_TEXT));
    expect(claude.requests).toHaveLength(1);
  });

  if (!runtime.cancels) return;

  test("a call goes on when the request whose attempt it shares is cancelled", async () => {
    const asked = { instance: "cached", model: "left" };
    claude.always({ delayMs: 700 });
    const leaving = send("leave", asked);
    await vi.waitUntil(() => claude.open === 1, { timeout: 10_000, interval: 2 });
    expect(await send("call", asked)).toEqual(ANSWERED);
    await leaving;
  });

  test("requests that are cancelled, running or waiting, hold no slot", async () => {
    const asked = { instance: "narrow", model: "cancelled" };
    claude.always({ fault: "stall" });
    await times(5, () => send("leave", asked));
    await sleep(100);
    claude.always({});
    expect(await times(3, () => send("call", asked))).toEqual(Array(3).fill(ANSWERED));
  });

  if (!runtime.stores.includes("redis")) return;

  test("a budget outlasts a cancelled request, and an outage of Redis", async () => {
    const asked = { instance: "lasting", model: CLAUDE };
    const reserved = async () => JSON.parse((await send("spend", asked)).text).budgets[0].reservedUsd;
    claude.next({ fault: "stall" });
    await send("leave", asked);
    claude.next({ delayMs: 3000 });
    expect(await send("callAndFlush", asked)).toEqual(ANSWERED);
    expect(await reserved()).toBe(0);

    await redis.stop();
    const refused = await send("call", asked);
    await redis.start();
    expect(refused).toMatchObject({ status: 503 });
    await vi.waitFor(async () => expect(await send("callAndFlush", asked)).toEqual(ANSWERED), 10_000);
    expect(await reserved()).toBe(0);
  });
});
