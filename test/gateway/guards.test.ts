import { once } from "node:events";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { serve } from "../../src/cli/serve.js";
import { DEFAULT_TEXT } from "../../src/testing/index.js";
import { OFFICIAL } from "../support/clients.js";
import { gateway, predefinedAt } from "../support/doors.js";
import { provider } from "../support/harness.js";
import { begin, CHAT, chatBody, get, post, read } from "./requests.js";

const bearer = (key) => ({ authorization: `Bearer ${key}` });
const KEY = bearer("caller-key");

async function started(settings = {}) {
  const a = await provider({ apiKey: "provider-key" });
  const providers = predefinedAt(a.url, { apiKey: "provider-key" });
  return { a, providers, ...(await gateway(a.url, { providers, gateway: settings })) };
}
const withKey = (limits = {}, rest = {}) => started({ keys: [{ key: "caller-key", ...limits }], ...rest });

test.each(["0.0.0.0", "::", "192.0.2.1", "127.999.0.1", "gateway.example"])(
  "will not listen on %s without keys",
  (host) => {
    expect(() => serve({ options: { store: "memory", gateway: { host } }, quiet: true })).toThrow(
      "gateway.keys must be",
    );
  },
);

describe("keys", () => {
  test.each(OFFICIAL)("come in $name's own header, decide the tenant and never go upstream", async (client) => {
    const { a, url, records, reconfigure, providers } = await withKey({ tenant: "acme" });
    expect(await client.connect(url).ask({ headers: { "x-stormjib-tenant": "other" } })).toBe(DEFAULT_TEXT);
    expect(records[0].tenant).toBe("acme");
    expect(JSON.stringify([a.requests[0].headers, a.requests[0].path])).not.toContain("caller-key");

    reconfigure({ providers, gateway: { keys: [{ key: "caller-key-2" }] } });
    await expect(client.connect(url).ask()).rejects.toMatchObject({ status: 401 });
    expect(a.requests).toHaveLength(1);
  });

  test("stay here even when the provider has no key, and when they come in the query", async () => {
    const a = await provider();
    const { url } = await gateway(a.url, { gateway: { keys: [{ key: "caller-key" }] } });
    const path = "/v1beta/models/gemini-2.5-flash:generateContent?key=caller-key";
    expect((await post(url, path, { contents: [{ parts: [{ text: "Hi" }] }] })).status).toBe(200);
    expect((await post(url, CHAT, chatBody(), KEY)).status).toBe(200);
    expect(JSON.stringify(a.requests.map(({ headers, path }) => [headers, path]))).not.toContain("caller-key");
  });

  test("cannot all be dropped by a reload, which would let everyone in", async () => {
    const { url, reconfigure, providers } = await withKey();
    expect(() => reconfigure({ providers, gateway: { keys: [] } })).toThrow("only by a restart");
    expect((await post(url)).status).toBe(401);
  });

  test("can be held to a list of models", async () => {
    const { a, url } = await withKey({ models: ["gpt-4o", "anthropic/*"] });
    const statusFor = async (model) => (await post(url, CHAT, chatBody({ model }), KEY)).status;
    const models = ["gpt-4o", "anthropic/claude-sonnet-4-6", "gpt-4o-mini", "openai/gpt-4o"];
    expect(await Promise.all(models.map(statusFor))).toEqual([200, 200, 403, 403]);
    const twoModels = JSON.stringify(chatBody()).replace("{", '{"model":"gpt-4o-mini",');
    expect((await post(url, CHAT, twoModels, KEY)).status).toBe(400);
    expect(a.requests).toHaveLength(2);
  });

  test("can be held to a rate, which a reload does not refill", async () => {
    const { url, reconfigure, providers } = await withKey({ requestsPerMinute: 2 });
    const ask = () => post(url, CHAT, chatBody(), KEY);
    expect([(await ask()).status, (await ask()).status]).toEqual([200, 200]);
    reconfigure({ providers, gateway: { keys: [{ key: "caller-key", requestsPerMinute: 2 }] } });
    expect(await ask()).toMatchObject({ status: 429, headers: { "retry-after": expect.stringMatching(/^[23]\d$/) } });
  });

  test("go above priority 0 only as far as they are allowed", async () => {
    const a = await provider();
    const keys = [{ key: "low" }, { key: "high", maxPriority: 1 }];
    const { url, instance } = await gateway(a.url, { limits: { concurrency: 1 }, gateway: { keys } });
    const ask = (user, priority) =>
      post(url, CHAT, chatBody({ user }), { ...bearer(user), "x-stormjib-priority": priority });
    const queued = (count) => vi.waitUntil(() => instance.stats.read().targets["openai/gpt-4o"].queued === count, 1000);
    a.next({ fault: "stall" });
    const blocker = begin(url, CHAT, { headers: bearer("high") });
    blocker.response.catch(() => {});
    blocker.request.end(JSON.stringify(chatBody()));
    await vi.waitUntil(() => a.open === 1);
    const calls = [ask("low", "9"), ask("high", "1")];
    await queued(2);
    blocker.request.destroy();
    await Promise.all(calls);
    expect(a.requests.slice(1).map(({ body }) => body.user)).toEqual(["high", "low"]);
  });
});

