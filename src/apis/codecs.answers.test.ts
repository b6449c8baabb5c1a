import { describe, expect, test } from "vitest";
import { CHAT, CODECS, GEMINI, MESSAGES, RESPONSES } from "../../test/support/codecs.js";
import { collectAnswer } from "./neutral/writing.js";

const start = { type: "start", id: "abc", model: "m" };
const say = (text) => ({ type: "text", text });
const end = (stop) => ({ type: "end", stop, usage: undefined });
const halfCall = [
  { type: "toolCall", id: "toolu_x", name: "f" },
  { type: "toolInput", json: '{"city":"Seo' },
];

const chunk = (delta, finish_reason = null) => ({ id: "c", model: "m", choices: [{ index: 0, delta, finish_reason }] });
const opens = (index, id, json = "") =>
  chunk({ tool_calls: [{ index, id, function: { name: "f", arguments: json } }] });
const adds = (index, json) => chunk({ tool_calls: [{ index, function: { arguments: json } }] });
const inputsIn = (stream) => collectAnswer(CHAT.decode(stream)).content.map(({ json }) => json);

describe("a Chat stream", () => {
  test("with interleaved calls gives one whole call after another", () => {
    const stream = [opens(0, "a"), opens(1, "b"), adds(1, '{"n":'), adds(0, '{"n":'), adds(0, "0}"), adds(1, "1}")];
    expect(inputsIn([...stream, chunk({}, "tool_calls")])).toEqual(['{"n":0}', '{"n":1}']);
  });

  test("with calls one after another holds nothing back", () => {
    const decoder = CHAT.codec.decoder();
    decoder.decode(opens(0, "a", "{}"));
    expect(decoder.decode(opens(1, "b", "{")).map(({ type }) => type)).toEqual(["toolCall", "toolInput"]);
  });

  test("may give every call one index, and a call no arguments", () => {
    expect(inputsIn([opens(0, "a"), opens(0, "b", '{"n":1}'), chunk({}, "stop")])).toEqual(["{}", '{"n":1}']);
  });

  test("has ids replaced that the caller's provider would refuse in a later turn", () => {
    const { content } = collectAnswer(
      CHAT.decode([opens(0, "call_0"), opens(1, "functions.f:1"), chunk({}, "tool_calls")]),
    );
    for (const { id } of content) expect(id).toMatch(/^call_\w{24}$/);
  });

  test("names its model even when its first chunk does not", () => {
    expect(CHAT.decode([{ id: "", model: "", choices: [] }, chunk({ content: "Hi" }, "stop")])[0]).toMatchObject({
      id: "c",
      model: "m",
    });
  });

  test("carries usage only for a caller who asked", () => {
    expect(CHAT.encode([start, end("end")]).filter((data) => data.usage)).toEqual([]);
  });
});

describe("half a tool call", () => {
  test("fails an answer that claims to be whole", () => {
    expect(() => CHAT.decode([opens(0, "a", '{"city":"Seo'), chunk({}, "tool_calls")])).toThrow("not a JSON object");
  });

  test("is a stop for length where the cap cut it", () => {
    expect(CHAT.decode([opens(0, "a", '{"city":"Seo'), chunk({}, "length")]).at(-1).stop).toBe("length");
  });

  test.each([MESSAGES, GEMINI])("is left out of a $name answer, where it would look whole", ({ codec }) => {
    const { content, stop } = collectAnswer(
      codec.readAnswer(codec.writeAnswer([start, say("Hm"), ...halfCall, end("length")], {})),
    );
    expect([content, stop]).toEqual([[say("Hm")], "length"]);
  });
});

test.each([
  [GEMINI, { candidates: [{ finishReason: "MALFORMED_FUNCTION_CALL" }] }, "MALFORMED_FUNCTION_CALL"],
  [GEMINI, { candidates: [{ content: { parts: [{ inlineData: {} }] }, finishReason: "STOP" }] }, "inlineData"],
  [MESSAGES, { content: [], stop_reason: "schema_enforcement_failed" }, "schema_enforcement_failed"],
  [RESPONSES, { output: [{ type: "image_generation_call" }], status: "completed" }, "image_generation_call"],
])("an answer with $2 fails", ({ codec }, body, reason) => {
  expect(() => codec.readAnswer(body)).toThrow(reason);
});

test.each([
  [GEMINI, { promptFeedback: { blockReason: "OTHER" } }],
  [CHAT, { choices: [{ message: { content: null, refusal: "No." }, finish_reason: "stop" }] }],
])("a refusal from $0.name is an answer", ({ codec }, body) => {
  expect(codec.readAnswer(body).at(-1).stop).toBe("refusal");
});

describe("an answer that may not be whole", () => {
  const stoppedWith = (finish_reason) => [
    () => CHAT.decode([chunk({ content: "Half" }, finish_reason)]).at(-1).stop,
    () => CHAT.codec.readAnswer({ choices: [{ message: { content: "Half" }, finish_reason }] }).at(-1).stop,
  ];

  test.each(["abort", "insufficient_system_resource", "network_error"])("fails on Chat's %s", (reason) => {
    for (const read of stoppedWith(reason)) expect(read).toThrow(`stopped with ${reason}`);
  });

  test.each([
    ["max_tokens", "length"],
    ["MAX_TOKENS", "length"],
    ["sensitive", "refusal"],
    ["eos", "end"],
  ])("takes Chat's %s for %s", (reason, stop) => {
    for (const read of stoppedWith(reason)) expect(read()).toBe(stop);
  });

  test.each([
    [GEMINI, {}],
    [GEMINI, { candidates: [{ content: { parts: [{ text: "Half" }] } }] }],
    [MESSAGES, { content: [say("Half")], stop_reason: null }],
    [CHAT, { choices: [{ message: { content: "Half" }, finish_reason: null }] }],
    [RESPONSES, { output: [], status: "in_progress" }],
  ])("fails when a $0.name body gives no reason", ({ codec }, body) => {
    expect(() => codec.readAnswer(body)).toThrow("does not say why it stopped");
  });
});

