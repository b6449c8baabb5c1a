import { hash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { runCalls } from "../../src/cli/calls/calls.js";
import { valuesInFile } from "../../src/config/file.js";
import { chat } from "../support/clients.js";
import { gateway } from "../support/doors.js";
import { provider, server, stormjib, twoTargets } from "../support/harness.js";
import { temporaryFolder } from "../support/spend-entries.js";
import { begin, CHAT, chatBody, get, post, read } from "./requests.js";

const as = (key) => ({ authorization: `Bearer ${key}` });
const TENANTS = { adminKey: "admin", keys: ["red", "blue"].map((name) => ({ key: name, tenant: name, name })) };
const logged = async (url, query) => (await get(url, `/dashboard/calls?${query}`, as("admin"))).json.calls;
const idOf = ({ headers }) => headers["x-stormjib-call-id"];
const until = (isSo) => vi.waitUntil(isSo, { interval: 5, timeout: 10_000 });

describe("the call log", () => {
  test("has a call's attempts, with their costs and request ids, and its waits with their causes", async () => {
    const a = await provider();
    a.next({ error: "overloaded", retryAfterMs: 40 }, { error: "rate_limit", retryAfterMs: 40 });
    a.next({ headers: { "x-request-id": "req_7" } });
    const { url } = await gateway(a.url, { gateway: TENANTS });
    const answer = await post(url, CHAT, chatBody(), { ...as("red"), "x-stormjib-tags": "user=7" });
    const [call] = await logged(url, `id=${idOf(answer)}`);
    expect(call).toMatchObject({ fate: "retried", tenant: "red", keyName: "red", tags: { user: "7" } });
    expect(call.attempts).toMatchObject([
      { costUsd: 0 },
      { status: 429 },
      { requestId: "req_7", costUsd: call.costUsd },
    ]);
    expect(call.waits.map(({ cause }) => cause).slice(0, 2)).toEqual(["retry_after", "paused"]);
    expect(await logged(url, "tag=user%3D7&tenant=blue")).toEqual([]);
  });

  test("has each of the gateway's own refusals once, and they raise no error rate", async () => {
    const keys = [
      { sha256: hash("sha256", "one", "hex"), tenant: "t", models: ["gpt-4o"], requestsPerMinute: 2 },
      { key: "old", tenant: "past", expires: "2020-01-01" },
    ];
    const { url, records, instance } = await gateway((await provider()).url, { gateway: { adminKey: "admin", keys } });
    const refusals = [
      ["bad_key", "(no key)", await post(url, CHAT, chatBody(), { ...as("wrong"), "x-stormjib-tenant": "t" })],
      ["key_expired", "past", await post(url, CHAT, chatBody(), as("old"))],
      ["bad_request", "t", await post(url, CHAT, "{", as("one"))],
      ["model_not_allowed", "t", await post(url, CHAT, chatBody({ model: "other" }), as("one"))],
      ["key_rate_limited", "t", await post(url, CHAT, chatBody(), as("one"))],
      ["not_found", "t", await post(url, "/v1/files", {}, as("one"))],
    ];
    await get(url, "/");
    for (const [cause, tenant, answer] of refusals)
      expect(await logged(url, `id=${idOf(answer)}`)).toMatchObject([
        { fate: "refused", cause, tenant, status: answer.status },
      ]);
    expect(records).toHaveLength(refusals.length);
    expect(instance.stats.overall().count).toBe(0);
  });

  test("has a fault of the gateway's own, which is an error", async () => {
    const { url, instance } = await gateway((await provider()).url, { gateway: TENANTS });
    const { fleet } = instance.engine;
    Object.defineProperty(instance.engine, "fleet", {
      get: vi.fn(() => fleet).mockImplementationOnce(() => JSON.parse("{")),
    });
    const fault = await post(url, CHAT, chatBody(), as("red"));
    expect(await logged(url, `id=${idOf(fault)}`)).toMatchObject([{ fate: "failed", status: 500, tenant: "red" }]);
    expect(instance.stats.overall()).toMatchObject({ count: 1, errors: 1 });
  });
});

describe("what one tenant's call made", () => {
  const RESPONSES = "/v1/responses";
  const response = (fields = {}) => ({ model: "gpt-4o", input: "Hi", ...fields });

  test.for([false, true])("is a 404 for another, also after a restart (streamed: %s)", async (stream) => {
    const a = await provider();
    const options = { gateway: TENANTS, store: temporaryFolder() };
    const first = await gateway(a.url, options);
    const { body } = await post(first.url, RESPONSES, response({ stream }), as("red"));
    const [responseId, itemId] = [/resp_\w+/, /msg_\w+/].map((pattern) => pattern.exec(body)[0]);
    const uses = [{ previous_response_id: responseId }, { input: [{ type: "item_reference", id: itemId }] }];
    const bare = [{ role: "assistant" }, { type: "message", content: [] }, { type: "web_search_call", action: {} }];
    const inputs = [{ id: itemId }, ...bare.map((item) => [{ ...item, id: itemId }])];
    for (const input of inputs)
      expect((await post(first.url, RESPONSES, response({ input }), as("blue"))).status).toBe(404);
    const statuses = (url, key) =>
      Promise.all(uses.map(async (use) => (await post(url, RESPONSES, response(use), as(key))).status));
    expect(await statuses(first.url, "blue")).toEqual([404, 404]);
    await first.close(0);

    const { url } = await gateway(a.url, options);
    expect(await statuses(url, "blue")).toEqual([404, 404]);
    expect((await post(url, `${RESPONSES}/compact`, response(uses[0]), as("blue"))).status).toBe(404);
    expect(a.requests).toHaveLength(1);
    expect(await statuses(url, "red")).toEqual([200, 200]);
    const input = [{ id: itemId, role: "assistant", content: "Its own words" }];
    expect((await post(url, RESPONSES, response({ input }), as("blue"))).status).toBe(200);
  });

  test("includes a thread and a container, and cannot be taken over by naming it in an answer", async () => {
    const message = {
      id: "msg_red",
      type: "message",
      content: [{ type: "text", text: "Hi" }],
      stop_reason: "end_turn",
    };
    const a = await server((_, answer) =>
      answer.end(JSON.stringify({ ...message, container: { id: "container_red" } })),
    );
    const { url } = await gateway(a.url, { gateway: TENANTS });
    const ask = (key, fields) =>
      post(url, "/v1/messages", chatBody({ model: "claude-sonnet-4-6", max_tokens: 9, ...fields }), as(key));
    for (const key of ["red", "blue"]) await ask(key, { thread: { type: "create" } });
    const uses = [
      { thread: { type: "continue", previous_message_id: "msg_red" } },
      { container: "container_red" },
      { container: { id: "container_red" } },
    ];
    for (const use of uses)
      expect([(await ask("blue", use)).status, (await ask("red", use)).status]).toEqual([404, 200]);
  });
});

describe("a file that cannot be used", () => {
  const saved = (text) => {
    const file = join(temporaryFolder(), "stormjib.yaml");
    writeFileSync(file, text);
    return file;
  };

  test.for(['x: "open', "\tx: 1", "gateway: {}", "x: [1"])(
    "stops only the keys that it lacks, with %j",
    async (slip) => {
      const names = ["plain", "from-env", "two, words", "digested", "commented", "gone"];
      const keys = names.map((key) => ({ key }));
      const { url, revokeAllBut } = await gateway((await provider()).url, { gateway: { keys } });
      const entries = [
        "key: plain # a note",
        `{ key: \${KEY} }`,
        'key: "two, words"',
        `sha256: ${hash("sha256", "digested")}`,
      ];
      const lines = [slip, "gateway:", "  keys:", ...entries.map((entry) => `  - ${entry}`), "  # - key: commented"];
      revokeAllBut(valuesInFile(saved(lines.join("\n")), { KEY: "from-env" }));
      const answers = await Promise.all(names.map((key) => post(url, CHAT, chatBody(), as(key))));
      expect(answers.map(({ status }) => status)).toEqual([200, 200, 200, 200, 401, 401]);
    },
  );

  test("says nothing of keys if it breaks off before them", () => {
    expect(valuesInFile(saved('providers: { a: "http'))).toBeUndefined();
  });

  test("for want of its secrets still tells `stormjib calls` where the log is", async () => {
    const store = temporaryFolder();
    const { url, close } = await gateway((await provider()).url, { store });
    const id = idOf(await post(url));
    await close(0);
    const config = saved(`store: ${store}\ngateway: { adminKey: "\${NOT_SET_HERE}" }`);
    let printed = "";
    await runCalls(id, { config, json: true }, { write: (text) => (printed += text) });
    expect(JSON.parse(printed).id).toBe(id);
  });
});

describe("memory", () => {
  test.for([true, false])(
    "large bodies wait their turn, and a small one passes them (length given: %s)",
    async (hasLength) => {
      const a = await provider();
      a.next({ fault: "stall" });
      const { url } = await gateway(a.url, { gateway: { bodyMegabytes: 4 } });
      const body = JSON.stringify(chatBody({ user: "x".repeat(1.5 * 2 ** 20) }));
      const upload = () => {
        const begun = begin(url, CHAT, { headers: hasLength ? {} : { "transfer-encoding": "chunked" } });
        begun.request.end(body);
        begun.response.catch(() => {});
        return begun;
      };
      const first = upload();
      await until(() => a.open === 1);
      const [leaver, ...others] = [upload(), upload(), upload()];
      await until(async () => (await get(url, "/dashboard/state")).json.gateways[0].waiting === 3);
      expect((await post(url)).status).toBe(200);
      expect(a.requests).toHaveLength(2);
      for (const { request } of [leaver, first]) request.destroy();
      for (const { response } of others) expect((await read(await response)).status).toBe(200);
    },
  );

  test("dense JSON is refused unparsed, in a reply or a request, but not as a model's text", async () => {
    const dense = `[${"{},".repeat(2_100_000)}{}]`;
    const a = (await provider()).next({ raw: { body: dense, headers: { "content-type": "application/json" } } });
    const message = { role: "assistant", content: `\\"${dense}` };
    a.next({ raw: { body: { choices: [{ message, finish_reason: "stop" }] } } });
    const { url, records } = await gateway(a.url);
    const statuses = [await post(url), await post(url, CHAT, `{"model":"m","x":${dense}}`), await post(url)];
    expect(statuses.map(({ status }) => status)).toEqual([502, 413, 200]);
    expect(records.map(({ reason }) => reason)).toEqual(["too_large", "too_large", undefined]);
  });
});

test("a provider with enabled: false gets no call, however it is named", async () => {
  const { a, b, routing } = await twoTargets(chat);
  const off = { ...routing.providers.a, enabled: false };
  const options = {
    providers: { ...routing.providers, a: off, openai: off },
    routes: { ...routing.routes, "w-*": ["a/*"] },
  };
  const { url } = await gateway(a.url, { ...options, passThrough: true });
  const status = async (model, headers) => (await post(url, CHAT, chatBody({ model }), headers)).status;
  expect([await status("gpt-4o"), await status("gpt-4o", { "x-stormjib-fallback": "off" })]).toEqual([200, 200]);
  for (const model of ["a/gpt-4o", "w-gpt-4o", "no-route"]) expect(await status(model), model).toBe(503);
  expect(await status("gpt-4o", { "x-stormjib-target": "a/gpt-4o" })).toBe(503);

  const { jib } = stormjib(options);
  const direct = (model) => jib.fetch(a.url + CHAT, { method: "POST", body: JSON.stringify(chatBody({ model })) });
  expect([(await direct("gpt-4o")).status, (await direct("no-route")).status]).toEqual([200, 503]);
  expect([a.requests.length, b.requests.length]).toEqual([0, 3]);
});

test("when it stops, /healthz fails while calls are still served, and then its own alerts resolve", async () => {
  const { a, routing } = await twoTargets(chat);
  a.always({ error: "no_credit" });
  const budgets = [{ usd: 0, per: "day", soft: true }];
  const { url, close, instance } = await gateway(a.url, { ...routing, budgets, gateway: { drainNotice: "1s" } });
  await post(url);
  const open = () => instance.alerts.open.map(({ name }) => name);
  await until(() => open().includes("target_unusable"));
  const closed = close();
  const answers = await Promise.all([get(url, "/healthz"), get(url, "/livez"), post(url)]);
  expect(answers.map(({ status }) => status)).toEqual([503, 200, 200]);
  await closed;
  expect(open()).toEqual(["budget_warning", "budget_spent"]);
});
