import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { wireApiAt } from "../src/apis/index.js";
import { DEFAULT_TEXT } from "../src/testing/index.js";
import { anthropic, chat, OFFICIAL } from "./support/clients.js";
import { alone, server, stormjib, withBackup } from "./support/harness.js";

const usage = { inputTokens: 1000, outputTokens: 500 };
/** At 3 and 15 dollars a million, as `claude-sonnet-4-6` is. */
const CALL_USD = 0.0105;
const priced = (model) => ({ prices: { [model]: { input: 3, output: 15 } } });
const budgeted = (...budgets) => ({ store: "memory", budgets });

/** A call that is bounded at a little over `CALL_USD`. */
function boundedCall({ client, body }, tenant = "default", more = {}) {
  const messages = [{ role: "user", content: "x".repeat(1000) }];
  return client.messages.create(
    { ...body, max_tokens: 500, messages, ...more },
    { headers: { "x-stormjib-tenant": tenant } },
  );
}

describe.each(OFFICIAL)("$name", (client) => {
  test("streamed and unstreamed calls cost the same, and are all booked", async () => {
    const { a, jib, sdk, records } = await alone(client, priced(client.model));
    a.always({ usage });
    const ways = [sdk.ask, ...Object.values(sdk.streams)];
    for (const ask of ways) await ask();
    expect(records.map(({ costUsd, estimated }) => [costUsd, estimated])).toEqual(ways.map(() => [CALL_USD, false]));
    const spend = await jib.spend();
    expect(spend).toMatchObject({
      calls: ways.length,
      reservedUsd: 0,
      byModel: { [client.model]: { calls: ways.length } },
    });
    expect(spend.spentUsd).toBeCloseTo(ways.length * CALL_USD, 9);
  });

  test("a caller who leaves mid-stream gets one record, with the output estimated", async () => {
    const { a, sdk, records } = await alone(client, priced(client.model));
    a.always({ usage, text: "word ".repeat(90), fault: "stall", at: "midway" });
    await sdk.streams.iterator({ signal: AbortSignal.timeout(150) }).catch(() => {});
    expect(records).toMatchObject([{ outcome: "aborted", estimated: true }]);
    if (client === anthropic) expect(records[0].usage.inputTokens).toBe(1000);
    expect(records[0].usage.outputTokens).toBeGreaterThanOrEqual(client.api === "gemini" ? 1 : 55);
    expect(records[0].costUsd).toBeGreaterThan(0);
  });

  test("a spent budget is a 402 in the caller's own format, and nothing is sent", async () => {
    const { a, sdk, records } = await alone(client, budgeted({ usd: 0.000001, per: "day", name: "tiny" }));
    await expect(sdk.ask()).rejects.toMatchObject({
      status: 402,
      message: expect.stringMatching(/tiny.*\$0\.000001 left.*resets at/),
    });
    expect([a.requests, records[0].attempts, records[0].reason]).toEqual([[], [], "budget_exceeded"]);
  });
});

