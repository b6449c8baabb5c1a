import { cpSync, existsSync } from "node:fs";
import { describe, expect, it, vi } from "vitest";
import { DEFAULT_TEXT } from "../../src/testing/index.js";
import { everyone, openForTest, temporaryFolder } from "../support/spend-entries.js";
import { CALL_USD, chatLine, idsUpTo, linesOf, says, USAGE, workbench } from "./workbench.js";

const PRICE = { input: 1, output: 100 };
const isCreation = ({ method, path }) => method === "POST" && /batches$|:batchGenerateContent$/.test(path);
const isDownload = ({ path }) => /results$|content$|:download/.test(path);
const promptsOf = (count) => idsUpTo(count).map((id) => JSON.stringify({ id, prompt: `<${id}>`, max_tokens: 100 }));

/** Gives each reply once, to the first requests that pass. */
const strike =
  (isTarget, ...replies) =>
  (request) =>
    (isTarget(request) && replies.shift()) || {};

async function setUp(model, lines, batches = {}, options = {}) {
  const prices = { m: PRICE, [model]: PRICE };
  const bench = await workbench(lines, { prices, ...options }, { apiKey: "any", batches });
  const flags = { model, providerBatch: true, appearsWithinMs: 50 };
  return {
    ...bench,
    run: (more = {}, started?) => bench.run({ ...flags, ...more }, bench.output, started),
    /** Interrupts the run once the provider has a batch. */
    submit: (more = {}) =>
      bench.run({ ...flags, ...more }, bench.output, async ({ stop }) => {
        await vi.waitUntil(() => bench.provider.requests.some(isCreation), { interval: 2 });
        stop.request({ code: "interrupted", message: "" });
      }),
    sizes: () => bench.provider.batches.map(({ lineIds }) => lineIds.length),
    live: () => bench.provider.requests.filter(({ api }) => api !== "other"),
  };
}

describe.each(["claude-haiku-4-5", "gpt-4o-mini", "gemini-2.5-flash"])("a provider's batch for %s", (model) => {
  it("gives what a live run does at half the price, and sends again what failed in passing", async () => {
    const bench = await setUp(model, promptsOf(4));
    const unlucky = strike((request) => says(request, "<id-1>"), { error: "overloaded" });
    bench.provider.always((request) => {
      if (says(request, "<id-2>")) return { error: "bad_request" };
      return says(request, "<id-3>") ? { error: "server_error" } : { usage: USAGE, ...unlucky(request) };
    });
    expect((await bench.run()).progress).toMatchObject({ answered: 2, refused: 1, failed: 1, remaining: 0 });
    expect([bench.sizes(), bench.live(), bench.ids(".failed")]).toEqual([[4, 2, 1], [], ["id-3"]]);
    expect(bench.results().find(({ custom_id }) => custom_id === "id-1")).toMatchObject({
      response: { body: { choices: [{ message: { content: DEFAULT_TEXT } }] } },
      cost_usd: CALL_USD / 2,
      attempts: 2,
    });
    expect(existsSync(`${bench.output}.batches`)).toBe(false);
  });

  it.each([
    ["its reply is lost", { fault: "reset", at: "headers" }],
    ["a proxy answers 500 after it", { error: "server_error", at: "headers" }],
    ["it never arrives", { fault: "reset" }],
  ])("is created once though %s, and collected once though a download breaks", async (_what, reply) => {
    const [creation, download] = [strike(isCreation, reply), strike(isDownload, { fault: "end" })];
    const control = (request) => ({ ...creation(request), ...download(request) });
    const bench = await setUp(model, promptsOf(6), { control });
    await bench.run();
    expect([bench.sizes(), bench.ids()]).toEqual([[6], idsUpTo(6)]);
  });

  it("is cancelled at the deadline, and what is not back is run live", async () => {
    const bench = await setUp(model, promptsOf(3));
    bench.provider.always((request) => (request.batch && says(request, "<id-1>") ? { fault: "stall" } : {}));
    await bench.run({ deadline: Date.now() + 400 });
    expect([bench.provider.batches.map(({ state }) => state), bench.ids()]).toEqual([["cancelled"], idsUpTo(3)]);
    // Gemini gives no results for a batch that it did not finish.
    expect(bench.live()).toHaveLength(model.startsWith("gemini") ? 3 : 1);
  });

  it("is sent again as far as it expired", async () => {
    const bench = await setUp(model, promptsOf(3), { expiresAfterMs: 0 });
    bench.provider.always(strike((request) => says(request, "<id-1>"), { fault: "stall" }));
    await bench.run();
    expect([bench.sizes(), bench.ids()]).toEqual([[3, model.startsWith("gemini") ? 3 : 1], idsUpTo(3)]);
  });
});

