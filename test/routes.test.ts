import { json } from "node:stream/consumers";
import { describe, expect, test, vi } from "vitest";
import { DEFAULT_TEXT } from "../src/testing/index.js";
import { anthropic, chat, google, OFFICIAL, responses } from "./support/clients.js";
import { alone, baseUrl, closedUrl, provider, server, stormjib, verdicts, withBackup } from "./support/harness.js";

const overloaded = { error: "overloaded" };

/** Providers A and B with no keys in the options, unless `b` gives B one. */
async function keyless(client, route, b = { apiKey: "key-b" }) {
  const servers = { a: await provider(), b: await provider() };
  const at = ({ url }) => ({ api: client.api, baseUrl: baseUrl(client.api, url) });
  const { jib, records } = stormjib({
    providers: { a: at(servers.a), b: { ...at(servers.b), ...b } },
    routes: { [client.model]: route ?? [`a/${client.model}`, `b/${client.model}`] },
  });
  return { ...servers, jib, records, sdk: client.connect(servers.a.url, jib.fetch) };
}

describe.each(OFFICIAL)("keys, $name", (client) => {
  test("the caller's key and private headers go only where they were addressed", async () => {
    const { a, b, sdk } = await keyless(client, undefined, {});
    a.always(overloaded);
    await sdk.ask({ headers: { "x-proxy-secret": "caller-key", "x-stormjib-tenant": "acme" } });
    expect(JSON.stringify(a.requests[0].headers)).toContain("caller-key");
    expect(JSON.stringify([b.requests[0].headers, b.requests[0].path])).not.toContain("caller-key");
    expect(JSON.stringify([a.requests[0].headers, b.requests[0].headers])).not.toContain("stormjib");
  });

  test.each(["bad_key", "no_credit"])("a customer's %s is returned, with no switch and no benching", async (error) => {
    const { a, b, jib, sdk } = await keyless(client);
    const onHealth = vi.fn();
    jib.on("health", onHealth);
    a.next({ error });
    await expect(sdk.ask()).rejects.toThrow();
    expect(await sdk.ask()).toBe(DEFAULT_TEXT);
    expect(b.requests).toEqual([]);
    expect(onHealth).not.toHaveBeenCalled();
  });

  test("the caller's key is ours when the options hold it too, and then its failure switches", async () => {
    const { a, sdk, records } = await keyless(client, undefined, { apiKey: "caller-key" });
    a.next({ error: "bad_key" });
    await sdk.ask();
    expect(verdicts(records[0])).toEqual(["unusable", "ok"]);
  });
});

test("one customer's pause holds up nobody else", async () => {
  const { a, jib, sdk } = await alone(chat, { retry: { maxWait: "5s" } });
  a.next({ error: "rate_limit", retryAfterMs: 30_000 });
  await expect(sdk.ask()).rejects.toMatchObject({ status: 429 });
  await expect(sdk.ask()).rejects.toMatchObject({ status: 429, code: "paused" });
  expect(await chat.connect(a.url, jib.fetch, { apiKey: "other" }).ask()).toBe(DEFAULT_TEXT);
  expect(a.requests).toHaveLength(2);
});

test("a key in the query is not passed to a backup", async () => {
  const { a, b, jib } = await keyless(google);
  a.always(overloaded);
  const body = JSON.stringify({ contents: [{ role: "user", parts: [{ text: "Hi" }] }] });
  const url = `${a.url}/v1beta/models/${google.model}:streamGenerateContent?alt=sse&key=secret`;
  await (await jib.fetch(url, { method: "POST", body })).text();
  expect(b.requests[0].path).toBe(`/v1beta/models/${google.model}:streamGenerateContent?alt=sse`);
  expect(b.requests[0].headers["x-goog-api-key"]).toBe("key-b");
});

test("a predefined provider reads its key variable, and no other host is given that key", async () => {
  vi.stubEnv("OPENAI_API_KEY", "from-env");
  const [a, b, c] = await Promise.all([provider(), provider(), provider()]);
  const { jib } = stormjib({
    providers: {
      a: { api: "openai", baseUrl: `${a.url}/v1` },
      b: { api: "openai", baseUrl: `${b.url}/v1` },
      openai: { baseUrl: `${c.url}/v1/` },
    },
    routes: { "gpt-4o": ["a/gpt-4o", "b/gpt-4o", "openai/gpt-4o"] },
  });
  for (const down of [a, b]) down.always(overloaded);
  await chat.connect(a.url, jib.fetch).ask();
  expect([a, b, c].map(({ requests }) => requests[0].headers.authorization)).toEqual([
    "Bearer caller-key",
    undefined,
    "Bearer from-env",
  ]);
});