describe("cost", () => {
  async function costOf(client, answer, options = {}) {
    const { a, jib, records } = await alone(client, options);
    const path = client === anthropic ? "/v1/messages" : "/v1/chat/completions";
    a.always({ raw: { body: answer } });
    const { body } = client.connect(a.url, undefined);
    const response = await jib.fetch(a.url + path, {
      method: "POST",
      headers: { "anthropic-version": "2023-06-01" },
      body: JSON.stringify(body),
    });
    expect(response.headers.get("x-stormjib-cost-usd")).toBe(records[0].costUsd?.toString() ?? null);
    return records[0].costUsd;
  }
  const claude = (more, model = "claude-sonnet-4-6") => ({
    model,
    content: [{ type: "text", text: "Hi" }],
    stop_reason: "end_turn",
    usage: { input_tokens: 1000, output_tokens: 500, ...more },
  });
  const advice = { type: "advisor_message", model: "claude-opus-4-8", input_tokens: 10_000, output_tokens: 2000 };
  const gpt = (more) => ({
    model: "gpt-4o",
    choices: [{ message: { content: "Hi" }, finish_reason: "stop" }],
    usage: { prompt_tokens: 1000, completion_tokens: 1000, prompt_tokens_details: { cached_tokens: 400 } },
    ...more,
  });

  test.each([
    [
      "cache reads and writes",
      anthropic,
      claude({
        cache_read_input_tokens: 10_000,
        cache_creation_input_tokens: 2000,
        cache_creation: { ephemeral_1h_input_tokens: 1000 },
      }),
      0.02325,
    ],
    ["web searches", anthropic, claude({ server_tool_use: { web_search_requests: 2 } }), 0.0305],
    ["a long context", anthropic, claude({ input_tokens: 300_000 }, "claude-sonnet-4-5"), 1.81125],
    ["the model that answered", anthropic, claude({}, "claude-haiku-4-5"), 0.0035],
    ["the batch tier", anthropic, claude({ service_tier: "batch" }), 0.00525],
    ["a region's surcharge", anthropic, claude({ inference_geo: "us" }), 0.01155],
    ["a dearer tier with no known price", anthropic, claude({ speed: "fast" }), null],
    ["an unknown model", anthropic, claude({}, "mystery"), null],
    ["an advisor's model", anthropic, claude({ output_tokens: 100, iterations: [advice] }, "claude-haiku-4-5"), 0.1015],
    ["the latest of a new model's family", anthropic, claude({}, "claude-haiku-9"), expect.toSatisfy((usd) => usd > 0)],
    ["Bedrock's name for a model", anthropic, claude({}, "anthropic.claude-sonnet-4-6"), expect.closeTo(0.011, 2)],
    ["the host's own figure", chat, gpt({ model: "acme/new", usage: { prompt_tokens: 5, cost: 0.25 } }), 0.25],
    ["the standard tier", chat, gpt({ service_tier: "default" }), 0.012],
    ["the priority tier", chat, gpt({ service_tier: "priority" }), 0.0204],
  ])("by %s", async (_, client, answer, usd) => {
    expect(await costOf(client, answer)).toEqual(usd);
  });

  test("covers failed attempts; one whose end was never learned is charged an estimate", async () => {
    const { a, jib, sdk, records } = await alone(anthropic, { timeouts: { attempt: 100 } });
    a.next({ error: "overloaded" }, { fault: "stall" }, { usage });
    await boundedCall(sdk);
    const [refused, lost, answered] = records[0].attempts.map(({ costUsd }) => costUsd);
    expect([refused, answered, records[0].estimated]).toEqual([0, CALL_USD, true]);
    expect(lost).toBeCloseTo(270 * 3e-6 + 500 * 15e-6, 4);
    expect(await jib.spend()).toMatchObject({
      calls: 1,
      spentUsd: records[0].costUsd,
      failedUsd: lost,
      estimatedUsd: lost,
    });
  });

  test("of a stream that a fallback model took over is that model's", async () => {
    const { a, sdk, records } = await alone(anthropic);
    const block = (index, content_block) => [
      { type: "content_block_start", index, content_block },
      { type: "content_block_stop", index },
    ];
    const events = [
      { type: "message_start", message: { ...claude({}, "claude-opus-4-8"), content: [], stop_reason: null } },
      ...block(0, { type: "fallback", from: { model: "claude-opus-4-8" }, to: { model: "claude-sonnet-4-6" } }),
      ...block(1, { type: "text", text: "Hi" }),
      { type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { output_tokens: 500 } },
      { type: "message_stop" },
    ];
    const body = events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");
    a.always({ raw: { headers: { "content-type": "text/event-stream" }, body } });
    await sdk.streams.iterator();
    expect(records).toMatchObject([{ model: "claude-sonnet-4-6", costUsd: CALL_USD }]);
  });

  test("is marked as estimated where a tool ran whose fee is not counted", async () => {
    const { a, sdk, records } = await alone(anthropic);
    a.always({ raw: { body: { ...claude(), container: { id: "container_1" } } } });
    await sdk.ask();
    expect(records).toMatchObject([{ costUsd: CALL_USD, estimated: true }]);
  });

  test("the loser of a hedge is booked as that", async () => {
    const { a, jib, sdk, records } = await withBackup(anthropic, { hedge: 50 });
    a.always({ usage, fault: "stall", at: "opening" });
    await sdk.streams.iterator();
    expect(records[0].attempts[0].usage.inputTokens).toBe(1000);
    expect((await jib.spend()).hedgeUsd).toBe(records[0].attempts[0].costUsd);
  });

  test("an unknown price is counted, and a call made some other way can be booked", async () => {
    const { jib, sdk } = await alone(chat);
    await sdk.client.chat.completions.create({ ...sdk.body, model: "mystery" });
    expect(await jib.charge("gpt-4o", usage, { tenant: "acme" })).toEqual({ costUsd: 0.0075 });
    expect(await jib.spend({ calls: 1 })).toMatchObject({
      spentUsd: 0.0075,
      unpriced: 1,
      recent: [{ tenant: "acme", ...usage }],
    });
    await expect(jib.charge("gpt-4o", { prompt_tokens: 5 })).rejects.toThrow("usage.prompt_tokens is not an option");
  });
});

