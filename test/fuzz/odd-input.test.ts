import { request } from "node:http";
import { describe, expect, test, vi } from "vitest";
import { readEntry } from "../../src/batch/input/entry.js";
import { RepeatTrimmer } from "../../src/llm/response/repeat-trimmer.js";
import { chat } from "../support/clients.js";
import { DOORS, gateway, predefinedAt } from "../support/doors.js";
import { provider, stormjib, verdicts } from "../support/harness.js";

/** The right result for inputs of the kinds that the properties here meet only by chance. */

const DEEP = "[".repeat(10_000) + "]".repeat(10_000);
const HELLO = [{ role: "user", content: "Hello" }];

async function post(path, body, replies, options = {}) {
  const upstream = (await provider()).next(...replies);
  const { jib, records } = stormjib({ providers: predefinedAt(upstream.url), ...options });
  const response = await jib.fetch(upstream.url + path, { method: "POST", body });
  const text = await response.text().catch((error) => error.code);
  return { status: response.status, text, record: records[0] };
}
const ask = (replies, options?) =>
  post("/v1/chat/completions", JSON.stringify({ model: "gpt-4o", messages: HELLO }), replies, options);

test.each([
  ["is nested too deep to write", `{"error":{"message":"No.","code":400,"more":${DEEP}}}`],
  ["has fields that cannot become text", '{"error":{"message":"No.","status":400,"code":{"toString":1}}}'],
])("an error inside a 200 that %s is judged and passed on", async (_, body) => {
  const { status, text, record } = await ask([{ raw: { body } }]);
  expect([status, JSON.parse(text).error.message, verdicts(record)]).toEqual([400, "No.", ["caller"]]);
});

test("a stream whose request is too deep to write again breaks as under `fail`", async () => {
  const event = 'data: {"choices":[{"index":0,"delta":{"content":"So far"}}]}\n\n';
  const body = `{"model":"m","stream":true,"messages":[{"role":"user","content":"Hi","more":${DEEP}}]}`;
  const options = { stream: { recover: "continue" }, fetch: async () => new Response(event) };
  const { text, record } = await post("/v1/chat/completions", body, [], options);
  expect([text, record.reason, record.attempts.length]).toEqual(["broken_stream", "cut_short", 1]);
});

test("counts that are huge or fractional are booked as whole, finite ones", async () => {
  const usage = { prompt_tokens: 1e308, completion_tokens: 1.5 };
  const prices = { "gpt-4o": { input: 1, output: 1 } };
  const { record } = await ask(
    [{ raw: { body: { choices: [{ message: { content: "Hi" }, finish_reason: "stop" }], usage } } }],
    { prices },
  );
  expect(record).toMatchObject({ usage: { inputTokens: 1e9, outputTokens: 2 }, costUsd: 1000.000002 });
});

describe.each(DOORS)("through $name", (door) => {
  test("an answer that announces a trailer arrives", async () => {
    const { a, sdk } = await door.alone(chat);
    a.next({ text: "Whole.", durationMs: 1, headers: { trailer: "x-checksum" } });
    expect(await sdk.ask()).toBe("Whole.");
  });
});

test.each([
  [`{"params":{"model":"m","messages":${DEEP}}}`, "it is nested deeper than 200 levels"],
  ['{"body":{},"method":{"toString":1}}', "its method must be POST"],
  ['{"body":{},"url":{"toString":1}}', "its url must be one of"],
])("a batch line that cannot be read as text is a bad line (%#)", (line, problem) => {
  expect(readEntry({ number: 1, bytes: Buffer.from(line) }, {}).problem).toContain(problem);
});

test("a continuation that loops on words already sent is not held without end", () => {
  const trimmer = new RepeatTrimmer("la ".repeat(20));
  const passed = Array.from({ length: 200 }, () => trimmer.push("la ")).join("");
  expect(passed).toBe("la ".repeat(180));
});

test("two long texts that nearly overlap everywhere are joined where they do", () => {
  const [long, short] = ["ab".repeat(500_000), "ab".repeat(10)];
  expect(new RepeatTrimmer(`${long}c${short}`).push(`${short}${long}.`) === `${long}.`).toBe(true);
});

test("a client that leaves just as its buffered answer is whole leaves no timer behind", async () => {
  const whole = { candidates: [{ content: { parts: [{ text: "Whole." }] }, finishReason: "STOP" }] };
  const upstream = (await provider()).next({ raw: { body: `data: ${JSON.stringify(whole)}\n\n` }, fault: "stall" });
  const { url, records } = await gateway(upstream.url, { stream: { recover: "buffer" } });
  const setTimer = vi.spyOn(globalThis, "setTimeout");
  const leaving = request(
    `${url}/v1beta/models/m:streamGenerateContent?alt=sse&key=k`,
    { method: "POST" },
    (response) => response.on("error", () => {}).destroy(),
  );
  leaving.end(JSON.stringify({ contents: [{ parts: [{ text: "Hello" }] }] }));
  await expect.poll(() => records, { timeout: 10_000 }).toHaveLength(1);
  const isLong = (_, index) => setTimer.mock.calls[index][1] >= 60_000;
  expect(setTimer.mock.results.filter(isLong).filter(({ value }) => !value._destroyed)).toHaveLength(0);
});