test("a web page cannot use it, directly or by a name that it points at loopback", async () => {
  const { a, url } = await started();
  for (const headers of [{ origin: "https://page.example" }, { origin: "null" }, { host: "page.example:8787" }]) {
    expect((await post(url, CHAT, chatBody(), headers)).status).toBe(403);
    expect((await get(url, "/metrics", headers)).status).toBe(403);
  }
  expect(a.requests).toEqual([]);
  expect((await post(url, CHAT, chatBody(), { host: "localhost:8787" })).status).toBe(200);
  expect((await get(url, "/healthz", { host: "balancer.example" })).json).toEqual({ status: "ok" });
});

test("its own page can read, but not call, behind a proxy that rewrites Host", async () => {
  const { url } = await started();
  const from = (site) => ({ origin: "https://proxy.example", "sec-fetch-site": site });
  const statusFrom = async (site) => (await get(url, "/dashboard/state", from(site))).status;
  expect(await Promise.all(["same-origin", "same-site", "cross-site"].map(statusFrom))).toEqual([200, 403, 403]);
  expect((await post(url, CHAT, chatBody(), from("same-origin"))).status).toBe(403);
});

test("a provider cannot be the gateway itself", async () => {
  const { url, reconfigure, providers } = await started();
  for (const baseUrl of [url, url.replace("127.0.0.1", "localhost")]) {
    const looped = { providers: { ...providers, gemini: { baseUrl } } };
    expect(() => reconfigure(looped)).toThrow("providers.gemini.baseUrl is this gateway's own address");
    const options = { ...looped, store: "memory", gateway: { port: Number(new URL(url).port) } };
    expect(() => serve({ options, quiet: true })).toThrow("own address");
  }
  const neighbour = { baseUrl: url.replace("127.0.0.1", "127.0.0.2") };
  expect(() => reconfigure({ providers: { ...providers, gemini: neighbour } })).not.toThrow();
});