describe("a Chat stream that does not ask for usage", () => {
  async function chunksOf({ client, body }) {
    const chunks = [];
    for await (const chunk of await client.chat.completions.create({ ...body, stream: true })) chunks.push(chunk);
    return chunks;
  }

  test("is asked for it, and the caller never sees that chunk", async () => {
    const { a, sdk, records } = await alone(chat);
    a.always({ usage });
    expect((await chunksOf(sdk)).map(({ choices }) => choices[0].delta.content ?? "").join("")).toBe(DEFAULT_TEXT);
    expect(records[0]).toMatchObject({ usage, estimated: false });
  });

  test("is asked again without, by a server that refuses, and its usage is estimated", async () => {
    const { a, sdk, records } = await alone(chat, { retry: { maxAttempts: 1 } });
    const refusal = { raw: { status: 422, body: { detail: [{ loc: ["body", "stream_options"] }] } } };
    a.always(({ body }) => (body.stream_options ? refusal : {}));
    await chunksOf(sdk);
    await chunksOf(sdk);
    expect(a.requests.map(({ status }) => status)).toEqual([422, 200, 200]);
    expect(records[1]).toMatchObject({
      estimated: true,
      usage: { outputTokens: expect.toSatisfy((tokens) => tokens > 10) },
    });
  });
});

