import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { DEFAULT_TEXT } from "../src/testing/index.js";
import { anthropic, chat, OFFICIAL, waysToAsk } from "./support/clients.js";
import { alone, verdicts, withBackup } from "./support/harness.js";

// Faults that users of other tools have reported, each on every API.
describe.each(OFFICIAL)("$name", (client) => {
  test("an opening and then an overload: the backup answers, and the first target is on record", async () => {
    const { a, b, sdk, records } = await withBackup(client);
    a.always({ error: "overloaded", at: "opening" });
    b.always({ text: "Second." });
    expect(await sdk.streams.iterator()).toBe("Second.");
    expect(records).toMatchObject([{ outcome: "ok", target: `b/${client.model}` }]);
    expect(records[0].attempts[0]).toMatchObject({ target: `a/${client.model}`, verdict: "transient", status: 200 });
  });

  test.each(["request", "opening"])(
    "no credit, at the %s: one request, and later calls skip the target",
    async (at) => {
      const { a, b, sdk, records } = await withBackup(client);
      a.always({ error: "no_credit", at });
      for (let i = 0; i < 3; i++) expect(await sdk.streams.iterator()).toBe(DEFAULT_TEXT);
      expect([a.requests.length, b.requests.length]).toEqual([1, 3]);
      expect(verdicts(records[0])).toEqual(["unusable", "ok"]);
    },
  );

  test("half of a tool call is never usable", async () => {
    const { a, sdk } = await alone(client);
    // Google's SDK warns when a tool call is read as text.
    vi.spyOn(console, "warn").mockImplementation(() => {});
    const toolCalls = ["Seoul", "Busan", "Incheon"].map((city) => ({ name: "weather", input: { city } }));
    a.always({ toolCalls, fault: "end" });
    for (const read of Object.values(sdk.streams))
      await expect(read()).rejects.toThrow(/before the answer was complete/);
  });

  test.each(["request", "headers", "opening"])(
    "silence at the %s: a timeout, a closed socket, the backup",
    async (at) => {
      const { a, sdk, records } = await withBackup(client, { timeouts: { firstContent: 200 } });
      a.always({ fault: "stall", at });
      expect(await Promise.all(waysToAsk(sdk).map((ask) => ask()))).toEqual(waysToAsk(sdk).map(() => DEFAULT_TEXT));
      expect(records[0].attempts[0]).toMatchObject({ verdict: "transient", reason: "timeout" });
      await vi.waitFor(() => expect(new Set(a.requests.map(({ state }) => state))).toEqual(new Set(["abandoned"])));
    },
  );

  test("a slow body arrives whole, and holds its slot to its end", async () => {
    const { a, sdk, records } = await alone(client, { limits: { concurrency: 1 } });
    a.always({ durationMs: 150 });
    expect(await Promise.all([sdk.streams.iterator(), sdk.ask()])).toEqual([DEFAULT_TEXT, DEFAULT_TEXT]);
    expect(a.peak).toBe(1);
    for (const { attempts } of records) expect(attempts[0].durationMs).toBeGreaterThan(140);
  });

  test("a wait that the provider asks for holds back every call", async () => {
    const { a, jib, sdk } = await alone(client);
    a.next({ error: "rate_limit", retryAfterMs: 400 });
    const throttled = new Promise((resolve) => jib.on("attempt", resolve));
    await Promise.all([sdk.ask(), throttled.then(() => Promise.all(waysToAsk(sdk).map((ask) => ask())))]);
    const [first, ...later] = a.requests;
    expect(later).toHaveLength(1 + waysToAsk(sdk).length);
    for (const { at } of later) expect(at - first.at).toBeGreaterThanOrEqual(400);
  });

  test("an abort in the middle of a stream reaches the provider, and is recorded once", async () => {
    const { a, sdk, records } = await alone(client);
    a.always({ fault: "stall", at: "midway" });
    const controller = new AbortController();
    const reading = sdk.streams.iterator({ signal: controller.signal }).catch(() => {});
    await vi.waitFor(() => expect(a.requests[0]?.status).toBe(200));
    controller.abort();
    await reading;
    await vi.waitFor(() => expect(a.requests[0].state).toBe("abandoned"));
    expect(records).toMatchObject([{ outcome: "aborted" }]);
  });

  test("usage is the same streamed and not, with cache counts taken once", async () => {
    const { a, sdk, records } = await alone(client);
    const cacheWriteTokens = client.api === "gemini" ? 0 : 20;
    const usage = { inputTokens: 100, outputTokens: 50, cacheReadTokens: 30, cacheWriteTokens, reasoningTokens: 10 };
    a.always({ usage });
    await sdk.ask();
    await sdk.streams.iterator();
    expect(records.map((record) => record.usage)).toEqual([usage, usage]);
  });

  test("a request's own fault comes back at once, and a record holds no prompt, answer or key", async () => {
    const { a, b, sdk, records } = await withBackup(client);
    a.next({ error: "bad_request" }, {});
    await expect(sdk.ask()).rejects.toMatchObject({ status: 400 });
    await sdk.ask();
    expect([a.requests.length, b.requests.length]).toEqual([2, 0]);
    expect(JSON.stringify(records)).not.toMatch(new RegExp(`hello|key-a|caller-key|${DEFAULT_TEXT.slice(0, 12)}`));
  });

  test("a prompt that is too long moves on without benching the target", async () => {
    const { a, sdk, records } = await withBackup(client);
    a.next({ error: "context_length" });
    await sdk.ask();
    await sdk.ask();
    expect(records.map(verdicts)).toEqual([["unfit", "ok"], ["ok"]]);
  });

  test("a refusal is an answer", async () => {
    const { a, sdk, records } = await withBackup(client);
    a.always({ stop: "refusal" });
    await sdk.ask();
    await sdk.streams.iterator();
    expect(records.map(verdicts)).toEqual([["ok"], ["ok"]]);
  });
});

