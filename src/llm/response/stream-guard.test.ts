import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { messages } from "../../apis/anthropic/messages.js";
import { generateContent } from "../../apis/gemini/generate.js";
import { chat } from "../../apis/openai/chat.js";
import { responses } from "../../apis/openai/responses.js";
import { StreamGuard } from "./stream-guard.js";

const TEXT = "héllo 🌍 世界";
const data = (value) => `data: ${JSON.stringify(value)}\n\n`;
const named = (type, rest = {}) => `event: ${type}\n${data({ type, ...rest })}`;
const choice = (delta, finish_reason = null, index = 0) => data({ choices: [{ index, delta, finish_reason }] });
const candidate = (text, finishReason?) => data({ candidates: [{ content: { parts: [{ text }] }, finishReason }] });

const STREAMS = [
  {
    api: messages,
    opening:
      named("message_start", { message: {} }) +
      named("content_block_start") +
      named("ping") +
      named("content_block_delta", { delta: { type: "signature_delta" } }),
    content: named("content_block_delta", { delta: { text: TEXT } }) + named("from_the_future"),
    closing:
      named("content_block_stop") +
      named("message_delta", { delta: { stop_reason: "end_turn" } }) +
      named("message_stop"),
    falseClosing: named("message_stop"),
    error: named("error", { error: { type: "overloaded_error" } }),
  },
  {
    api: chat,
    opening: `: PROCESSING\n\n${data({ choices: [] })}${choice({ role: "assistant", content: "", tool_calls: [] })}`,
    content: choice({ content: TEXT }),
    closing: `${choice({}, "stop")}${data({ choices: [], usage: { prompt_tokens: 3 } })}data: [DONE]\n\n`,
    falseClosing: "data: [DONE]\n\n",
    error: choice({}, "error"),
  },
  {
    api: responses,
    opening: named("response.created", { response: {} }) + named("keepalive") + named("response.output_item.added"),
    content: named("response.output_text.delta", { delta: TEXT }),
    closing: `${named("response.incomplete", { response: { status: "incomplete" } })}data: [DONE]\n\n`,
    falseClosing: "data: [DONE]\n\n",
    error: named("response.failed", { response: { status: "failed", error: { code: "server_error", message: "Oh" } } }),
  },
  {
    api: generateContent,
    opening: candidate(""),
    content: candidate(TEXT),
    closing: candidate("", "STOP") + data({ usageMetadata: { promptTokenCount: 3 } }),
    falseClosing: "",
    error: `${JSON.stringify({ error: { code: 503, status: "UNAVAILABLE" } }, null, 2)}\n`,
  },
];