test("a route is passed over, and says so once, for a call addressed to none of its targets", async () => {
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  const { a, b, jib, records } = await withBackup(chat, { retry: { maxAttempts: 2 } });
  const privateServer = (await provider()).always(overloaded);
  const sdk = chat.connect(privateServer.url, jib.fetch);
  for (let i = 0; i < 2; i++) await expect(sdk.ask()).rejects.toThrow();
  expect([...a.requests, ...b.requests]).toEqual([]);
  expect(records[0].target).toBe(`${new URL(privateServer.url).host}/gpt-4o`);
  expect(warn).toHaveBeenCalledTimes(1);
});

test("a target gets the caller's bytes, but for its model and params", async () => {
  const { a, b, jib } = await keyless(chat, [
    "a/gpt-4o",
    { target: "b/org/tuned", params: { temperature: 0, user: null } },
  ]);
  a.always(overloaded);
  const messages = '"messages": [{"role":"user","content":"\\u00e9 \\"model\\": x"}]';
  const body = `{ "seed": 9007199254740993, "user":"u", "model" : "gpt-4o", ${messages} }`;
  const response = await jib.fetch(`${a.url}/v1/chat/completions`, { method: "POST", body });
  expect(String(a.requests[0].raw)).toBe(body);
  expect(String(b.requests[0].raw)).toBe(
    `{ "seed": 9007199254740993, "model" : "org/tuned", ${messages} ,"temperature":0}`,
  );
  expect(Object.fromEntries(response.headers)).toMatchObject({
    "x-stormjib-target": "b/org/tuned",
    "x-stormjib-attempts": "3",
  });
});

test("a 400 to a request that we gave params moves on", async () => {
  const { sdk, records } = await keyless(chat, [{ target: "a/gpt-4o", params: { no_such_field: 1 } }, "b/gpt-4o"]);
  await sdk.ask();
  expect(verdicts(records[0])).toEqual(["unfit", "ok"]);
});

test("when all fail, the caller gets the first target's error as it came", async () => {
  const { a, b, sdk } = await withBackup(anthropic, { retry: { maxAttempts: 4 } });
  a.always({ ...overloaded, headers: { "request-id": "req_a" } });
  b.always({ error: "server_error" });
  await expect(sdk.ask()).rejects.toMatchObject({
    status: 529,
    requestID: "req_a",
    error: { error: { type: "overloaded_error" } },
  });
  a.always({ fault: "reset" });
  await expect(sdk.ask()).rejects.toMatchObject({ status: 500 });
});

test("with fallback off, only the first target may answer", async () => {
  const { a, b, sdk } = await withBackup(chat, { retry: { maxAttempts: 3 } });
  a.always(overloaded);
  await expect(sdk.ask({ headers: { "x-stormjib-fallback": "off" } })).rejects.toMatchObject({ status: 503 });
  expect([a.requests.length, b.requests.length]).toEqual([3, 0]);
});

test("an SDK's own retry, after its timeout, starts at the next target", async () => {
  const { a, jib, records } = await withBackup(anthropic);
  a.always({ fault: "stall" });
  expect(await anthropic.connect(a.url, jib.fetch, { timeout: 200 }).ask()).toBe(DEFAULT_TEXT);
  expect(records).toMatchObject([
    { outcome: "aborted" },
    { outcome: "ok", attempts: [{ target: `b/${anthropic.model}` }] },
  ]);
});

test("a request that refers to stored state stays with its account", async () => {
  const { a, b, sdk, records } = await withBackup(responses, { retry: { maxAttempts: 3 } });
  a.always(overloaded);
  await expect(sdk.client.responses.create({ ...sdk.body, previous_response_id: "resp_1" })).rejects.toThrow();
  expect(b.requests).toEqual([]);
  expect(records[0].skipped).toEqual([{ target: "b/gpt-4o", reason: expect.stringContaining("stored") }]);
});

test("a request with side effects is resent after a refusal, but not once it may have run", async () => {
  const { a, b, sdk } = await withBackup(anthropic);
  const run = () =>
    sdk.client.messages.create({ ...sdk.body, tools: [{ type: "code_execution_20260120", name: "code_execution" }] });
  a.next(overloaded, { fault: "reset" }, { error: "server_error" });
  await expect(run()).rejects.toMatchObject({ status: 502 });
  await expect(run()).rejects.toMatchObject({ status: 500 });
  expect([a.requests.length, b.requests.length]).toEqual([3, 0]);
});

