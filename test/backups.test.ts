/** Routes in real use: wildcards, pools, drills, and what is said about a backup before and in an outage. */

import { get } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { judgeError } from "../src/apis/index.js";
import { limitsIn } from "../src/apis/openai/limits.js";
import { logCall } from "../src/cli/serve/log.js";
import { RouteTable } from "../src/llm/routing/route-table.js";
import { OFFICIAL } from "./support/clients.js";
import { gateway } from "./support/doors.js";
import { provider } from "./support/harness.js";
import { VirtualClock } from "./support/virtual-clock.js";
import { hello, poster, routed } from "./support/wire.js";

const CLAUDE = "anthropic/claude-sonnet-5";
const GPT = "openai/gpt-4o";
const DOWN = { error: "overloaded" };
const question = { role: "user", parts: [{ text: "Hello" }] };
const ONCE = { retry: { maxAttempts: 3 } };

describe("a wildcard", () => {
  const routes = {
    "*": ["openai/any"],
    "claude-*": ["anthropic/claude-*", GPT],
    "claude-*-fast": ["gemini/*-*"],
    "claude-x-fast": ["openai/exact"],
  };

  test.each([
    ["claude-haiku-4-5-20251001", ["anthropic/claude-haiku-4-5-20251001", GPT]],
    ["claude-$&-fast", ["gemini/$&-$&"]],
    ["claude-x-fast", ["openai/exact"]],
    ["claude-fast", ["anthropic/claude-fast", GPT]],
    ["other", ["openai/any"]],
  ])("sends %s by the longest match", (model, targets) => {
    expect(new RouteTable({ routes }).match(model).entries.map(({ name }) => name)).toEqual(targets);
  });

  test.each([
    [{ "a-*-*": [GPT] }, "may have only one *"],
    [{ a: ["openai/*"] }, "its route's name has none"],
  ])("is refused in %j", (routes, message) => {
    expect(() => new RouteTable({ routes })).toThrow(message);
  });

  test("is served, found by name, and left out of the list of models", async () => {
    const { post, url, sent, records } = await routed([CLAUDE], {
      routes: { "claude-*": ["anthropic/claude-*"], m: [CLAUDE] },
    });
    await post("messages", { model: "claude-next" });
    expect([sent().model, records[0].route]).toEqual(["claude-next", "claude-*"]);
    const read = (path) => fetch(url + path).then((response) => response.json());
    expect((await read("/v1/models")).data).toMatchObject([{ id: "m" }]);
    expect(await read("/v1/models/claude-next")).toMatchObject({ id: "claude-next", object: "model" });
    expect(await read("/v1beta/models/anthropic%2Fx")).toMatchObject({ name: "models/anthropic/x" });
    expect(await read("/v1/models/typo")).toMatchObject({ error: { code: "unknown_model" } });
  });
});

describe("a provider that is known by name", () => {
  const named = (config, name) => new RouteTable(config).providers.find((provider) => provider.name === name);

  test("exists only once it is mentioned, and then reads its usual variable", () => {
    vi.stubEnv("DEEPSEEK_API_KEY", "from-the-environment");
    expect(new RouteTable({ routes: { m: ["openrouter/deepseek/x"] } }).resolve("deepseek/x")).toBeUndefined();
    for (const config of [{ routes: { m: ["deepseek/x"] } }, { providers: { deepseek: {} } }])
      expect(named(config, "deepseek")).toMatchObject({
        origin: "https://api.deepseek.com",
        environmentKey: "from-the-environment",
        needsKey: true,
      });
    expect(named({ routes: { m: ["ollama/x"] } }, "ollama").needsKey).toBe(false);
  });

  test("takes no model name from a gateway that passes through, unless it is mentioned", async () => {
    const upstream = await provider();
    const { url } = await gateway(upstream.url, { passThrough: true });
    for (const model of ["deepseek/deepseek-chat", "groq/compound", "openrouter/auto"]) {
      expect((await poster(url)("chat", { model })).status).toBe(200);
      expect(upstream.requests.at(-1).model).toBe(model);
    }
  });

  test("is the user's own, with no key or quirk of ours, once it has an api", () => {
    vi.stubEnv("MISTRAL_API_KEY", "from-the-environment");
    const own = named({ providers: { mistral: { api: "openai-chat", baseUrl: "http://127.0.0.1:1" } } }, "mistral");
    expect([own.environmentKey, own.host.fit]).toEqual([undefined, undefined]);
  });
});

