import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { DEFAULT_TEXT } from "../../src/testing/index.js";
import { anthropic, chat, google, OFFICIAL, waysToAsk } from "../support/clients.js";
import { gateway, predefinedAt } from "../support/doors.js";
import { provider, server } from "../support/harness.js";
import { VirtualClock } from "../support/virtual-clock.js";
import { begin, CHAT, chatBody, get, post, read } from "./requests.js";

async function started(options = {}) {
  const a = await provider();
  return { a, ...(await gateway(a.url, options)) };
}

const keyOf = ({ headers }) => headers["x-api-key"] ?? headers["x-goog-api-key"] ?? headers.authorization;

describe.each(OFFICIAL)("$name", (client) => {
  test("reaches any provider as provider/model", async () => {
    const { a, url } = await started({ routes: { other: ["openai/gpt-4o"] } });
    for (const { api, model } of [anthropic, chat, google]) {
      const sdk = { ...client, model: `${api}/${model}` }.connect(url);
      for (const ask of waysToAsk(sdk)) expect(await ask()).toBe(DEFAULT_TEXT);
      expect(a.requests.at(-1).model).toBe(model);
      // The caller's key is for its own API's vendor alone.
      expect(keyOf(a.requests.at(-1))?.includes("caller-key") ?? false).toBe(api === client.api);
    }
  });

  test("is served with the key in the environment ahead of its own", async () => {
    for (const name of ["ANTHROPIC", "OPENAI", "GEMINI"]) vi.stubEnv(`${name}_API_KEY`, "from-environment");
    const { a, url } = await started();
    await client.connect(url).ask();
    expect(keyOf(a.requests[0])).toContain("from-environment");
    expect(JSON.stringify(a.requests[0].headers)).not.toContain("caller-key");
  });

  test("gets a 404 for a mistyped model once there are routes, unless passThrough is on", async () => {
    const routes = { fast: ["openai/gpt-4o"] };
    const { a, url, reconfigure } = await started({ routes });
    await expect(client.connect(url).ask()).rejects.toMatchObject({ status: 404 });
    expect(a.requests).toEqual([]);
    reconfigure({ routes, passThrough: true });
    expect(await client.connect(url).ask()).toBe(DEFAULT_TEXT);
  });
});

test("counts tokens, with beta headers passed on", async () => {
  const { a, url } = await started({ routes: { smart: ["anthropic/claude-sonnet-4-6"] } });
  const { client, body } = anthropic.connect(url);
  const counted = await client.beta.messages.countTokens({ model: "smart", messages: body.messages, betas: ["x-1"] });
  expect(counted.input_tokens).toBeGreaterThan(0);
  expect(a.requests).toMatchObject([
    { model: "claude-sonnet-4-6", headers: { "anthropic-beta": expect.stringContaining("x-1") } },
  ]);
});

test("embeds for OpenAI's and Google's clients, and serves Gemini under both versions", async () => {
  const { a, url } = await started();
  const embedded = await chat.connect(url).client.embeddings.create({ model: "text-embedding-3-small", input: "Hi" });
  expect(embedded.data[0].embedding.length).toBeGreaterThan(0);
  for (const apiVersion of ["v1", "v1beta"]) {
    const sdk = google.connect(url, undefined, { apiVersion });
    expect(await sdk.ask()).toBe(DEFAULT_TEXT);
    expect(a.requests.at(-1).path).toBe(`/${apiVersion}/models/gemini-2.5-flash:generateContent`);
    const { embeddings } = await sdk.client.models.embedContent({ model: "gemini-embedding-001", contents: "Hi" });
    expect(embeddings).toHaveLength(1);
  }
});

test("lists the routes to each SDK", async () => {
  const { url } = await started({ routes: { smart: ["anthropic/claude-sonnet-4-6"], fast: ["openai/gpt-4o"] } });
  for (const client of [anthropic, chat, google]) {
    const names = [];
    for await (const model of await client.connect(url).client.models.list()) names.push(model.id ?? model.displayName);
    expect(names, client.name).toEqual(["smart", "fast"]);
  }
});

test("forwards the very bytes of a body, and neither cookies nor a proxy's headers", async () => {
  const { a, url } = await started();
  const body = '{ "model": "gpt-4o", "seed": 9007199254740993,\n"messages": [{"role":"user","content":"é"}] }';
  await post(url, CHAT, body, { cookie: "session=1", "x-forwarded-for": "10.0.0.1" });
  expect(Buffer.from(a.requests[0].raw).toString()).toBe(body);
  expect(a.requests[0].headers).not.toHaveProperty("cookie");
  expect(a.requests[0].headers).not.toHaveProperty("x-forwarded-for");
});

