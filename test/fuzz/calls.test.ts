import fc from "fast-check";
import { expect, test } from "vitest";
import { createStormjib } from "../../src/index.js";
import { predefinedAt } from "../support/doors.js";
import { closedUrl } from "../support/harness.js";
import { fuzz } from "./fuzz.js";
import { requestHeaders, responseHeaders } from "./headers.js";
import { edits, mutated, written } from "./mutations.js";
import { HEADERS, PAIRS, SAMPLES, streamOf } from "./samples.js";

const PROVIDERS = {
  messages: { api: "anthropic" },
  chat: { api: "openai-chat" },
  responses: { api: "openai", prefer: "responses" },
  gemini: { api: "gemini" },
};
const wire = fc.constantFrom(...SAMPLES);
const setting = fc.record({
  from: wire,
  to: wire,
  stream: fc.boolean(),
  recover: fc.constantFrom("fail", "buffer", "continue"),
  budgets: fc.constantFrom([], [{ usd: 100, per: "day", each: "tenant" }]),
});

/** One call through a fresh engine whose `fetch` is `reply`. It must end, on one record, with sound sums. Gives its outcome. */
async function call(
  url,
  { from, to, stream, recover, budgets },
  { body = from.plain(stream), headers, reply, timeouts },
) {
  const jib = createStormjib({
    providers: { ...predefinedAt(url), only: { ...PROVIDERS[to.name], baseUrl: url, apiKey: "provider-key" } },
    routes: { m: ["only/priced"] },
    prices: { priced: { input: 3, output: 15 }, m: { input: 3, output: 15 } },
    retry: { maxAttempts: 2, baseDelay: 0, maxDelay: 0, maxWait: 5 },
    timeouts,
    store: "memory",
    stream: { recover },
    budgets,
    fetch: async () => reply(),
  });
  const records = [];
  jib.on("call", (record) => records.push(record));
  const init = { method: "POST", headers: { ...HEADERS, ...headers }, body: written(body) };
  const response = await jib.fetch(url + from.path(stream), init);
  const broke = await response.text().then(
    () => false,
    () => true,
  );
  const { spentUsd, reservedUsd } = await jib.spend();
  await jib.close();

  expect(records).toHaveLength(1);
  const [{ outcome, attempts, usage }] = records;
  expect(outcome).toBe(response.ok && !broke ? "ok" : "failed");
  // The `fetch` never fails, so this would be an exception of ours, taken for the network's.
  expect(attempts.map(({ reason }) => reason)).not.toContain("connection_lost");
  for (const amount of [...Object.values(usage), Math.round(spentUsd * 1e9)])
    expect(amount).toSatisfy(Number.isSafeInteger);
  expect(reservedUsd).toBe(0);
  return outcome;
}

const healthy = ({ to, stream }, init?) => new Response(stream ? streamOf(to.streams[0]) : written(to.answer), init);

test.each(PAIRS)("the sample request from $pair is answered, whole and streamed", async ({ from, to }) => {
  const url = await closedUrl();
  for (const stream of [false, true]) {
    const setting = { from, to, stream, recover: "fail", budgets: [] };
    expect(await call(url, setting, { body: from.request(stream), reply: () => healthy(setting) })).toBe("ok");
  }
});

test("a mutated request gets a response and a record", async () => {
  const url = await closedUrl();
  const headers = fc.oneof({ weight: 3, arbitrary: fc.constant({}) }, { weight: 1, arbitrary: requestHeaders });
  await fuzz(
    80,
    { setting, edits, headers, isCut: fc.boolean() },
    async ({ setting, edits, headers, isCut }, met) => {
      const body = mutated(setting.from.request(setting.stream), edits);
      const cut = () => new Response(streamOf(setting.to.streams[1].slice(0, -4)));
      met(await call(url, setting, { body, headers, reply: isCut ? cut : () => healthy(setting) }));
    },
    { ok: 0.08, failed: 0.1 },
  );
});

test("a mutated answer, stream or error gives a response and a record", async () => {
  const url = await closedUrl();
  const status = fc.constantFrom(200, 200, 200, 400, 429, 503);
  await fuzz(
    120,
    { setting, edits, status, which: fc.nat(2) },
    async ({ setting, edits, status, which }, met) => {
      const { streams, answer, error } = setting.to;
      const body =
        setting.stream && status === 200
          ? streamOf(mutated(streams[which], edits))
          : written(mutated(status === 200 && which > 0 ? answer : error, edits));
      met(await call(url, setting, { reply: () => new Response(body, { status }) }));
    },
    { ok: 0.1, failed: 0.3 },
  );
});

test("any response headers give a response and a record", async () => {
  const url = await closedUrl();
  await fuzz(
    40,
    { setting, headers: responseHeaders, status: fc.constantFrom(200, 429) },
    async ({ setting, ...init }, met) => {
      // Only a deadline bounds the wait for a limit that headers say is used up.
      met(await call(url, setting, { reply: () => healthy(setting, init), timeouts: { call: 200 } }));
    },
    { ok: 0.15, failed: 0.15 },
  );
});
