import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { clearCache } from "../src/cli/clear-cache.js";
import { createStormjib } from "../src/index.js";
import { DEFAULT_TEXT } from "../src/testing/index.js";
import { marks, WAYS } from "./support/cached.js";
import { anthropic, chat, responses } from "./support/clients.js";
import { DOORS, gateway } from "./support/doors.js";
import { alone, closedUrl, provider, stormjib, withBackup } from "./support/harness.js";

const cache = { ttl: "1h" };
const LONG = Array.from({ length: 40 }, (_, index) => `word${index}`).join(" ");

function folder() {
  const path = mkdtempSync(join(tmpdir(), "stormjib-cache-"));
  onTestFinished(() => rmSync(path, { recursive: true, force: true }));
  return path;
}

const post = (fetch, url, body = {}, headers = {}, signal?) =>
  fetch(`${url}/v1/chat/completions`, {
    method: "POST",
    headers: { authorization: "Bearer key", "content-type": "application/json", ...headers },
    body: JSON.stringify({ model: "gpt-4o", messages: [{ role: "user", content: "Hello." }], ...body }),
    signal,
  });

async function markOf(responding) {
  const response = await responding;
  await response.arrayBuffer();
  return response.headers.get("x-stormjib-cache");
}

describe.each(DOORS)("through $name", (door) => {
  test.each(WAYS)("$name: identical calls pay once, at the same time or later", async ({ client, ask }) => {
    const { a, sdk, records } = await door.alone(client, { cache, store: door === DOORS[0] ? folder() : "memory" });
    a.next({ delayMs: 40, durationMs: 20 }).always({ text: "Another." });
    expect([...(await Promise.all([ask(sdk), ask(sdk)])), await ask(sdk)]).toEqual(Array(3).fill(DEFAULT_TEXT));
    expect(a.requests).toHaveLength(1);
    expect(marks(records)).toEqual(["miss", "hit", "hit"]);
    const [miss, ...hits] = records;
    expect(miss.costUsd).toBeGreaterThan(0);
    for (const hit of hits)
      expect(hit).toMatchObject({
        outcome: "ok",
        status: 200,
        costUsd: 0,
        savedUsd: miss.costUsd,
        attempts: [],
        model: miss.model,
      });
    expect(new Set(records.map(({ id }) => id)).size).toBe(3);
  });
});

test.each(WAYS)("$name: an expired answer is given only when no target can answer", async ({ client, ask }) => {
  const retry = { switchAfter: 30, baseDelay: 200, maxDelay: 200, maxAttempts: 99 };
  const { a, sdk, records } = await alone(client, { cache: { ttl: 0, staleIfError: "1h" }, retry });
  a.next({ text: "Old." }, { text: "New.", delayMs: 60 }).always({ error: "overloaded" });
  expect([await ask(sdk), await ask(sdk), await ask(sdk)]).toEqual(["Old.", "New.", "New."]);
  expect(marks(records)).toEqual(["miss", "miss", "stale"]);
  expect(records[2]).toMatchObject({ outcome: "ok", status: 200, reason: undefined });
  expect(records[2].attempts[0].reason).toBe("overloaded");
});

test("a stale answer covers a hang and a last failure, but not a bad key or a failed check", async () => {
  const a = await provider();
  const { jib } = stormjib({ cache: { ttl: 0, staleIfError: "1h" }, retry: { switchAfter: 50, maxAttempts: 1 } });
  a.next({}, { fault: "stall" }, { error: "server_error" }, { error: "server_error" }, { error: "bad_key" });
  for (const mark of ["miss", "stale", "stale"]) expect(await markOf(post(jib.fetch, a.url))).toBe(mark);
  expect((await post(jib.with({ accept: () => false }).fetch, a.url)).status).toBe(500);
  expect((await post(jib.fetch, a.url)).status).toBe(401);
});

test("whatever may change an answer, or who may see it, is in the key", async () => {
  const [a, b] = [await provider(), await provider()];
  const { jib } = stormjib({ cache });
  await markOf(post(jib.fetch, a.url));
  const others = [
    post(jib.fetch, b.url),
    post(jib.fetch, a.url, { temperature: 0 }),
    post(jib.fetch, a.url, { stream: true }),
    post(jib.with({ tenant: "acme" }).fetch, a.url),
    ...["x-stormjib-tenant", "authorization", "openai-project", "openai-beta", "x-proxy-key"].map((name) =>
      post(jib.fetch, a.url, {}, { [name]: "other" }),
    ),
  ];
  expect(await Promise.all(others.map(markOf))).toEqual(others.map(() => "miss"));
  const incidental = {
    traceparent: "00-1",
    "x-request-id": "7",
    "x-stainless-retry-count": "0",
    "x-stormjib-tags": "a=b",
  };
  expect(await markOf(post(jib.fetch, a.url, {}, incidental))).toBe("hit");
});