test("the caller sees exactly one opening", async () => {
  const { a, sdk } = await withBackup(anthropic);
  a.always({ error: "overloaded", at: "opening" });
  const types = [];
  for await (const { type } of await sdk.client.messages.create({ ...sdk.body, stream: true })) types.push(type);
  expect(types.filter((type) => type.endsWith("_start"))).toEqual(["message_start", "content_block_start"]);
});

test("[DONE] with no finish reason does not make a short answer whole", async () => {
  const { a, sdk } = await alone(chat);
  const chunk = {
    id: "1",
    object: "chat.completion.chunk",
    choices: [{ index: 0, delta: { role: "assistant", content: "Two th" } }],
  };
  a.always({
    raw: {
      headers: { "content-type": "text/event-stream" },
      body: `data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`,
    },
  });
  for (const read of Object.values(sdk.streams)) await expect(read()).rejects.toThrow(/before the answer was complete/);
});

test("an abort during a wait rejects at once with the caller's reason, and nothing more is sent", async () => {
  const { a, jib, sdk, records } = await alone(chat);
  a.next({ error: "rate_limit", retryAfterMs: 150 });
  const controller = new AbortController();
  const reason = new Error("Changed my mind.");
  jib.on("attempt", () => setImmediate(() => controller.abort(reason)));
  const init = { method: "POST", body: JSON.stringify(sdk.body), signal: controller.signal };
  await expect(jib.fetch(`${a.url}/v1/chat/completions`, init)).rejects.toBe(reason);
  await sleep(250);
  expect(a.requests).toHaveLength(1);
  expect(records).toMatchObject([{ outcome: "aborted" }]);
});

test("after the cooldown of a textbook breaker, only probes pass", async () => {
  const breaker = { failures: 5, cooldown: 200, successes: 3, whenOpen: "fail" };
  const { a, sdk } = await alone(anthropic, { breaker, retry: { maxAttempts: 1 } });
  const burst = (size) => Promise.allSettled(Array.from({ length: size }, () => sdk.ask()));
  a.always({ error: "overloaded" });
  await burst(6);
  await sleep(220);
  a.always({ delayMs: 300 });
  const results = await burst(50);
  expect(a.requests).toHaveLength(6 + 3);
  expect(results.at(-1).reason).toMatchObject({ status: 503, message: expect.stringContaining("circuit breaker") });
});