describe("a pool", () => {
  const POOL = ["openai1", "openai2", "openai3"].map((name) => `${name}/gpt-4o`);
  const system = { role: "system", content: "One prompt for everyone. ".repeat(200) };
  const said = { role: "assistant", content: "Yes" };
  const memberFor = async (post, messages, headers?) =>
    (await post("chat", { messages }, headers)).headers.get("x-stormjib-target");
  const range = (length) => Array.from({ length }, (_, index) => index);

  test("keeps each conversation on one member, in every process, and spreads those with one system prompt", async () => {
    const { post, at, settings } = await routed([POOL]);
    const other = poster((await gateway(at.openai1.url, settings)).url);
    const homes = await Promise.all(
      range(18).map(async (user) => {
        const text = `Question ${user}`;
        const first = await memberFor(post, [
          system,
          { role: "user", content: [{ type: "text", text, cache_control: { type: "ephemeral" } }] },
        ]);
        const opening = [system, { role: "user", content: text }];
        expect(await memberFor(other, [...opening, said, hello])).toBe(first);
        expect(await memberFor(post, [...opening, said, hello, said, hello])).toBe(first);
        return first;
      }),
    );
    expect(new Set(homes).size).toBe(3);
  });

  test("goes by the client's own name for a conversation, for each tenant", async () => {
    const { post } = await routed([POOL]);
    const membersOver = async (headersFor) =>
      new Set(
        await Promise.all(range(12).map((n) => memberFor(post, [{ role: "user", content: `${n}` }], headersFor(n)))),
      );
    expect((await membersOver(() => ({ "session-id": "s" }))).size).toBe(1);
    expect((await membersOver((n) => ({ "session-id": "s", "x-stormjib-tenant": `t${n}` }))).size).toBe(3);
  });

  test("moves a conversation whose member fails to one other", async () => {
    const { post, at } = await routed([POOL]);
    const ask = () => memberFor(post, [hello], { "session-id": "s" });
    const home = await ask();
    at[home.split("/")[0]].always(DOWN);
    const refuges = [await ask(), await ask(), await ask()];
    expect(refuges).toEqual(Array(3).fill(refuges[0]));
    expect(refuges[0]).not.toBe(home);
  });

  test("shares out a short question that is asked again and again", async () => {
    const { post, at } = await routed([POOL]);
    for (const _ of range(9)) await post("chat");
    expect(Math.min(...Object.values(at).map(({ requests }) => requests.length))).toBeGreaterThan(1);
  });

  test("gives members their weight", async () => {
    const { post, at } = await routed([[{ target: POOL[0], weight: 4 }, POOL[1]]]);
    for (const n of range(100)) await post("chat", {}, { "session-id": `s${n}` });
    expect(at.openai1.requests.length).toBeGreaterThan(70);
    expect(at.openai2.requests.length).toBeGreaterThan(10);
  });
});

describe("a drill", () => {
  const drill = (target) => ({ "x-stormjib-target": target });

  test("is answered by its target or not at all", async () => {
    const { post, at } = await routed([CLAUDE, GPT], ONCE);
    expect((await post("messages", {}, drill(GPT))).headers.get("x-stormjib-target")).toBe(GPT);
    expect(await post("messages", { novelty: 1 }, drill(GPT))).toMatchObject({
      status: 400,
      text: expect.stringContaining("the field novelty"),
    });
    at.openai.always(DOWN);
    expect((await post("messages", {}, drill(GPT))).status).toBe(503);
    expect(at.anthropic.requests).toEqual([]);
  });

  test("of a target that is not on the route is told those that are", async () => {
    const { post } = await routed([CLAUDE, GPT]);
    const { status, json } = await post("messages", {}, drill("openai/gpt-5.5"));
    expect([status, json.error.message]).toEqual([400, expect.stringContaining(`${CLAUDE}, ${GPT}`)]);
  });
});

