import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { messages } from "./anthropic/messages.js";
import { chat } from "./openai/chat.js";
import { responses } from "./openai/responses.js";

const DELTAS = [
  [
    messages,
    "content_block_delta",
    (text) => ({ type: "content_block_delta", index: 0, delta: { type: "text_delta", text } }),
  ],
  [
    chat,
    undefined,
    (content) => ({
      id: "chatcmpl-1",
      object: "chat.completion.chunk",
      created: 1,
      choices: [{ index: 0, delta: { content }, logprobs: null, finish_reason: null }],
      usage: null,
      obfuscation: "x",
    }),
  ],
  [
    responses,
    "response.output_text.delta",
    (delta) => ({ type: "response.output_text.delta", sequence_number: 10, delta, logprobs: [] }),
  ],
];

describe.each(DELTAS)("$name", (api, name, delta) => {
  const reader = api.readStream({});
  reader.read(delta("First"), name);
  function matches(json) {
    reader.plainDelta.lastIndex = 0;
    return reader.plainDelta.test(`${name ? `event: ${name}\n` : ""}data: ${json}\n\n`);
  }

  test("matches a delta of any short text", () => {
    fc.assert(fc.property(fc.string({ unit: "binary" }), (text) => matches(JSON.stringify(delta(text)))));
  });

  test("matches a damaged delta only where reading it would change nothing", () => {
    const json = JSON.stringify(delta('a "b"\n\u0001'));
    const insert = fc.constantFrom("", ...'"\\,:{}[]0 \t', '"error":"x",', '"usage":{},', '"stop"');
    fc.assert(
      fc.property(fc.nat(json.length), fc.nat(4), insert, (at, removed, inserted) => {
        const damaged = json.slice(0, at) + inserted + json.slice(at + removed);
        if (!matches(damaged)) return;
        const before = reader.facts();
        expect(["content", "quiet"]).toContain(reader.read(JSON.parse(damaged), name));
        expect([reader.facts(), reader.complete]).toEqual([before, false]);
      }),
      { numRuns: 5000 },
    );
  });
});