describe("embeddings", () => {
  const routeTo = (model) => ({ [model]: [`a/${model}`, "b/other-model", `b/${model}`] });

  test("OpenAI's fall back only to the same model", async () => {
    const model = "text-embedding-3-small";
    const { a, b, sdk, records } = await withBackup(chat, { routes: routeTo(model) });
    a.always(overloaded);
    expect((await sdk.client.embeddings.create({ model, input: "Hi" })).data).toHaveLength(1);
    expect(b.requests.map((request) => request.model)).toEqual([model]);
    expect(records[0].usage.inputTokens).toBeGreaterThan(0);
  });

  test("so do Gemini's", async () => {
    const model = "gemini-embedding-001";
    const { a, b, sdk } = await withBackup(google, { routes: routeTo(model) });
    a.always(overloaded);
    expect((await sdk.client.models.embedContent({ model, contents: "Hi" })).embeddings).toHaveLength(1);
    expect(b.requests.map((request) => request.model)).toEqual([model]);
  });
});

describe.each(OFFICIAL)("our own errors, $name", (client) => {
  test("502 after three tries at a host that has never answered", async () => {
    const { jib, records } = stormjib();
    const failure = await client
      .connect(await closedUrl(), jib.fetch)
      .ask()
      .catch((error) => error);
    expect(failure).toMatchObject({ status: 502, message: expect.stringContaining("ECONNREFUSED") });
    expect(records.map(({ attempts }) => attempts.length)).toEqual([3]);
  });

  test("504 at the deadline, 429 for a full queue, 400 for a bad control header", async () => {
    const { a, sdk } = await alone(client, { limits: { concurrency: 1, queue: 0 } });
    a.always({ fault: "stall" });
    const statusWith = (headers) => sdk.ask({ headers }).catch(({ status }) => status);
    const slow = statusWith({ "x-stormjib-timeout": "400ms" });
    await vi.waitFor(() => expect(a.open).toBe(1), { interval: 5 });
    expect(await Promise.all([statusWith({}), statusWith({ "x-stormjib-priority": "high" }), slow])).toEqual([
      429, 400, 504,
    ]);
  });
});

test("a host that has answered before is waited for when it goes away", async () => {
  const { a, jib, sdk } = await alone(chat);
  await sdk.ask();
  await a.close();
  jib.on("attempt", ({ attempt }) => attempt === 5 && provider({ port: Number(new URL(a.url).port) }));
  expect(await sdk.ask()).toBe(DEFAULT_TEXT);
});

test("a provider's limits hold with no route too, and a higher priority goes first", async () => {
  const a = (await provider()).always({ delayMs: 60 });
  const { jib, records } = stormjib({ providers: { openai: { baseUrl: `${a.url}/v1`, limits: { concurrency: 1 } } } });
  const sdk = chat.connect(a.url, jib.fetch);
  await Promise.all(
    ["0", "1", "7", "3"].map((n) => sdk.ask({ headers: { "x-stormjib-priority": n, "x-stormjib-tenant": n } })),
  );
  expect(records.map(({ tenant }) => tenant)).toEqual(["0", "7", "3", "1"]);
});

test("the SDK's tool runner, whose thread lives at the first target, gets through its outage mid-loop", async () => {
  const sent = [];
  const message = (content, stop_reason) => ({
    id: "msg_1",
    type: "message",
    role: "assistant",
    model: anthropic.model,
    content,
    stop_reason,
    usage: {},
  });
  const answering = (name, reply) =>
    server(async (request, response) => {
      const { thread } = await json(request);
      sent.push(`${name} ${thread?.type}`);
      const [status, body] = reply();
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    });
  const toolUse = message([{ type: "tool_use", id: "toolu_1", name: "wind", input: {} }], "tool_use");
  const a = await answering("a", () => (sent.length === 1 ? [200, toolUse] : [529, {}]));
  const b = await answering("b", () => [200, message([{ type: "text", text: "Force 8." }], "end_turn")]);
  const { jib } = stormjib({
    providers: { a: { api: "anthropic", baseUrl: a.url }, b: { api: "bedrock", baseUrl: b.url, apiKey: "key-b" } },
    routes: { [anthropic.model]: [`a/${anthropic.model}`, `b/anthropic.${anthropic.model}`] },
  });
  const { client, body } = anthropic.connect(a.url, jib.fetch);
  const tools = [{ name: "wind", input_schema: { type: "object" }, run: () => "8", parse: (input) => input }];
  expect((await client.beta.messages.toolRunner({ ...body, tools })).content[0].text).toBe("Force 8.");
  expect(sent).toEqual(["a create", "a continue", "a continue", "a create", "b undefined"]);
});