describe("before an outage", () => {
  const odd = { thinking: { type: "adaptive", novelty: "secret words" } };

  test("an alert, a metric and the stats name the field in the way, and its remedy works", async () => {
    const { post, instance, url, at, settings, reconfigure } = await routed([CLAUDE, GPT]);
    const alerts = [];
    instance.alerts.events.on("alert", (alert) => alerts.push(alert));
    // More than are checked in one burst.
    for (let call = 0; call < 25; call++) await post("messages");
    await post("messages", odd);
    await instance.alerts.flush();
    expect(at.openai.requests).toEqual([]);
    expect(alerts).toMatchObject([{ name: "backup_blocked", status: "firing", target: GPT }]);
    expect(alerts[0].message).toContain("`params: { thinking: { novelty: null } }`");
    expect(JSON.stringify(alerts)).not.toContain("secret words");
    expect(instance.stats.read().backups).toMatchObject([
      { route: "m", target: GPT, blocked: 1, obstacle: { field: "thinking.novelty" } },
    ]);
    expect(await (await fetch(`${url}/metrics`)).text()).toMatch(/^stormjib_backup_blocked{.*thinking\.novelty.*} 1$/m);

    reconfigure({ ...settings, routes: { m: [CLAUDE, { target: GPT, params: { thinking: { novelty: null } } }] } });
    at.anthropic.always(DOWN);
    expect((await post("messages", odd)).status).toBe(200);
    await instance.alerts.flush();
    expect(alerts.at(-1)).toMatchObject({ name: "backup_blocked", status: "resolved" });
  });

  test("an obstacle is forgotten once a window has passed and later calls get by", async () => {
    const clock = new VirtualClock();
    const { post, instance } = await routed([CLAUDE, GPT], {}, clock);
    const obstacle = () => instance.stats.read().backups[0].obstacle;
    await post("messages", odd);
    await clock.run(3_600_000);
    expect(obstacle()).toBeDefined();
    await post("messages");
    expect(obstacle()).toBeUndefined();
  });

  test("records, stats and metrics give the share of input that was cached", async () => {
    const { post, at, records, instance, url } = await routed([CLAUDE]);
    at.anthropic.next({ usage: { inputTokens: 1000, cacheReadTokens: 900 } }, { usage: { inputTokens: 2000 } });
    for (const _ of [1, 2]) await post("messages");
    expect(records.map(({ cachedShare }) => cachedShare)).toEqual([0.9, 0]);
    expect(instance.stats.read()).toMatchObject({ cachedShare: 0.3, targets: { [CLAUDE]: { cachedShare: 0.3 } } });
    expect(await (await fetch(`${url}/metrics`)).text()).toMatch(/^stormjib_input_cached\w*_sum{.*} 0\.9$/m);
  });
});