describe("budgets", () => {
  const statuses = async (calls) => (await Promise.allSettled(calls)).map(({ reason }) => reason?.status ?? 200);

  test("200 slow calls at once do not overrun one", async () => {
    const { a, jib, sdk } = await alone(anthropic, budgeted({ usd: 0.5, per: "day" }));
    a.always({ usage, delayMs: 100 });
    const answered = (await statuses(Array.from({ length: 200 }, () => boundedCall(sdk)))).filter(
      (status) => status !== 402,
    );
    expect([a.requests.length, answered]).toEqual([47, Array(47).fill(200)]);
    expect((await jib.spend()).budgets).toMatchObject([
      { limitUsd: 0.5, spentUsd: 0.4935, reservedUsd: 0, remainingUsd: 0.0065 },
    ]);
  });

  test("of eight first calls from a tenant whose budget fits one, one is sent; other tenants have their own", async () => {
    const { a, jib, sdk } = await alone(
      anthropic,
      budgeted({ usd: 0.015, per: "month", each: "tenant" }, { usd: 1, per: "month", tenant: "big" }),
    );
    a.always({ usage, delayMs: 30 });
    const eight = (tenant) => statuses(Array.from({ length: 8 }, () => boundedCall(sdk, tenant)));
    expect(await Promise.all([eight("new"), eight("big")])).toEqual([[200, ...Array(7).fill(402)], Array(8).fill(200)]);
    expect((await jib.spend()).budgets.map(({ tenant, share }) => [tenant, share])).toEqual([
      ["new", 0.7],
      ["big", 0.084],
    ]);
  });

  test("calls that only others' reservations keep out wait for them, holding no slot", async () => {
    const { a, sdk, records } = await alone(anthropic, {
      ...budgeted({ usd: 0.02, per: "total", tenant: "small" }),
      limits: { concurrency: 2 },
    });
    a.always({ usage: { inputTokens: 10, outputTokens: 10 }, delayMs: 30 });
    const calls = [...Array.from({ length: 5 }, () => boundedCall(sdk, "small")), boundedCall(sdk, "free")];
    expect(await statuses(calls)).toEqual(Array(6).fill(200));
    expect(records.findIndex(({ tenant }) => tenant === "free")).toBeLessThan(3);
    expect(records.map(({ attempts }) => attempts.length)).toEqual(Array(6).fill(1));
  });

  test("a wait for money ends at an abort or a deadline, and leaves nothing reserved", async () => {
    const { a, jib, sdk } = await alone(anthropic, budgeted({ usd: 0.003, per: "day" }));
    a.always({ usage: { inputTokens: 1, outputTokens: 1 }, delayMs: 300 });
    const calls = [
      sdk.ask(),
      sdk.ask({ signal: AbortSignal.timeout(80) }).catch(() => "left"),
      sdk.ask({ headers: { "x-stormjib-timeout": "80" } }),
    ];
    expect(await statuses(calls)).toEqual([200, 200, 504]);
    await expect(calls[2]).rejects.toThrow("waited for money");
    expect([a.requests.length, (await jib.spend()).reservedUsd]).toEqual([1, 0]);
  });

  test("a call that cannot fit goes to a cheaper target, or is told the cap with which it would", async () => {
    const routes = { [anthropic.model]: [`a/${anthropic.model}`, "b/claude-haiku-4-5"] };
    const { sdk, records } = await withBackup(anthropic, { ...budgeted({ usd: 0.008, per: "day" }), routes });
    const refusal = await boundedCall(sdk, "default", { max_tokens: 5000 }).catch(({ message }) => message);
    const fitting = Number(/max_tokens set to (\d+)/.exec(refusal)[1]);
    await boundedCall(sdk, "default", { max_tokens: fitting + 2 });
    expect(records[1]).toMatchObject({
      target: "b/claude-haiku-4-5",
      skipped: [{ reason: expect.stringContaining("budget") }],
    });
  });

  test("an unknown price is refused with the line to add; 0 is a price; a soft budget only reports", async () => {
    const ask = async (options) => {
      const { jib, sdk } = await alone(chat, options);
      await sdk.client.chat.completions.create({ ...sdk.body, model: "qwen" });
      return (await jib.spend()).budgets[0];
    };
    const none = { usd: 0, per: "day" };
    await expect(ask(budgeted(none))).rejects.toThrow('prices: { "qwen": { input: 0, output: 0 } }');
    expect(await ask({ ...budgeted(none), prices: { qwen: { input: 0, output: 0 } } })).toMatchObject({ spentUsd: 0 });
    expect(
      (await ask({ ...budgeted({ usd: 1e-6, per: "day", soft: true }), ...priced("qwen") })).share,
    ).toBeGreaterThan(1);
  });

  test("a new version of a known family is called, with one alert", async () => {
    const { jib, sdk, records } = await alone(anthropic, budgeted({ usd: 1, per: "day" }));
    const alerts = [];
    jib.on("alert", (alert) => alerts.push(alert));
    for (const _ of ["first", "again"]) {
      await boundedCall(sdk, "default", { model: "claude-sonnet-9" });
      await jib.flush();
    }
    expect(records).toMatchObject([{ estimated: true }, { estimated: true }]);
    expect(alerts).toMatchObject([
      { name: "price_estimated", message: expect.stringContaining('prices: { "claude-sonnet-9"') },
    ]);
  });

  test("a small call passes a large one that waits, which the report shows", async () => {
    const { a, jib, sdk, records } = await alone(anthropic, budgeted({ usd: 0.02, per: "day" }));
    a.always(({ body }) => ({ usage: { inputTokens: 1, outputTokens: 1 }, delayMs: body.max_tokens > 10 ? 300 : 0 }));
    const large = [boundedCall(sdk, "first"), boundedCall(sdk, "second")];
    await expect.poll(async () => (await jib.spend()).budgets[0].waiting, { interval: 5 }).toBe(1);
    await Promise.all([...large, boundedCall(sdk, "small", { max_tokens: 10 })]);
    expect(records.map(({ tenant }) => tenant)).toEqual(["small", "first", "second"]);
  });

  test("a long prompt is not refused for its bytes alone, unless each may be a token", async () => {
    const { sdk } = await alone(anthropic, budgeted({ usd: 0.2, per: "day" }));
    const saying = (content) => boundedCall(sdk, "default", { messages: [{ role: "user", content }] });
    expect(await statuses([saying("7,".repeat(50_000)), saying("reef the sail ".repeat(7000))])).toEqual([402, 200]);
  });

  test.each([
    ["digits between spaces", "7 ", 1],
    ["hex", "9f3ac07be1d4", 0.9],
    ["base64", "qZx8vKw+jb3Rzt/m", 0.8],
    ["a sequence of bases", "gattacacgt", 0.5],
    ["letters that make no words", "qzx vkw jbz ", 0.7],
    ["emoji", "🦩", 0.75],
  ])("a prompt of %s is refused if its tokens would pass the budget", async (_, piece, tokensPerByte) => {
    const { a, sdk } = await alone(anthropic, budgeted({ usd: 0.2, per: "day" }));
    const content = piece.repeat(0.201 / 3e-6 / tokensPerByte / Buffer.byteLength(piece));
    expect(await statuses([boundedCall(sdk, "default", { messages: [{ role: "user", content }] })])).toEqual([402]);
    expect(a.requests).toEqual([]);
  });

  test.each([
    ["Chinese", "风暴帆在大风中使用", 9],
    ["digits", "31415926535", 11],
    ["emoji", "🦩🦩🦩🦩", 10],
  ])("a stream of %s ends before its tokens pass the budget", async (_, piece, tokens) => {
    const { jib, records } = stormjib({ ...budgeted({ usd: 0.03, per: "day" }), ...priced(chat.model) });
    const { url } = await server(async (_, response) => {
      const chunk = { id: "c", choices: [{ index: 0, delta: { content: piece.repeat(5) } }] };
      response.writeHead(200, { "content-type": "text/event-stream" });
      for (; !response.destroyed; await sleep(2)) response.write(`data: ${JSON.stringify(chunk)}\n\n`);
    });
    const { client, body } = chat.connect(url, jib.fetch);
    const stream = await client.chat.completions.create({ ...body, max_tokens: 16_000, stream: true });
    let received = 0;
    await expect(async () => {
      for await (const _ of stream) received += 5 * tokens;
    }).rejects.toThrow("ran out");
    expect(records).toMatchObject([{ reason: "budget_exceeded" }]);
    expect(received * 15e-6).toSatisfy((usd) => usd > 0.018 && usd < 0.0303);
  });

  test.each([
    ["stop", 200],
    ["length", 402],
  ])("under a lowered cap, several choices of which the last ends with %s are a %i", async (last, status) => {
    const { a, sdk } = await alone(chat, { ...budgeted({ usd: 0.3, per: "day" }), ...priced(chat.model) });
    const choices = ["stop", "stop", last].map((finish_reason) => ({ message: { content: "Hi" }, finish_reason }));
    a.always({ raw: { body: { choices, usage: { prompt_tokens: 10, completion_tokens: 9000 } } } });
    expect(await statuses([sdk.client.chat.completions.create({ ...sdk.body, n: 3 })])).toEqual([status]);
    expect(a.requests).toHaveLength(1);
  });

  test("a refusal suggests no cap that is below the call's thinking budget", async () => {
    const { sdk } = await alone(anthropic, budgeted({ usd: 0.05, per: "day" }));
    const more = { max_tokens: 16_000, thinking: { type: "enabled", budget_tokens: 8000 } };
    await expect(boundedCall(sdk, "default", more)).rejects.toMatchObject({
      status: 402,
      message: expect.not.stringContaining("would fit"),
    });
  });

  test("an inline image is reserved for as an image, not by its bytes", async () => {
    const { sdk } = await alone(anthropic, budgeted({ usd: 0.05, per: "day" }));
    const image = { type: "image", source: { type: "base64", media_type: "image/png", data: "A".repeat(1_000_000) } };
    expect(await statuses([boundedCall(sdk, "default", { messages: [{ role: "user", content: [image] }] })])).toEqual([
      200,
    ]);
  });

  test("a daily one resets at midnight in its time zone", async () => {
    vi.useFakeTimers({ toFake: ["Date"], now: new Date("2027-03-27T22:59:00Z") });
    onTestFinished(() => vi.useRealTimers());
    const { a, jib, sdk } = await alone(anthropic, {
      ...budgeted({ usd: 0.015, per: "day" }, { usd: 9, per: "month" }),
      timeZone: "Europe/Oslo",
    });
    a.always({ usage });
    await boundedCall(sdk);
    await expect(boundedCall(sdk)).rejects.toThrow("2027-03-27T23:00:00.000Z");
    vi.setSystemTime(new Date("2027-03-27T23:00:00Z"));
    await boundedCall(sdk);
    expect((await jib.spend()).budgets).toMatchObject([
      { spentUsd: CALL_USD, resetsAt: "2027-03-28T22:00:00.000Z" },
      { spentUsd: 2 * CALL_USD, resetsAt: "2027-03-31T22:00:00.000Z" },
    ]);
  });
});