test("two keys of a gateway share nothing, even within a tenant", async () => {
  const a = await provider();
  const keys = [{ key: "first-key-0123456789" }, { key: "second-key-0123456789" }];
  const providers = { openai: { baseUrl: `${a.url}/v1`, apiKey: "ours" } };
  const { url } = await gateway(a.url, { cache, providers, gateway: { keys } });
  const seen = [];
  for (const { key } of [...keys, keys[0]])
    seen.push(await markOf(post(fetch, url, {}, { authorization: `Bearer ${key}` })));
  expect(seen).toEqual(["miss", "miss", "hit"]);
});

test("a request may leave the cache alone or refresh it, and a drill always leaves it", async () => {
  const { a, sdk, records } = await withBackup(chat, { cache });
  a.next(...["one", "two", "three", "four"].map((text) => ({ text })));
  const texts = [];
  for (const headers of [
    {},
    { "x-stormjib-cache": "off" },
    { "x-stormjib-target": "a/gpt-4o" },
    {},
    { "x-stormjib-cache": "refresh" },
    {},
  ])
    texts.push(await sdk.ask({ headers }));
  expect(texts).toEqual(["one", "two", "three", "one", "four", "four"]);
  expect(marks(records)).toEqual(["miss", undefined, undefined, "hit", "miss", "hit"]);
  await expect(sdk.ask({ headers: { "x-stormjib-cache": "no" } })).rejects.toThrow('"off" or "refresh"');
});

describe("what is not kept", () => {
  test("a backup's answer", async () => {
    const { a, b, sdk } = await withBackup(chat, { cache });
    a.next({ error: "overloaded" }, { error: "overloaded" }).always({ text: "First." });
    b.always({ text: "Backup." });
    expect([await sdk.ask(), await sdk.ask()]).toEqual(["Backup.", "First."]);
  });

  test("an error, a cut stream or an empty answer", async () => {
    const { a, sdk } = await alone(anthropic, { cache, retry: { maxAttempts: 1 } });
    a.next({ error: "bad_request" }, { text: LONG, fault: "end" }, { text: "" });
    await expect(sdk.streams.iterator()).rejects.toThrow();
    await expect(sdk.streams.iterator()).rejects.toThrow();
    expect([await sdk.streams.iterator(), await sdk.streams.iterator()]).toEqual(["", DEFAULT_TEXT]);
  });

  test("an answer that used stored state or server tools", async () => {
    const { a, sdk, records } = await alone(responses, { cache });
    const { id } = await sdk.client.responses.create(sdk.body);
    for (const extra of [{ previous_response_id: id }, { tools: [{ type: "web_search" }] }])
      for (const _ of [1, 2]) await sdk.client.responses.create({ ...sdk.body, ...extra });
    expect(a.requests).toHaveLength(5);
    expect(marks(records).slice(1)).toEqual(Array(4).fill(undefined));
  });
});

test("a hit has the same bytes, no stale headers, and passes a spent budget", async () => {
  const a = await provider();
  const prices = { "gpt-4o": { input: 1, output: 1 } };
  const { jib } = stormjib({ cache, prices, store: "memory", budgets: [{ usd: 1, per: "total" }] });
  a.always({ headers: { "set-cookie": "session=1" } });
  const first = await (await post(jib.fetch, a.url, { stream: true })).text();
  await jib.charge("gpt-4o", { inputTokens: 2_000_000 });
  const spent = await jib.spend();
  const hit = await post(jib.fetch, a.url, { stream: true });
  expect(await hit.text()).toBe(first);
  expect(Object.fromEntries(hit.headers)).toMatchObject({
    "x-stormjib-cost-usd": "0",
    "x-stormjib-attempts": "0",
    age: "0",
  });
  expect(hit.headers.has("set-cookie")).toBe(false);
  expect((await jib.spend()).budgets).toEqual(spent.budgets);
  expect((await post(jib.fetch, a.url)).status).toBe(402);
});