describe("in an outage", () => {
  test("the error keeps its own words, and names each target that was skipped or refused", async () => {
    const { post, at } = await routed([CLAUDE, "groq/llama", GPT], ONCE);
    at.anthropic.always(DOWN);
    at.openai.always({ error: "context_length" });
    const { status, json } = await post("messages", { tools: [{ type: "web_search_20250305", name: "web_search" }] });
    expect([status, json.error.type]).toEqual([529, "overloaded_error"]);
    expect(json.error.message).toMatch(
      /^Overloaded .*groq\/llama was skipped: a web search.*gpt-4o refused with context_length: prompt is too long/,
    );
  });

  test.each(["<h1>No healthy upstream</h1>", ""])("so does an error that was the page %j", async (body) => {
    const { post, at } = await routed([CLAUDE, GPT], ONCE);
    at.anthropic.always({ raw: { status: 503, headers: { "content-type": "text/html" }, body } });
    at.openai.always({ error: "context_length" });
    const { status, headers, json } = await post("messages");
    expect([status, headers.get("content-type")]).toEqual([503, "application/json"]);
    expect(json.error.message).toMatch(new RegExp(`^${body}.*gpt-4o refused with context_length: prompt is too long`));
  });

  test("the log names them too, but not while the first choice answers", async () => {
    const { post, at, records } = await routed([CLAUDE, "groq/llama", GPT, "gemini/gemini-3.5-flash"]);
    const search = { tools: [{ type: "web_search_20250305", name: "web_search" }] };
    await post("messages", search);
    at.anthropic.always(DOWN);
    at.openai.always({ error: "bad_key" });
    expect((await post("messages", search)).status).toBe(200);
    const info = vi.fn();
    for (const record of records) logCall({ info }, record);
    expect(info.mock.calls.map(([line]) => line.passedOver)).toEqual([
      undefined,
      expect.stringMatching(/^groq\/llama was skipped: a web search.*; openai\/gpt-4o refused with bad_key$/),
    ]);
  });

  test.each([
    ["messages", CLAUDE, ({ content }) => ({ messages: [hello, { role: "assistant", content }, hello] })],
    ["responses", "openai/gpt-5.5", ({ output }) => ({ input: [hello, ...output, hello] })],
    [
      "gemini",
      "gemini/gemini-3.5-flash",
      ({ candidates }) => ({ contents: [question, candidates[0].content, question] }),
    ],
  ])("in %s, what another account signed is refused only once in a conversation", async (api, target, after) => {
    const [own, spare] = [target, target.replace("/", "2/")];
    const { post, at, records } = await routed([own, spare]);
    for (const account of Object.values(at)) account.always({ thinking: "Hm.", text: "Yes." });
    const settings = {
      messages: { thinking: { type: "adaptive" } },
      responses: { store: false, include: ["reasoning.encrypted_content"] },
    }[api];
    const from = async (name) => after((await post(api, settings, { "x-stormjib-target": name })).json);
    const [foreign, native] = [await from(spare), await from(own)];
    const [[list, history]] = Object.entries(foreign);
    const longer = { [list]: [...history, ...native[list].slice(1)] };
    for (const body of [foreign, longer, native]) await post(api, { ...settings, ...body });
    expect(
      records.slice(2).map(({ target, attempts, dropped }) => [target, attempts.length, dropped.includes("thinking")]),
    ).toEqual([
      [own, 2, true],
      [own, 1, true],
      [own, 1, false],
    ]);
  });

  test("a full context is put in the words that the caller's agent knows", async () => {
    const { post, at } = await routed(["gemini/gemini-3.5-flash"]);
    at.gemini.always({ error: "context_length" });
    expect((await post("messages")).json.error.message).toMatch(/^prompt is too long/);
    expect((await post("responses")).json.error.code).toBe("context_length_exceeded");
  });

  test.each([
    ["/v1/messages/count_tokens", { model: "m", messages: [hello] }, CLAUDE, "input_tokens"],
    ["/v1/responses/input_tokens", { model: "m", input: "Hello" }, "openai/gpt-5.5", "input_tokens"],
    [
      "/v1beta/models/m:countTokens",
      { contents: [{ parts: [{ text: "Hello" }] }] },
      "gemini/gemini-3.5-flash",
      "totalTokens",
    ],
  ])("%s is counted by its vendor, or else estimated", async (path, body, target, name) => {
    const { post, at } = await routed([target, "groq/llama"]);
    const count = async () => {
      const { json, headers } = await post(
        path,
        body,
        path.includes("messages") ? { "anthropic-version": "2023-06-01" } : {},
      );
      return [json[name] > 0, headers.get("x-stormjib-estimated")];
    };
    expect(await count()).toEqual([true, null]);
    Object.values(at)[0].always(DOWN);
    expect(await count()).toEqual([true, "true"]);
  });

  test.each([
    ["messages", [{ type: "browser_toolset_20260801" }, { type: "web_search_20250305", name: "web_search" }], 2],
    [
      "responses",
      [{ type: "shell", environment: { type: "local" } }, { type: "tool_search" }, { type: "web_search" }],
      2,
    ],
    ["responses", [{ type: "shell", environment: { type: "container_auto" } }], 1],
    ["gemini", [{ googleSearch: {} }, { urlContext: {} }], 2],
    ["gemini", [{ codeExecution: {} }], 1],
  ])("a 500 in %s with the tools %j gets %i attempts", async (api, tools, attempts) => {
    const target = { messages: CLAUDE, responses: "openai/gpt-5.5", gemini: "gemini/gemini-3.5-flash" }[api];
    const { post, at, records } = await routed([target]);
    Object.values(at)[0].next({ error: "server_error" });
    await post(api, { tools });
    expect(records[0].attempts).toHaveLength(attempts);
  });
});