describe("an integer beyond 2^53 in a tool call", () => {
  const json = '{"ids":[1234567890123456789]}';
  const events = [start, halfCall[0], { type: "toolInput", json }, end("tool_use")];

  test.each([CHAT, RESPONSES])("is kept by $name, where input is text", ({ codec, encode, decode }) => {
    expect(collectAnswer(codec.readAnswer(codec.writeAnswer(events, {}))).content[0].json).toBe(json);
    expect(collectAnswer(decode(encode(events))).content[0].json).toBe(json);
  });

  test("is refused wherever it would be rounded", () => {
    const input = JSON.parse(json);
    for (const carry of [
      () => MESSAGES.codec.writeAnswer(events, {}),
      () => GEMINI.encode(events),
      () => MESSAGES.codec.readAnswer({ content: [{ type: "tool_use", name: "f", input }], stop_reason: "tool_use" }),
      () => GEMINI.decode([{ candidates: [{ content: { parts: [{ functionCall: { name: "f", args: input } }] } }] }]),
    ]) {
      expect(carry).toThrow("beyond 2^53");
    }
  });
});

test("Claude is never given a block of whitespace to refuse in the next turn", () => {
  const events = [start, say("\n\n"), halfCall[0], { type: "toolInput", json: "{}" }, end("tool_use")];
  expect(MESSAGES.codec.writeAnswer(events, {}).content.map(({ type }) => type)).toEqual(["tool_use"]);
  expect(MESSAGES.encode(events).flatMap((data) => data.content_block?.type ?? [])).toEqual(["tool_use"]);
  expect(collectAnswer(MESSAGES.decode(MESSAGES.encode([start, say(" "), say("Hi"), end("end")]))).content).toEqual([
    say(" Hi"),
  ]);
});

describe("our own Responses items", () => {
  const repaired = (input) => RESPONSES.codec.repairHistory({ input })?.input;
  const written = (request) => RESPONSES.codec.writeAnswer([start, say("Hi"), end("end")], request).output[0];

  test("lose their ids, and references to them are filled in", () => {
    const { id, ...item } = written({});
    expect(
      repaired([
        { id, ...item },
        { type: "item_reference", id },
      ]),
    ).toEqual([item, { role: "assistant", content: "Hi" }]);
  });

  test("are not kept for a caller who said not to store", () => {
    const reference = { type: "item_reference", id: written({ store: false }).id };
    expect(repaired([reference])).toEqual([reference]);
  });

  test("include those of a continued stream, whose reasoning is left out", () => {
    const item = (state, id, type, content) => ({ type: `response.output_item.${state}`, item: { id, type, content } });
    const sent = [
      item("done", "rs_broken_0123456789ab", "reasoning"),
      item("done", "msg_whole_0123456789ab", "message", [{ text: "First." }]),
      item("added", "msg_broken_0123456789ab", "message"),
      { type: "response.output_text.delta", delta: "One two" },
    ];
    RESPONSES.encode([say(" three"), end("end")], {}, RESPONSES.codec.resume({}, sent).encoder);
    expect(
      repaired(
        ["rs_broken_0123456789ab", "msg_whole_0123456789ab", "msg_broken_0123456789ab"].map((id) => ({
          type: "item_reference",
          id,
        })),
      ),
    ).toEqual([
      { role: "assistant", content: "First." },
      { role: "assistant", content: "One two three" },
    ]);
  });

  test("are the only ones touched", () => {
    expect(repaired([{ type: "item_reference", id: "msg_1" }])).toBeUndefined();
  });
});

describe("a broken stream is not resumed", () => {
  test.each(CODECS)("by $name before any text, or after a tool call", ({ codec, encode }) => {
    const call = [halfCall[0], { type: "toolInput", json: "{}" }];
    expect(codec.resume({}, encode([start]))).toBeUndefined();
    expect(codec.resume({}, encode([start, say("Hi"), ...call, say("There")]))).toBeUndefined();
  });

  test.each([
    [
      MESSAGES,
      { output_config: { format: {} } },
      { type: "content_block_start", index: 1, content_block: { type: "thinking" } },
    ],
    [CHAT, { n: 2 }, chunk({ reasoning_content: "Hm" })],
    [
      RESPONSES,
      { text: { format: { type: "json_object" } } },
      { type: "response.output_item.added", item: { type: "reasoning" } },
    ],
    [
      GEMINI,
      { generationConfig: { responseMimeType: "application/json" } },
      { candidates: [{ content: { parts: [{ text: "Hm", thought: true }] } }] },
    ],
  ])("by $0.name when it is not one plain text, or inside thinking", ({ codec, encode }, request, thinking) => {
    const sent = encode([start, say("Hi")]);
    expect(codec.resume(request, sent)).toBeUndefined();
    expect(codec.resume({}, [...sent, thinking])).toBeUndefined();
  });
});