it("does not take someone else's batch of the same size for its own at Anthropic", async () => {
  const bench = await setUp("claude-haiku-4-5", promptsOf(2));
  await bench.run();
  bench.write(promptsOf(4));
  bench.provider.next({ fault: "reset" });
  await bench.run();
  expect([bench.sizes(), bench.ids()]).toEqual([[2, 2], idsUpTo(4)]);
});

it("does not take a proxy's empty reply for a list that lacks its batch", async () => {
  const creation = strike(isCreation, { fault: "reset", at: "headers" });
  const list = strike(({ path }) => path.includes("limit="), { raw: { body: {} } }, { raw: { body: {} } });
  const bench = await setUp("m", linesOf(2), { control: (request) => ({ ...creation(request), ...list(request) }) });
  await bench.run();
  expect([bench.sizes(), bench.ids()]).toEqual([[2], idsUpTo(2)]);
});

it("takes a body in any API to any provider, and answers in the API that was asked", async () => {
  const line = (custom_id, url, body) => JSON.stringify({ custom_id, url, body });
  const messages = [{ role: "user", content: "Hi" }];
  const bench = await setUp("m", [
    line("a", "/v1/messages", { model: "openai/gpt-4o-mini", max_tokens: 50, messages }),
    line("b", "/v1/responses", { model: "gemini/gemini-2.5-flash", input: "Hi" }),
    line("c", "/v1/responses", { model: "gpt-4o-mini", input: "Hi", stream: true }),
    line("d", "/v1/embeddings", { model: "text-embedding-3-small", input: "Hi" }),
    line("e", "/v1/messages", { model: "claude-haiku-4-5", max_tokens: 50, messages }),
  ]);
  expect((await bench.run()).progress).toMatchObject({ answered: 5, unpriced: 0 });
  const kinds = bench.results().map(({ custom_id, response: { body } }) => `${custom_id} ${body.object ?? body.type}`);
  expect([kinds.sort(), bench.live()]).toEqual([["a message", "b response", "c response", "d list", "e message"], []]);
});

it("has one model to a batch, and makes them smaller until the provider's queue takes them", async () => {
  const bench = await setUp("m", [...linesOf(8), chatLine("other", "Hi", "n")], { maxQueued: 4 });
  expect((await bench.run()).progress).toMatchObject({ answered: 9 });
  expect(bench.provider.batches.flatMap(({ requests }) => requests)).toHaveLength(9);
});

it("keeps its reservation while no run is alive, and books the real cost once", async () => {
  const store = temporaryFolder();
  const options = { store, budgets: [{ usd: 1, per: "total" }] };
  const bench = await setUp("m", linesOf(10), { durationMs: 400 }, options);
  expect((await bench.submit()).progress).toMatchObject({ submitted: 10, answered: 0 });
  const { spent, reserved } = await everyone(openForTest(store));
  expect([spent, reserved >= 5e9 * CALL_USD, reserved < 6e9 * CALL_USD]).toEqual([0, true, true]);

  // Even a live run waits for the lines that are at the provider.
  await bench.run({ providerBatch: false });
  expect([bench.sizes(), bench.live(), bench.ids()]).toEqual([[10], [], idsUpTo(10)]);
  expect(await everyone(openForTest(store))).toEqual({ spent: Math.round(5e9 * CALL_USD), reserved: 0 });
});