describe("an agent's gateway", () => {
  test("passes a client's own headers to its own vendor alone", async () => {
    const { post, at, sent } = await routed(["openai/m", "openai2/gpt-5.5", CLAUDE]);
    const lite = "x-openai-internal-codex-responses-lite";
    const headers = { "session-id": "s", originator: "codex", [lite]: "true", "x-app": "cli", cookie: "c" };
    for (const name of ["openai", "openai2"]) at[name].always(DOWN);
    await post("responses", {}, headers);
    const got = (name) => Object.keys(headers).filter((header) => header in sent(name).headers);
    expect(["openai", "openai2", "anthropic"].map(got)).toEqual([
      ["session-id", "originator", lite],
      ["session-id", "originator"],
      [],
    ]);
  });

  test("serves compaction, and books it", async () => {
    const { post, records } = await routed(["openai/gpt-5.5"]);
    expect((await post("/v1/responses/compact", { model: "m", input: [hello] })).json.object).toBe(
      "response.compaction",
    );
    expect(records[0].costUsd).toBeGreaterThan(0);
  });

  test("answers a WebSocket with 426", async () => {
    const { url } = await routed([GPT]);
    const headers = { connection: "Upgrade", upgrade: "websocket" };
    const response = await new Promise((resolve) => get(`${url}/v1/responses`, { headers, agent: false }, resolve));
    expect(response.resume().statusCode).toBe(426);
  });
});

test.each([
  [
    403,
    { type: "permission_error", message: "No.", details: { error_code: "organization_media_urls_disabled" } },
    "unfit",
  ],
  [400, { type: "invalid_request_error", message: "`temperature` is deprecated for this model." }, "unfit"],
  [400, "This model's maximum prompt length is 131072 but the request contains 150000 tokens.", "unfit"],
  [400, { type: "invalid_request_error", message: "This organization has been disabled." }, "unusable"],
  [410, { code: "ModelDeprecated", message: "The model has been retired." }, "unusable"],
  [400, "Incorrect API key provided: xa***. You can obtain an API key from the console.", "unusable"],
  [429, "Your team has either used all available credits or reached its monthly spending limit.", "unusable"],
  [412, { message: "Account a is suspended, possibly due to reaching the monthly spending limit." }, "unusable"],
  [400, { code: "organization_restricted", message: "Organization has been restricted." }, "unusable"],
  [400, { type: "invalid_model", code: "1500", message: "Invalid model: old" }, "unusable"],
  [400, { code: "model_not_available", message: "Unable to access non-serverless model old." }, "unusable"],
  [400, { code: "invalid_request_error", message: "Model Not Exist" }, "unusable"],
  [400, { code: 400, message: "old/model is not a valid model ID" }, "unusable"],
  [422, { message: "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 8193." }, "unfit"],
])("a %i that says %j is %s", (status, error, verdict) => {
  expect(judgeError(status, {}, { error }).verdict).toBe(verdict);
});