describe.each(OFFICIAL)("$name, when money is short", (client) => {
  const capIn = ({ raw }) => Number(/"max_?\w*tokens":(\d+)/i.exec(raw.toString())[1]);
  /** Sends the SDK's own request with a cap of 64,000. */
  async function underBudget(usd) {
    const setup = await alone(client, { ...budgeted({ usd, per: "day" }), ...priced(client.model) });
    const withCap = (url, init) => {
      const body = JSON.parse(init.body);
      const cap = wireApiAt(new URL(url).pathname, new URL(url).search, {}).capAt(64_000, body, client.model);
      return setup.jib.fetch(url, { ...init, body: JSON.stringify({ ...body, ...cap }) });
    };
    return { ...setup, sdk: client.connect(setup.a.url, withCap) };
  }

  test("a cap is lowered only if it does not fit, and an answer that ours cut is never passed on", async () => {
    const { a, sdk, records } = await underBudget(1);
    const using = (outputTokens) => ({ usage: { inputTokens: 10, outputTokens } });
    a.next(using(4000), using(100));
    a.always((request) => using(capIn(request)));
    await sdk.ask();
    await sdk.ask();
    await expect(sdk.ask()).rejects.toMatchObject({ status: 402 });
    expect(a.requests.map(capIn).map((cap) => Math.floor(cap / 1000))).toEqual([64, 62, 62]);
    expect(records[2]).toMatchObject({ reason: "budget_exceeded", costUsd: expect.closeTo(0.938, 2) });
  });

  test("a stream begins with what is left, and ends with the budget's error when that is used", async () => {
    const { a, jib, sdk, records } = await underBudget(0.02);
    await sdk.streams.iterator();
    a.always({ text: "word ".repeat(4000), fault: "stall", at: "midway" });
    await expect(sdk.streams.iterator()).rejects.toThrow();
    expect(records).toMatchObject([
      { outcome: "ok" },
      { outcome: "failed", reason: "budget_exceeded", estimated: true },
    ]);
    expect(await jib.spend()).toMatchObject({ spentUsd: expect.closeTo(0.02, 2), reservedUsd: 0 });
  });
});