function scan(api, text, { cuts = [], request = {}, buffering = false } = {}) {
  const written = [];
  const sink = { content() {}, closing() {}, write: (chunk) => written.push(chunk) };
  const guard = new StreamGuard({ api, request, buffering }, { status: 200, headers: {} }, sink);
  const bytes = Buffer.from(text);
  const bounds = [0, ...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  let outcome;
  for (let i = 1; i < bounds.length; i++) outcome ??= guard.data(bytes.subarray(bounds[i - 1], bounds[i]));
  const { verdict, reason, facts, reply } = outcome ?? guard.end();
  return { verdict, reason, facts, status: reply?.head.status, passed: Buffer.concat(written).toString() };
}

describe.each(STREAMS)("$api.name", ({ api, opening, content, closing, falseClosing, error }) => {
  const whole = opening + content + content + closing;
  const brokenEnds = [
    "",
    falseClosing,
    error,
    'data: {"cut',
    `data: {"not json\n\n${closing}`,
    `<html>502</html>\n\n${closing}`,
  ];

  test.each(["\n", "\r\n", "\r"])("a whole stream with %j line ends passes byte for byte", (lineEnd) => {
    const text = whole.replaceAll("\n", lineEnd);
    for (const buffering of [false, true])
      expect(scan(api, text, { buffering })).toMatchObject({ verdict: "ok", passed: text });
  });

  test("a last event may lack its blank line", () => {
    expect(scan(api, whole.trimEnd())).toMatchObject({ verdict: "ok", passed: whole });
  });

  test("a failure passes on nothing before content, and only whole, good events after it", () => {
    for (const end of brokenEnds) {
      expect(scan(api, opening + end), end).toMatchObject({ verdict: "transient", passed: "" });
      expect(scan(api, opening + content + end), end).toMatchObject({
        verdict: "transient",
        passed: opening + content,
      });
      expect(scan(api, opening + content + end, { buffering: true }), end).toMatchObject({
        verdict: "transient",
        passed: "",
      });
    }
  });

  test("a reported error keeps its body, under an error status", () => {
    expect(scan(api, opening + error).status).toBeGreaterThanOrEqual(500);
  });

  test("the result is the same however the bytes are split", () => {
    const texts = fc.constantFrom(
      whole,
      whole + error,
      ...brokenEnds.flatMap((end) => [opening + end, opening + content + end]),
    );
    const everyByte = Array.from({ length: 2000 }, (_, index) => index);
    const splits = fc.oneof(
      { weight: 9, arbitrary: fc.array(fc.nat(2000), { maxLength: 30 }) },
      { weight: 1, arbitrary: fc.constant(everyByte) },
    );
    fc.assert(
      fc.property(texts, fc.constantFrom("\n", "\r\n", "\r"), splits, (plain, lineEnd, cuts) => {
        const text = plain.replaceAll("\n", lineEnd);
        expect(scan(api, text, { cuts })).toEqual(scan(api, text));
      }),
      { numRuns: 300 },
    );
  });

  test("an error page in place of a stream is a failure", () => {
    for (const page of ["<html>Sign in</html>", "", '{"ok":true}'])
      expect(scan(api, page)).toMatchObject({ verdict: "transient", passed: "" });
  });
});

test("a Chat stream is whole only when every choice has finished", () => {
  const first = choice({ content: "a" }) + choice({ content: "b" }, null, 1) + choice({}, "stop");
  expect(scan(chat, `${first}data: [DONE]\n\n`, { request: { n: 2 } }).verdict).toBe("transient");
  expect(scan(chat, first + choice({}, "length", 1), { request: { n: 2 } }).verdict).toBe("ok");
});

test("a blocked Gemini prompt is a whole answer", () => {
  expect(scan(generateContent, data({ promptFeedback: { blockReason: "SAFETY" } }))).toMatchObject({
    verdict: "ok",
    facts: { stopReason: "SAFETY" },
  });
});

test("a Responses error event may be flat or nested", () => {
  const error = { code: "insufficient_quota", message: "No credit" };
  for (const event of [named("error", error), named("error", { error })]) {
    expect(scan(responses, event)).toMatchObject({ verdict: "unusable", status: 429 });
  }
});

test("Anthropic's later counts replace its earlier ones, and compaction is added", () => {
  const start = { input_tokens: 10, cache_read_input_tokens: 5, output_tokens: 1 };
  const iterations = [
    { type: "compaction", input_tokens: 100, output_tokens: 20 },
    { type: "message", input_tokens: 10 },
  ];
  const usage = { input_tokens: null, cache_read_input_tokens: 5, output_tokens: 7, iterations };
  const { facts } = scan(
    messages,
    named("message_start", { message: { usage: start } }) + named("message_delta", { usage }),
  );
  expect(facts.usage).toMatchObject({ inputTokens: 115, cacheReadTokens: 5, outputTokens: 27 });
});

test("text after a finish reason takes the proof back", () => {
  const error = data({ error: { code: 503 } });
  expect(scan(generateContent, candidate("a", "STOP") + candidate("b") + error).verdict).toBe("transient");
  expect(scan(chat, choice({ content: "a" }, "stop") + choice({ content: "b" }) + error).verdict).toBe("transient");
});