test("embeddings are cached, until they expire", async () => {
  const { a, sdk } = await alone(chat, { cache: { ttl: 300 } });
  const embed = () => sdk.client.embeddings.create({ model: "text-embedding-3-small", input: "sail" });
  expect(await embed()).toEqual(await embed());
  expect(a.requests).toHaveLength(1);
  await sleep(310);
  await embed();
  expect(a.requests).toHaveLength(2);
});

describe("calls that share an attempt", () => {
  test.each([false, true])("outlive the abort and the deadline of the first (stream: %s)", async (stream) => {
    for (const leaves of ["abort", "deadline"]) {
      const a = await provider();
      const { jib, records } = stormjib({ cache });
      a.always({ text: LONG, delayMs: 150 });
      const [headers, signal] = leaves === "abort" ? [{}, AbortSignal.timeout(80)] : [{ "x-stormjib-timeout": "80ms" }];
      const first = post(jib.fetch, a.url, { stream }, headers, signal).then(
        ({ status }) => status,
        ({ name }) => name,
      );
      expect(await (await post(jib.fetch, a.url, { stream })).text()).toContain("word39");
      expect(await first).toBe(leaves === "abort" ? "TimeoutError" : 504);
      expect(a.requests).toHaveLength(1);
      expect(records.map(({ outcome, costUsd }) => [outcome, costUsd > 0])).toEqual([
        [leaves === "abort" ? "aborted" : "failed", true],
        ["ok", false],
      ]);
    }
  });

  test("end it when the last one leaves, and each keeps its own deadline", async () => {
    const a = await provider();
    const { jib, records } = stormjib({ cache });
    a.always({ fault: "stall" });
    const calls = ["100ms", "30ms", "150ms"].map((timeout) =>
      post(jib.fetch, a.url, {}, { "x-stormjib-timeout": timeout }),
    );
    expect((await Promise.all(calls)).map(({ status }) => status)).toEqual([504, 504, 504]);
    await vi.waitFor(() => expect([records.length, a.requests.length, a.open]).toEqual([3, 1, 0]));
  });

  test("get a stream as it comes, however slowly another reads", async () => {
    const a = await provider();
    const { jib } = stormjib({ cache });
    a.always({ text: LONG.repeat(60), durationMs: 200 });
    const unread = await post(jib.fetch, a.url, { stream: true });
    const late = await post(jib.fetch, a.url, { stream: true });
    expect(a.open).toBe(1);
    const text = await late.text();
    expect(text).toMatch(/\[DONE\]\s*$/);
    expect(await unread.text()).toBe(text);
  });

  test("share a failure, and a broken stream breaks for all", async () => {
    const { a, sdk, records } = await alone(anthropic, { cache });
    a.next({ error: "bad_request", delayMs: 40 }, { text: LONG, delayMs: 40, fault: "reset", at: "midway" });
    for (const ask of [sdk.ask, sdk.streams.iterator])
      expect((await Promise.allSettled([ask(), ask()])).map(({ status }) => status)).toEqual(["rejected", "rejected"]);
    expect(a.requests).toHaveLength(2);
    expect(records.map(({ outcome, cache }) => `${outcome} ${cache}`)).toEqual(Array(4).fill("failed miss"));
  });

  test("never give a backup's answer to a call that allows none", async () => {
    const { a, b, sdk } = await withBackup(chat, { cache, retry: { maxAttempts: 3 } });
    a.always({ error: "overloaded" });
    b.always({ delayMs: 40 });
    const results = await Promise.allSettled([sdk.ask(), sdk.ask({ headers: { "x-stormjib-fallback": "off" } })]);
    expect(results.map(({ status }) => status)).toEqual(["fulfilled", "rejected"]);
  });
});

test.each(WAYS.slice(0, 2))(
  "$name: a stored or shared answer must pass the call's own checks",
  async ({ client, ask }) => {
    const { a, jib, sdk } = await alone(client, { cache });
    const wanting = (wanted) => client.connect(a.url, jib.with({ accept: async ({ text }) => text === wanted }).fetch);
    a.next({ text: "Poor.", delayMs: 40 }, { text: "Fair." }, { text: "Good." });
    const all = await Promise.all([ask(sdk), ask(wanting("Poor.")), ask(wanting("Fair."))]);
    expect([...all, await ask(wanting("Good.")), await ask(sdk)]).toEqual([
      "Poor.",
      "Poor.",
      "Fair.",
      "Good.",
      "Good.",
    ]);
    expect(a.requests).toHaveLength(3);
  },
);