it("submits no more than --budget affords, across runs, and more as reservations come free", async () => {
  const bench = await setUp("m", linesOf(40), { durationMs: 100 });
  await bench.submit({ budgetUsd: 0.1 });
  const { earlyEnd, progress } = await bench.run({ budgetUsd: 0.1 });
  expect([earlyEnd?.code, progress.answered, bench.sizes()]).toEqual(["budget_exceeded", 22, [19, 2, 1]]);
  expect(progress.spentUsd).toBeCloseTo(11 * CALL_USD, 9);
});

it("keeps the answer to a line that was edited while it was at the provider", async () => {
  const bench = await setUp("m", linesOf(2), { durationMs: 100 });
  await bench.submit();
  bench.write([chatLine("id-0"), chatLine("id-1", "edited")]);
  await expect(bench.run()).rejects.toThrow("is in a provider's batch");
  await bench.run({ rerunChanged: true });
  expect([bench.sizes(), bench.ids(), bench.ids(".replaced")]).toEqual([[2, 1], idsUpTo(2), ["id-1"]]);
});

it("pays once for lines with no id that are moved while they are at the provider", async () => {
  const prompts = (...words) => words.map((prompt) => JSON.stringify({ prompt }));
  const bench = await setUp("gpt-4o-mini", prompts("a", "b", "b", "c"), { durationMs: 100 });
  bench.provider.always(({ body }) => ({ text: body.messages[0].content }));
  await bench.submit();
  // As if the run that collects them were killed before it could forget the batch.
  cpSync(`${bench.output}.batches`, `${bench.output}.kept`, { recursive: true });
  bench.write(prompts("new", "c", "b", "b", "a"));
  await bench.run();
  cpSync(`${bench.output}.kept`, `${bench.output}.batches`, { recursive: true });
  await bench.run();
  const answers = bench
    .results()
    .map(({ custom_id, response }) => custom_id + response.body.choices[0].message.content);
  expect(answers.sort()).toEqual(["line-1new", "line-2c", "line-3b", "line-4b", "line-5a"]);
  expect(bench.sizes()).toEqual([4, 1]);
});

it("waits for a batch that is slow to be listed, and counts that wait across runs", async () => {
  const creation = strike(isCreation, { fault: "reset" });
  const bench = await setUp("m", linesOf(2), { control: creation });
  const looks = () => bench.provider.requests.filter(({ path }) => path.includes("limit=")).length;
  await bench.run({ appearsWithinMs: undefined }, async ({ stop }) => {
    await vi.waitUntil(() => looks() >= 2, { timeout: 10_000 });
    stop.request({ code: "interrupted", message: "" });
  });
  expect(bench.sizes()).toEqual([]);
  const before = looks();
  await bench.run({ appearsWithinMs: 100 });
  expect([looks() - before, bench.sizes()]).toEqual([1, [2]]);
});

it("reads on past an empty page of the provider's list", async () => {
  const creation = strike(isCreation, { fault: "reset", at: "headers" });
  const control = (request) =>
    request.path.endsWith("pageSize=100") ? { raw: { body: { nextPageToken: "0" } } } : creation(request);
  const bench = await setUp("gemini-2.5-flash", promptsOf(2), { control });
  await bench.run();
  expect([bench.sizes(), bench.ids()]).toEqual([[2], idsUpTo(2)]);
});

it("stops at a bad key, and refuses a provider with no batch API before anything is sent", async () => {
  const bench = await setUp("m", linesOf(2), { control: () => ({ error: "bad_key" }) });
  expect((await bench.run()).earlyEnd?.code).toBe("bad_key");

  const providers = { local: { api: "openai-chat", baseUrl: bench.provider.url } };
  const local = await setUp("local/m", promptsOf(1), {}, { providers });
  await expect(local.run()).rejects.toThrow("local/m has no batch API");
});