describe("tags and control headers", () => {
  test("tags reach the record and the report", async () => {
    const { a, jib, sdk, records } = await alone(anthropic);
    a.always({ usage });
    await sdk.ask({ headers: { "x-stormjib-tags": "feature=chat, user=J%C3%B8rn" } });
    await sdk.ask();
    expect(records.map(({ tags }) => tags)).toEqual([{ feature: "chat", user: "Jørn" }, {}]);
    expect((await jib.spend({ by: "user" })).groups).toMatchObject([
      { key: { user: "" }, spentUsd: CALL_USD },
      { key: { user: "Jørn" }, spentUsd: CALL_USD },
    ]);
  });

  test.each([
    ["x-stormjib-tennant", "acme", "There is no header"],
    ["x-stormjib-tags", "chat", "a value of 1 to 128 characters"],
    ["x-stormjib-tags", "model=mine", "which reports use"],
  ])("%s: %s is a 400", async (name, value, words) => {
    const { a, sdk } = await alone(anthropic);
    await expect(sdk.ask({ headers: { [name]: value } })).rejects.toThrow(words);
    expect(a.requests).toEqual([]);
  });
});

describe("no way round a budget", () => {
  const answer = (more) => ({
    raw: {
      body: {
        model: "gpt-4o",
        choices: [{ message: { content: "word ".repeat(400) }, finish_reason: "stop" }],
        ...more,
      },
    },
  });

  test("usage of all zeros is estimated, and thinking that shows only in the total is charged", async () => {
    const { a, sdk, records } = await alone(chat);
    a.next(
      answer({ usage: { prompt_tokens: 0, completion_tokens: 0 } }),
      answer({ usage: { prompt_tokens: 10, completion_tokens: 100, total_tokens: 910 } }),
    );
    await sdk.ask();
    await sdk.ask();
    expect(records).toMatchObject([
      { estimated: true, usage: { outputTokens: 500 } },
      { estimated: false, usage: { outputTokens: 900 } },
    ]);
  });

  test("a dearer tier that the account imposes is reserved for from then on", async () => {
    const { a, sdk } = await alone(chat, budgeted({ usd: 0.03, per: "day" }));
    a.always(answer({ service_tier: "priority", usage: { prompt_tokens: 10, completion_tokens: 1000 } }));
    const ask = () => sdk.client.chat.completions.create({ ...sdk.body, max_tokens: 1000 });
    await ask();
    await expect(ask()).rejects.toMatchObject({ status: 402 });
  });

  test("tool input that looks like an image, and the larger of two caps, are reserved for in full", async () => {
    const { a, jib, sdk } = await alone(anthropic, budgeted({ usd: 0.05, per: "day" }));
    const call = { type: "tool_use", id: "t", name: "draw", input: { type: "image", data: "x".repeat(100_000) } };
    await expect(
      boundedCall(sdk, "default", { messages: [{ role: "assistant", content: [call] }] }),
    ).rejects.toMatchObject({ status: 402 });
    const { client, body } = chat.connect(a.url, jib.fetch);
    await expect(
      client.chat.completions.create({ ...body, n: 2, max_tokens: 9000, max_completion_tokens: 1 }),
    ).rejects.toMatchObject({ status: 402 });
  });

  test("what may cost and cannot be metered is refused, unless the budget allows it", async () => {
    const paths = ["completions", "audio/speech", "images/generations", "batches", "some/new/thing", "files"];
    const statusesUnder = async (more) => {
      const { a, jib } = await alone(chat, budgeted({ usd: 1, per: "day", ...more }));
      a.always({ raw: { body: {} } });
      const post = (path) => jib.fetch(`${a.url}/v1/${path}`, { method: "POST", body: '{"model":"dall-e-3"}' });
      const responses = await Promise.all(paths.map(post));
      return { statuses: responses.map(({ status }) => status), text: await responses[0].text(), jib };
    };
    expect(await statusesUnder()).toMatchObject({
      statuses: [402, 402, 402, 402, 402, 200],
      text: expect.stringContaining("allowUnmetered: true"),
    });
    const { statuses, jib } = await statusesUnder({ allowUnmetered: true });
    expect(await jib.charge("whisper-1", { inputTokens: 1 })).toEqual({ costUsd: null });
    expect([statuses, (await jib.spend()).unpriced]).toEqual([Array(6).fill(200), 6]);
  });

  test.each([
    ["PATCH", "/v1beta/cachedContents/c", 402],
    ["POST", "/v1/vector_stores/v/files", 402],
    ["DELETE", "/v1beta/cachedContents/c", 200],
  ])("storage that is paid for by time: %s %s is a %i", async (method, path, status) => {
    const { a, jib } = await alone(chat, budgeted({ usd: 1, per: "day" }));
    a.always({ raw: { body: {} } });
    expect(await jib.fetch(a.url + path, { method, body: "{}" })).toMatchObject({ status });
  });

  test("images and transcripts are priced from their usage, and stop at the budget", async () => {
    const { a, jib, sdk, records } = await alone(chat, budgeted({ usd: 0.8, per: "day" }));
    const { images, audio } = sdk.client;
    const file = new File([new Uint8Array(200_000)], "talk.mp3");
    const heard = {
      type: "tokens",
      input_tokens: 1000,
      output_tokens: 100,
      input_token_details: { audio_tokens: 900 },
    };
    const drawn = { input_tokens: 100, output_tokens: 4000, input_tokens_details: { image_tokens: 50 } };
    const usages = [heard, { type: "duration", seconds: 60 }, drawn];
    a.next(...usages.map((usage) => ({ raw: { body: { text: "Hi", data: [], usage } } })));
    await audio.transcriptions.create({ model: "gpt-4o-transcribe", file });
    await audio.transcriptions.create({ model: "whisper-1", file });
    await images.generate({ model: "gpt-image-1", prompt: "A sail" });
    await expect(images.generate({ model: "gpt-image-1", prompt: "A sail" })).rejects.toMatchObject({ status: 402 });
    expect(records.slice(0, 3).map(({ costUsd }) => costUsd)).toEqual([0.00665, 0.006, 0.16075]);
    expect(await jib.spend()).toMatchObject({ spentUsd: 0.1734, reservedUsd: 0, estimatedUsd: 0 });
  });

  test("calls that arrive one by one at a contested budget on disk all get their turn", async () => {
    const store = await mkdtemp(join(tmpdir(), "stormjib-"));
    onTestFinished(() => rm(store, { recursive: true }));
    const { a, sdk } = await alone(anthropic, { store, budgets: [{ usd: 0.035, per: "day" }] });
    a.always({ usage: { inputTokens: 1, outputTokens: 1 }, delayMs: 10 });
    await Promise.all(Array.from({ length: 60 }, (_, index) => sleep(2 * index).then(() => boundedCall(sdk))));
    expect(a.requests).toHaveLength(60);
  });
});