test("passes on a provider's request id, but not the names of our account", async () => {
  const { a, url } = await started();
  a.next({ headers: { "x-request-id": "req_1", "openai-organization": "ours", "anthropic-organization-id": "ours" } });
  const { headers } = await post(url);
  expect(headers["x-request-id"]).toBe("req_1");
  expect(Object.values(headers)).not.toContain("ours");
});

test("a stream that is held gets headers and keep-alives, and then its answer", async () => {
  const [a, clock] = [await provider(), new VirtualClock()];
  const { url } = await gateway(a.url, {}, clock);
  a.next({ error: "rate_limit", retryAfterMs: 40_000 });
  const { request, response } = begin(url, CHAT);
  request.end(JSON.stringify(chatBody({ stream: true })));
  await vi.waitUntil(() => a.requests[0]?.state === "faulted");
  await sleep(50);
  clock.advance(31_000);
  const opened = await response;
  clock.advance(12_000);
  expect((await read(opened)).body).toMatch(/^(: keep-alive\n\n){2}data: .*data: \[DONE\]\n\n$/s);
});

test("a client that leaves cancels the provider's request", async () => {
  const { a, url, records } = await started();
  for (const stream of [false, true]) {
    a.next({ fault: "stall", at: "midway" });
    const { request, response } = begin(url, CHAT);
    response.catch(() => {});
    request.end(JSON.stringify(chatBody({ stream })));
    await vi.waitUntil(() => a.open === 1);
    request.destroy();
    await vi.waitUntil(() => a.open === 0);
  }
  expect(records.map(({ outcome }) => outcome)).toEqual(["aborted", "aborted"]);
});

test("a slow reader slows the provider", async () => {
  const event = `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content: "x".repeat(65_536) } }] })}\n\n`;
  let sent = 0;
  const endless = await server(async (_request, response) => {
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (; !response.destroyed; sent += event.length) if (!response.write(event)) await once(response, "drain");
  });
  const { url } = await gateway(endless.url);
  const { request, response } = begin(url, CHAT);
  request.end(JSON.stringify(chatBody({ stream: true })));
  const body = await response;
  let atRest = 0;
  for (; atRest !== sent; await sleep(200)) atRest = sent;
  expect(atRest).toBeLessThan(48 * 1024 * 1024);
  body.resume();
  await vi.waitUntil(() => sent > atRest);
  request.destroy();
});

test("a reload keeps health and spend, and changes nothing if it is refused", async () => {
  const budgets = [{ usd: 100, per: "day" }];
  const [a, b] = await Promise.all([provider(), provider()]);
  const options = {
    providers: { b: { api: "openai", baseUrl: `${b.url}/v1` } },
    routes: { "gpt-4o": ["openai/gpt-4o", "b/gpt-4o"] },
    breaker: { failures: 1, cooldown: "1m" },
    budgets,
  };
  const { url, reconfigure, instance } = await gateway(a.url, options);
  a.always({ error: "overloaded" });
  await post(url);
  const used = async () => /^stormjib_budget_used_ratio.* (\S+)/m.exec((await get(url, "/metrics")).body)[1];
  const before = Number(await used());
  expect(before).toBeGreaterThan(0);

  reconfigure({ ...options, budgets: [{ usd: 50, per: "day" }] });
  expect(Number(await used())).toBeCloseTo(2 * before, 12);
  expect(instance.stats.read().targets["openai/gpt-4o"].health).toBe("open");

  const keys = [{ key: "new-key" }];
  expect(() => reconfigure({ ...options, gateway: { keys }, routes: { x: ["nobody/x"] } })).toThrow("routes.x[0]");
  expect(() => reconfigure({ ...options, gateway: { keys, host: "::1" } })).toThrow("only by a restart");
  expect((await post(url)).status).toBe(200);
  expect(a.requests).toHaveLength(1);
});

test("a configured key is used ahead of the caller's, and struck from the provider's error", async () => {
  const a = await provider();
  const { url } = await gateway(a.url, { providers: predefinedAt(a.url, { apiKey: "sk-our-secret" }) });
  a.always({ raw: { status: 401, body: { error: { message: "Incorrect API key provided: sk-our-secret" } } } });
  const { status, body } = await post(url, CHAT, chatBody(), { authorization: "Bearer theirs" });
  expect([status, body]).toEqual([401, expect.stringContaining("provided: [key]")]);
  expect(keyOf(a.requests[0])).toBe("Bearer sk-our-secret");
});