test("limits are read with their windows from Cerebras's headers and Groq's", () => {
  const headersOf = (name, ...values) =>
    Object.fromEntries(
      ["limit", "remaining", "reset"].map((part, index) => [`x-ratelimit-${part}-${name}`, values[index]]),
    );
  expect(
    limitsIn({
      ...headersOf("tokens-minute", "60000", "100", "59.5"),
      ...headersOf("requests-day", "14400", "14000", "3000"),
    }),
  ).toMatchObject([
    { unit: "requests", limit: 14_400, windowMs: 86_400_000 },
    { unit: "tokens", limit: 60_000, windowMs: 60_000 },
  ]);
  const windowOf = (...values) => limitsIn(headersOf("requests", ...values))[0].windowMs;
  expect([windowOf("14400", "14370", "2m59.56s"), windowOf("60", "59", "1s")]).toEqual([86_400_000, undefined]);
});

describe("a stream", () => {
  const SSE = { "content-type": "text/event-stream" };
  const chunk = (delta, finish_reason = null) =>
    `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`;

  test.each(["chat", "messages"])("for a %s caller is read past a proxy's filler, and loses it", async (api) => {
    const { post, at } = await routed(["groq/llama"], ONCE);
    const body = [
      "data: : keepalive\n\n",
      chunk({ content: "One" }),
      "data: null\n\nPING\n",
      chunk({ content: " two" }),
      "data: :\n\ndata:\n\nevent: ping\ndata: 12:00\n\n",
      chunk({}, "stop"),
    ];
    at.groq.always({ raw: { headers: SSE, body } });
    const { text } = await post(api, { stream: true });
    expect(text).toMatch(/One.* two/s);
    expect(text).not.toMatch(/data:( :| null| 12:00|\n)/);
  });

  test.each([
    ["/v1beta/models/m:streamGenerateContent?alt=sse", {}, "\n"],
    ["/v1/responses", {}, 'event: keepalive\ndata: {"type":"keepalive"}\n\n'],
    ["/v1/responses", { "x-stainless-lang": "js" }, ": keep-alive\n\n"],
  ])(
    "at %s is kept alive, after its first text too, in a way that its client takes",
    async (path, headers, keepAlive) => {
      const clock = new VirtualClock();
      const { url, at } = await routed(["groq/llama"], {}, clock);
      at.groq.always({
        raw: { headers: SSE, body: [chunk({ content: "One" }) + chunk({ reasoning_content: "Hm" })] },
        fault: "stall",
      });
      const body =
        path === "/v1/responses"
          ? { model: "m", input: "Hi", stream: true }
          : { contents: [{ parts: [{ text: "Hi" }] }] };
      const response = await fetch(url + path, { method: "POST", headers, body: JSON.stringify(body) });
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      expect((await reader.read()).value).toContain("One");
      await clock.run(16_000);
      expect((await reader.read()).value).toBe(keepAlive);
      await reader.cancel();
    },
  );

  test("that breaks gives every SDK its error event, though the program is slow to read", async () => {
    const upstream = await provider();
    upstream.always({ fault: "reset", at: "midway" });
    const { url } = await gateway(upstream.url);
    const slowly = async (sdk) => {
      const { client, body } = sdk.connect(url);
      const resource = { anthropic: client.messages, openai: body.input ? client.responses : client.chat?.completions };
      const stream = await (resource[sdk.api]?.create({ ...body, stream: true }) ??
        client.models.generateContentStream(body));
      await sleep(200);
      for await (const _ of stream) await sleep(5);
    };
    await Promise.all(OFFICIAL.map((sdk) => expect(slowly(sdk), sdk.name).rejects.toThrow("Retry your request")));
  });

  test("that is reset tells its caller to retry, and names no address", async () => {
    const { url, at } = await routed([CLAUDE]);
    at.anthropic.next({ fault: "reset", at: "midway" });
    const body = JSON.stringify({ model: "m", max_tokens: 9, stream: true, messages: [hello] });
    const response = await fetch(`${url}/v1/messages`, { method: "POST", body });
    let text = "";
    const read = async () => {
      for await (const piece of response.body) text += Buffer.from(piece);
    };
    await expect(read()).rejects.toMatchObject({ cause: { code: "ECONNRESET" } });
    expect(text).toMatch(/event: error\n.*the provider failed.*Retry your request/);
    expect(text).not.toContain("127.0.0.1");
  });
});