test("a request can choose neither the upstream nor another endpoint of it", async () => {
  const [{ a, url }, elsewhere] = await Promise.all([started(), provider()]);
  const others = ["/v1/files", "/v1/messages/batches", "/v1/responses/resp_1/cancel", `${CHAT}/../../files`];
  for (const path of [...others, elsewhere.url + CHAT, `/${elsewhere.url.slice(6)}${CHAT}`]) {
    expect([path, (await post(url, path)).status, (await get(url, path)).status]).toEqual([path, 404, 404]);
  }
  expect(a.requests).toEqual([]);

  const contents = [{ parts: [{ text: "Hi" }] }];
  await post(url, "/v1beta/models/..%2F..%2Ffiles%3Fx=:generateContent", { contents });
  await post(url, "/v1beta/models/../../files/x:generateContent", { contents });
  await post(url, CHAT, chatBody({ model: "gemini/../files?x=#" }));
  await post(url, CHAT, chatBody({ model: `${elsewhere.url}/gpt-4o` }), { "x-forwarded-host": elsewhere.url.slice(7) });
  expect(a.requests.length).toBe(4);
  for (const { path } of a.requests)
    expect(path).toMatch(/^\/v1beta\/models\/[^/?#]+:generateContent$|^\/v1\/chat\/completions$/);
  expect(elsewhere.requests).toEqual([]);
});

test("with keys, the dashboard and /metrics need adminKey, which makes no calls", async () => {
  const { url } = await withKey({}, { adminKey: "admin-key" });
  const basic = { authorization: `Basic ${btoa("anyone:admin-key")}` };
  for (const path of ["/", "/metrics"]) {
    expect([(await get(url, path)).status, (await get(url, path, KEY)).status]).toEqual([401, 401]);
  }
  for (const headers of [bearer("admin-key"), basic]) expect((await get(url, "/metrics", headers)).status).toBe(200);
  expect((await post(url, CHAT, chatBody(), bearer("admin-key"))).status).toBe(401);
  expect((await get((await withKey()).url, "/metrics", KEY)).status).toBe(401);
});

describe.each([
  { path: CHAT, format: { error: { type: "invalid_request_error" } } },
  { path: "/v1/messages", format: { type: "error" } },
  { path: "/v1beta/models/gemini-2.5-flash:generateContent", format: { error: { code: expect.any(Number) } } },
])("a bad body for $path", ({ path, format }) => {
  const refusal = (status, words) => ({ status, json: format, body: expect.stringContaining(words) });

  test("that is malformed, too deep or declared too large is refused, and the gateway carries on", async () => {
    const { a, url } = await started();
    for (const body of ['{"model": "gpt-4o", ', "", Buffer.from([0xff, 0xfe, 0x7b])]) {
      expect(await post(url, path, body)).toMatchObject(refusal(400, "not valid JSON"));
    }
    expect(await post(url, path, "[]")).toMatchObject(refusal(400, "a JSON object"));
    const deep = `{"model":"gpt-4o","x":${"[".repeat(100_000)}${"]".repeat(100_000)}}`;
    expect(await post(url, path, deep)).toMatchObject(refusal(400, "200 levels"));
    const large = begin(url, path, { headers: { "content-length": 51 * 1024 * 1024 } });
    large.request.flushHeaders();
    expect(await read(await large.response)).toMatchObject(refusal(413, "50 MB"));
    expect(a.requests).toEqual([]);
    const bracketsInText = [{ role: "user", content: '\\"[{'.repeat(1000) }];
    expect((await post(url, CHAT, chatBody({ messages: bracketsInText }))).status).toBe(200);
  });

  test("that stalls is refused", async () => {
    const { url } = await started();
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => vi.useRealTimers());
    const { request, response } = begin(url, path);
    request.write('{"model":');
    while (vi.getTimerCount() === 0) await new Promise(setImmediate);
    vi.advanceTimersByTime(10_000);
    expect(await read(await response)).toMatchObject(refusal(408, "10 s"));
  });
});

test("a body that drips in for over 5 minutes is refused", async () => {
  const { url } = await started();
  const { request, response } = begin(url, CHAT, { headers: { expect: "100-continue" } });
  await once(request, "continue");
  vi.spyOn(performance, "now").mockReturnValue(performance.now() + 300_001);
  onTestFinished(() => vi.restoreAllMocks());
  for (const piece of ["{", " "]) request.write(piece);
  expect(await read(await response)).toMatchObject({ status: 408, body: expect.stringContaining("5 minutes") });
});

test("a body that grows past 50 MB is refused while it is being sent", async () => {
  const { url } = await started();
  const { request, response } = begin(url, CHAT);
  const megabyte = Buffer.alloc(1024 * 1024, " ");
  for (let i = 0; i < 51; i++) request.write(megabyte);
  expect((await read(await response)).status).toBe(413);
});