test("a folder keeps answers for the next run, until it is emptied", async () => {
  const [a, store] = [await provider(), folder()];
  const run = async (before?) => {
    const { jib } = stormjib({ cache, store });
    await before?.(jib);
    const seen = await Promise.all([1, 2, 3].map((seed) => markOf(post(jib.fetch, a.url, { seed }))));
    await jib.close();
    return [...new Set(seen)].join();
  };
  const config = join(store, "stormjib.yaml");
  const byCommand = async () => {
    writeFileSync(config, JSON.stringify({ store }));
    await clearCache(config, { write() {} });
  };
  expect([await run(), await run(), await run((jib) => jib.clearCache()), await run(byCommand)]).toEqual([
    "miss",
    "hit",
    "miss",
    "miss",
  ]);
});

test.each(["memory", "folder"])("the %s cache keeps to its bytes", async (kind) => {
  const a = await provider();
  const { jib } = stormjib({ cache: { maxBytes: 6000 }, store: kind === "folder" ? folder() : kind });
  for (let seed = 0; seed < 12; seed++) await markOf(post(jib.fetch, a.url, { seed }));
  expect([
    await markOf(post(jib.fetch, a.url, { seed: 11 })),
    await markOf(post(jib.fetch, a.url, { seed: 0 })),
  ]).toEqual(["hit", "miss"]);
});

test("while the store is down, calls go on as misses", async () => {
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const jib = createStormjib({ cache, store: (await closedUrl()).replace("http", "redis") });
  const records = [];
  jib.on("call", (record) => records.push(record));
  const sdk = chat.connect((await provider()).url, jib.fetch);
  expect([await sdk.ask(), await sdk.ask()]).toEqual([DEFAULT_TEXT, DEFAULT_TEXT]);
  expect(marks(records)).toEqual(["miss", "miss"]);
  expect(warn.mock.calls.filter(([line]) => line.includes("without the cache"))).toHaveLength(1);
  await expect(jib.clearCache()).rejects.toThrow("cannot be used");
  await expect(jib.close()).rejects.toThrow("cannot be used");
});

test("a gateway's metrics count hits and what they saved, and no tokens or cost for them", async () => {
  const a = await provider();
  const { url, records } = await gateway(a.url, { cache });
  for (const _ of [1, 2]) await markOf(post(fetch, url));
  const metrics = await (await fetch(`${url}/metrics`)).text();
  const sample = (name) => Number(new RegExp(`^${name}.*} (.+)$`, "m").exec(metrics)?.[1]);
  expect(
    ["stormjib_cache_calls_total.*hit", "stormjib_cache_saved_usd_total", "stormjib_cost_usd_total"].map(sample),
  ).toEqual([1, records[0].costUsd, records[0].costUsd]);
});

test.each([
  ["a search model", { model: "gpt-4o-search-preview" }],
  ["Sonar", { model: "perplexity/sonar-pro" }],
  ["an online model", { model: "gpt-4o:online" }],
  ["a plugin", { plugins: [{ id: "web" }] }],
  ["a route to a search model", { model: "news" }],
  ["a route that adds a search", { model: "grounded" }],
])("the web is searched anew by %s", async (_, body) => {
  const a = await provider();
  const { jib } = stormjib({
    cache,
    providers: { a: { api: "openai", baseUrl: `${a.url}/v1`, apiKey: "key" } },
    routes: {
      news: ["a/gpt-5-search-api"],
      grounded: [{ target: "a/gpt-4o", params: { web_search_options: {} } }],
    },
  });
  for (const _ of [1, 2]) await markOf(post(jib.fetch, a.url, body));
  expect(a.requests).toHaveLength(2);
});

test("no client's tenant, session or key in the query gets another's answer", async () => {
  const { a, jib } = await alone(chat, { cache });
  const keyed = (key) => (url, init) => jib.fetch(`${url}?key=${key}`, init);
  const callers = ["one", "two"].flatMap((name) => [
    () => post(jib.with({ tenant: name }).fetch, a.url),
    () => post(jib.fetch, a.url, {}, { "x-session-id": name }),
    () => post(jib.fetch, a.url, {}, { "openai-project": name }),
    () => post(keyed(name), a.url),
  ]);
  const round = () => Promise.all(callers.map((call) => markOf(call())));
  expect([await round(), await round()]).toEqual([Array(8).fill("miss"), Array(8).fill("hit")]);
});
