import { expect, onTestFinished, test } from "vitest";
import { Instance } from "../src/instance.js";
import { LlmRequest } from "../src/llm/request.js";
import { loadPrices } from "../src/spend/prices.js";
import { systemClock } from "../src/util/clock.js";
import { anthropic, chat } from "./support/clients.js";
import { alone, provider, stormjib } from "./support/harness.js";
import { VirtualClock } from "./support/virtual-clock.js";

await loadPrices();

const post = (jib, url, body) => jib.fetch(url, { method: "POST", body: JSON.stringify(body) });
const hello = { model: "gpt-4o", messages: [{ role: "user", content: "Hi" }] };
const request = (origin, path, body) =>
  new LlmRequest({ method: "POST", origin, path, headers: {}, body: JSON.stringify(body) });

function engineWith(options, clock = systemClock) {
  const instance = new Instance(options, clock);
  onTestFinished(() => instance.close());
  return instance.engine;
}

test("an unstreamed answer is a real Response", async () => {
  const { a, jib } = await alone(chat);
  a.next({ text: "Real." });
  const response = await post(jib, `${a.url}/v1/chat/completions`, hello);
  expect(Object.getPrototypeOf(response)).toBe(Response.prototype);
  expect(await Response.prototype.text.call(response)).toContain("Real.");
});

test("a limit on one route to a target is kept, and holds up no other route", async () => {
  const a = await provider();
  const { jib } = stormjib({
    providers: { a: { api: "openai", baseUrl: `${a.url}/v1` } },
    routes: { slow: [{ target: "a/gpt-4o", limits: { requestsPerMinute: 6, concurrency: 1 } }], free: ["a/gpt-4o"] },
  });
  const ask = (model) =>
    jib.fetch(`${a.url}/v1/chat/completions`, {
      method: "POST",
      headers: { "x-stormjib-timeout": "5s" },
      body: JSON.stringify({ ...hello, model }),
    });
  const responses = await Promise.all(["slow", "free", "slow", "free", "slow", "free"].map(ask));
  expect(responses.map(({ status }) => status)).toEqual([200, 200, 429, 200, 429, 200]);
});

test.each([
  ["send", false],
  ["open", true],
  ["write", true],
  ["end", true],
])("a responder whose %s throws gives its slot back, and has a record", async (method, stream) => {
  const a = await provider();
  a.always({ durationMs: 20 });
  const engine = engineWith({ limits: { concurrency: 1 } });
  const emitted = [];
  engine.events.on("call", ({ outcome }) => emitted.push(outcome));
  const call = (faults) =>
    new Promise((finish) => {
      const responder = { send() {}, open() {}, write: () => true, end() {}, fail() {}, abandon() {}, finish };
      engine.handle(request(a.url, "/v1/chat/completions", { ...hello, stream }), { ...responder, ...faults });
    });
  const throws = () => {
    throw new Error("Oh");
  };
  expect(await Promise.all([call({ [method]: throws, abandon: throws }), call({})])).toMatchObject([
    { outcome: "failed", reason: "internal_error" },
    { outcome: "ok" },
  ]);
  expect(emitted).toEqual(["failed", "ok"]);
  expect(engine.gates.snapshot()).toMatchObject([{ running: 0, queued: 0 }]);
});

test("a quote sets no timer, and leaves no trace of its target", () => {
  const clock = new VirtualClock();
  const engine = engineWith({ providers: { a: { api: "openai", baseUrl: "http://127.0.0.1:1/v1" } } }, clock);
  const timers = clock.pending;
  const quote = engine.quote(request("", "/v1/chat/completions", { ...hello, model: "a/gpt-4o", stream: true }));
  expect(quote.likelyUsd).toBeGreaterThan(0);
  expect([clock.pending, engine.gates.snapshot()]).toEqual([timers, []]);
});

test("a routed call keeps its query as it was written", async () => {
  const { a, jib, sdk } = await alone(anthropic);
  const { jib: routed } = stormjib({
    providers: { a: { api: "anthropic", baseUrl: a.url } },
    routes: { [anthropic.model]: [`a/${anthropic.model}`] },
  });
  for (const door of [jib, routed]) await post(door, `${a.url}/v1/messages?tag=a&q=x%20y&tag=b`, sdk.body);
  expect(a.requests.map(({ path }) => path)).toEqual(Array(2).fill("/v1/messages?tag=a&q=x%20y&tag=b"));
});

test("Gemini's parameters are on record in either spelling", async () => {
  const { a, jib, records } = await alone(chat);
  const url = `${a.url}/v1beta/models/gemini-2.5-flash:generateContent`;
  const contents = [{ parts: [{ text: "Hi" }] }];
  await post(jib, url, { contents, generationConfig: { maxOutputTokens: 9, temperature: 0, topP: 0.5 } });
  await post(jib, url, { contents, generation_config: { max_output_tokens: 9, temperature: 0, top_p: 0.5 } });
  expect(records.map(({ parameters }) => parameters)).toEqual(
    Array(2).fill({ maxTokens: 9, temperature: 0, topP: 0.5 }),
  );
});

test("audio is reserved for by a request's fields, and not by its words", () => {
  const engine = engineWith({ providers: { gemini: { baseUrl: "http://127.0.0.1:1" } } });
  const most = (model, part, config = {}) =>
    engine.quote(
      request("", `/v1beta/models/${model}:generateContent`, {
        contents: [{ parts: [part] }],
        generationConfig: { maxOutputTokens: 1000, ...config },
      }),
    ).mostUsd;
  const file = (mimeType) => ({ inlineData: { mimeType, data: "AAAA" } });
  expect(most("gemini-2.5-flash", { text: "audio" })).toBe(most("gemini-2.5-flash", { text: "radio" }));
  expect(most("gemini-2.5-flash", file("audio/wav"))).toBeGreaterThan(
    2 * most("gemini-2.5-flash", file("application/pdf")),
  );
  const spoken = (kind) => most("gemini-live-2.5-flash", { text: "Hi" }, { responseModalities: [kind] });
  expect(spoken("AUDIO")).toBeGreaterThan(2 * spoken("TEXT"));
});

test("a 400 that only echoes our request for usage does not stop us asking", async () => {
  const { a, jib } = await alone(chat);
  const echo = { raw: { status: 400, body: { error: { message: 'Bad messages in {"stream_options":{}}' } } } };
  const ask = async () => (await post(jib, `${a.url}/v1/chat/completions`, { ...hello, stream: true })).text();
  const asked = () => a.requests.splice(0).map(({ body }) => "stream_options" in body);
  a.next(echo, echo);
  await ask();
  await ask();
  expect(asked()).toEqual([true, false, true]);
  a.next(echo);
  await ask();
  await ask();
  expect(asked()).toEqual([true, false, false]);
});
