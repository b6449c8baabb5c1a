import { describe, expect, test } from "vitest";
import { CHAT, CODECS, GEMINI, MESSAGES, RESPONSES } from "../../test/support/codecs.js";
import { merge } from "../util/json-patch.js";

const hello = { role: "user", content: "Hello" };
const claude = (more = {}) => ({ model: "m", max_tokens: 4096, messages: [hello], ...more });
const gpt = (more = {}) => ({ model: "m", messages: [hello], ...more });
const google = (more = {}) => ({ contents: [{ role: "user", parts: [{ text: "Hello" }] }], ...more });
const tools = [{ name: "f", input_schema: { type: "object" } }];
const call = (id) => ({ id, type: "function", function: { name: "f", arguments: "{}" } });
const result = (id, content = "ok") => ({ role: "tool", tool_call_id: id, content });
const calling = (...ids) => ({ role: "assistant", content: null, tool_calls: ids.map(call) });
const format = (schema) => ({
  response_format: { type: "json_schema", json_schema: { name: "x", strict: true, schema } },
});

describe("what cannot be carried", () => {
  test.each([
    [MESSAGES, claude({ novelty: 1 }), "the field novelty of the request"],
    [MESSAGES, claude({ "a secret, as a key": 1 }), "the field (unnamed)"],
    [MESSAGES, claude({ inference_geo: "us" }), "inference_geo"],
    [MESSAGES, claude({ tools: [{ type: "web_fetch_20250910", name: "s" }] }), "a tool of type web_fetch_20250910"],
    [MESSAGES, claude({ messages: [hello, { role: "assistant", content: "{" }] }), "does not end with the user's turn"],
    [MESSAGES, claude({ thread: { type: "continue", previous_message_id: "msg_1" } }), "a stored thread"],
    [RESPONSES, { input: [{ type: "function_call", name: "f", arguments: '{"n":9007199254740993}' }] }, "2^53"],
    [GEMINI, { contents: { parts: { functionResponse: { name: "f", response: { n: -(2 ** 60) } } } } }, "2^53"],
    [GEMINI, { contents: { parts: { inlineData: { mimeType: "text/plain", data: "/w==" } } } }, "not utf-8"],
    [CHAT, gpt({ n: 2 }), "the field n"],
    [CHAT, gpt({ messages: [hello, result("x")] }), "a tool result without its call"],
    [CHAT, gpt({ messages: [hello, calling("x"), hello] }), "a tool call without its result"],
    [CHAT, gpt({ messages: [{ role: "user", content: [{ type: "file", file: { file_id: "f" } }] }] }), "file_id"],
    [RESPONSES, { input: "Hi", previous_response_id: "resp_1" }, "previous_response_id"],
    [RESPONSES, { input: [{ type: "item_reference", id: "msg_1" }, hello] }, "item_reference"],
    [GEMINI, google({ tools: [{ code_execution: {} }] }), "codeExecution"],
    [GEMINI, { contents: { parts: { fileData: { fileUri: "gs://b/o", mimeType: "image/png" } } } }, "a stored file"],
  ])("from the caller: $2", (from, body, reason) => {
    expect(() => from.read(body)).toThrow(reason);
  });

  test.each([
    [gpt({ stop: "END" }), RESPONSES, "gpt-4o", "a stop sequence"],
    [gpt({ stop: "END" }), CHAT, "gpt-5.5", "a stop sequence"],
    [gpt({ stop: "\n" }), MESSAGES, "claude-sonnet-4-6", "a stop sequence of whitespace"],
    [gpt({ response_format: { type: "json_object" } }), MESSAGES, "claude-sonnet-4-6", "no schema"],
    [
      gpt({ tools: [{ type: "function", function: { name: "f" } }], tool_choice: "required" }),
      MESSAGES,
      "claude-opus-5-6",
      "a forced tool",
    ],
    [
      gpt({ tools: [{ type: "function", function: { name: "f" } }], web_search_options: {} }),
      GEMINI,
      "gemini-2.5-flash",
      "a web search beside tools",
    ],
  ])("to the target: $3 for $2", (body, to, model, reason) => {
    expect(() => to.write(CHAT.read(body), { model })).toThrow(reason);
  });
});

test("nulls and defaults are no obstacle, and hints are named", () => {
  const quiet = { n: 1, logprobs: false, audio: null, frequency_penalty: 0, store: false };
  expect(MESSAGES.write(CHAT.read(gpt({ ...quiet, seed: 1, user: "u" }))).dropped).toEqual(["seed", "user"]);
});

test.each([
  [CHAT, { model: "gpt-4o" }, { max_completion_tokens: 16_384, temperature: 0.2 }, ["effort", "max_tokens"]],
  [
    CHAT,
    { model: "gpt-5.5" },
    { max_completion_tokens: 128_000, reasoning_effort: "xhigh" },
    ["effort", "temperature"],
  ],
  [CHAT, { model: "qwen", compatible: true }, { temperature: 0.2 }, ["effort", "max_tokens"]],
  [RESPONSES, { model: "gpt-6-sol" }, { reasoning: { effort: "max" }, store: false }, ["temperature"]],
  [
    GEMINI,
    { model: "gemini-2.5-flash" },
    { generationConfig: { maxOutputTokens: 65_536, thinkingConfig: { thinkingBudget: 24_576 } } },
    ["max_tokens"],
  ],
  [
    MESSAGES,
    { model: "claude-opus-5-6" },
    { thinking: { type: "adaptive" }, output_config: { effort: "max" } },
    ["temperature"],
  ],
  [
    MESSAGES,
    { model: "claude-haiku-4-5" },
    { max_tokens: 64_000, thinking: { type: "enabled" } },
    ["max_tokens", "temperature"],
  ],
])("settings are suited to $1.model", (to, destination, expected, lost) => {
  const prompt = MESSAGES.read(claude({ max_tokens: 128_000, temperature: 0.2, output_config: { effort: "max" } }));
  const { body, dropped } = to.write(prompt, destination);
  expect(body).toMatchObject(expected);
  expect(dropped.sort()).toEqual(lost);
});

test("a thread that is being created crosses, as a named hint", () => {
  const { body, dropped } = CHAT.write(MESSAGES.read(claude({ thread: { type: "create" } })));
  expect([body.messages, body.thread, dropped]).toEqual([[hello], undefined, ["thread"]]);
});

test.each([
  [GEMINI, { contents: { parts: { inlineData: { mimeType: "text/csv", data: "YmzDpQ" } } } }, "blå"],
  [
    RESPONSES,
    {
      input: [
        {
          role: "user",
          content: [{ type: "input_file", filename: "a.txt", file_data: "data:text/plain;charset=latin1;base64,Ymzl" }],
        },
      ],
    },
    "a.txt\n\nblå",
  ],
])("an inline text file from $0.name crosses as text", (from, body, content) => {
  expect(CHAT.write(from.read(body)).body.messages).toEqual([{ role: "user", content }]);
});

describe("a system message", () => {
  const system = (content) => ({ role: "system", content });
  const user = (content) => ({ role: "user", content });
  const said = { role: "assistant", content: "Hi" };

  const written = (messages, to?) => CHAT.write(CHAT.read(gpt({ messages })), to);

  test("that is alone becomes the user's turn", () => {
    expect(written([system("Sing")])).toMatchObject({ body: { messages: [user("Sing")] }, dropped: ["system.role"] });
  });

  test.each([
    ["the assistant", [system("A"), hello, said, system("B")]],
    ["the user", [system("A"), hello, system("B"), said, hello]],
  ])("after %s stays in its place", (_, messages) => {
    expect(written(messages)).toMatchObject({ body: { messages }, dropped: [] });
  });

  test("in mid-conversation is the user's text, in tags, where there are no such turns", () => {
    expect(written([hello, said, system("B")], { compatible: true })).toMatchObject({
      body: { messages: [hello, said, user("<system-reminder>\nB\n</system-reminder>")] },
      dropped: ["system.role"],
    });
  });
});

describe("tool calls", () => {
  test("ids that are too long, odd or repeated are replaced, and stay paired", () => {
    const [long, odd] = ["x".repeat(64), "functions.f:0"];
    const messages = [
      hello,
      calling(long, odd, "a"),
      result("a", "3"),
      result(odd, "2"),
      result(long, "1"),
      calling("a"),
      result("a", "4"),
    ];
    const blocks = MESSAGES.write(CHAT.read(gpt({ messages }))).body.messages.flatMap(({ content }) => content);
    const ids = blocks.flatMap((block) => block.id ?? []);
    expect(new Set(ids.filter((id) => /^\w{1,40}$/.test(id))).size).toBe(4);
    const results = blocks.filter(({ type }) => type === "tool_result");
    expect(results.map((block) => [block.tool_use_id, block.content[0].text])).toEqual(
      ids.map((id, n) => [id, `${n + 1}`]),
    );
  });

  test("Gemini's results are paired by name and order, and an error stays an error", () => {
    const asks = ["f", "g", "f"].map((name) => ({ function_call: { name } }));
    const gives = [
      ["g", { error: "no" }],
      ["f", { output: "1" }],
      ["f", { deg_c: 2 }],
    ];
    const parts = gives.map(([name, response]) => ({ function_response: { name, response } }));
    const prompt = GEMINI.read({ contents: [...google().contents, { role: "model", parts: asks }, { parts }] });
    expect(
      CHAT.write(prompt)
        .body.messages.slice(2)
        .map(({ content }) => content),
    ).toEqual(["1", "Error: no", '{"deg_c":2}']);
    expect(MESSAGES.write(prompt).body.messages[2].content[1].is_error).toBe(true);
  });

  test.each(CODECS)("twenty thousand calls take $name linear time", (wire) => {
    const ids = Array(20_000).fill("same");
    const prompt = CHAT.read(gpt({ messages: [hello, calling(...ids), ...ids.map((id) => result(id))] }));
    expect(wire.read(wire.write(prompt).body).turns[2].results).toHaveLength(ids.length);
  });
});

describe("schemas", () => {
  test("Google's OpenAPI becomes JSON Schema, whatever its properties are called", () => {
    const properties = JSON.parse(
      '{"type":{"type":"STRING","nullable":true,"enum":["a"]},"__proto__":{"type":"ARRAY","min_items":"1","items":{"type":"INTEGER"}}}',
    );
    const declared = { name: "f", parameters: { type: "OBJECT", properties, propertyOrdering: ["type"] } };
    expect(JSON.stringify(GEMINI.read(google({ tools: [{ functionDeclarations: [declared] }] })).tools[0].schema)).toBe(
      '{"type":"object","properties":{"type":{"type":["string","null"],"enum":["a",null]},"__proto__":{"type":"array","minItems":1,"items":{"type":"integer"}}}}',
    );
  });

  test.each(["responseSchema", "responseJsonSchema"])("propertyOrdering in a %s orders the properties", (field) => {
    const schema = { type: "object", properties: { c: {}, b: {}, a: {} }, propertyOrdering: ["a", "gone", "b"] };
    const { output } = GEMINI.read(
      google({ generationConfig: { responseMimeType: "application/json", [field]: schema } }),
    );
    expect(JSON.stringify(output.schema)).toBe('{"type":"object","properties":{"a":{},"b":{},"c":{}}}');
  });

  test("objects that cannot be closed skip Claude, and cost OpenAI its strictness", () => {
    const object = (name) => ({ type: "object", properties: { [name]: { type: "string" } }, required: [name] });
    const schema = { ...object("a"), anyOf: [object("b"), object("c")] };
    const prompt = CHAT.read(gpt(format(schema)));
    expect(() => MESSAGES.write(prompt)).toThrow("cannot be closed");
    const { body, dropped } = RESPONSES.write(prompt);
    expect([body.text.format.schema, dropped]).toEqual([schema, ["strict"]]);
  });

  test("OpenAI is asked for strictness only where its rules allow", () => {
    const open = { type: "object", properties: { a: { type: "string" } } };
    const written = (schema) => RESPONSES.write(CHAT.read(gpt(format(schema))));
    expect(written(open)).toMatchObject({ body: { text: { format: { strict: false } } }, dropped: ["strict"] });
    expect(written({ ...open, required: ["a"] }).body.text.format).toMatchObject({
      strict: true,
      schema: { additionalProperties: false },
    });
  });

  test("Claude gets closed objects, with bounds as descriptions", () => {
    const schema = { type: "object", properties: { minimum: { type: "integer", minimum: 1 } } };
    const { body, dropped } = MESSAGES.write(CHAT.read(gpt(format(schema))));
    expect(body.output_config.format.schema).toEqual({
      type: "object",
      properties: { minimum: { type: "integer", description: "(minimum: 1)" } },
      additionalProperties: false,
    });
    expect(dropped).toEqual(["schema.minimum"]);
  });

  test("JSON mode is given the word that OpenAI demands", () => {
    const { body } = CHAT.write(GEMINI.read(google({ generationConfig: { responseMimeType: "application/json" } })));
    expect(body.messages[0].content.at(-1).text).toBe("Answer in JSON.");
  });
});

describe("the same API, another model", () => {
  const fitting = (wire, body, model, compatible = false) =>
    wire.codec.fitTo(body, { model, stream: false, compatible });
  const budget = { thinking: { type: "enabled", budget_tokens: 2000 } };
  const level = (thinkingConfig) => google({ generationConfig: { thinkingConfig } });

  test.each([
    [MESSAGES, "claude-opus-5-6", claude({ ...budget, top_k: 5 }), claude({ thinking: { type: "adaptive" } })],
    [MESSAGES, "claude-opus-5-6", claude({ thinking: { type: "disabled" } }), claude()],
    [
      MESSAGES,
      "claude-haiku-4-5",
      claude({ max_tokens: 128_000, thinking: { type: "adaptive" } }),
      claude({ max_tokens: 64_000, thinking: { type: "enabled", budget_tokens: 8192 } }),
    ],
    [MESSAGES, "claude-sonnet-4-6", claude(budget), claude(budget)],
    [CHAT, "gpt-5.5", gpt({ max_tokens: 9, temperature: 0 }), gpt({ max_completion_tokens: 9 })],
    [CHAT, "gpt-4o", gpt({ max_tokens: 9, reasoning_effort: "low" }), gpt({ max_tokens: 9 })],
    [RESPONSES, "gpt-4o", { input: "Hi", reasoning: { effort: "low" } }, { input: "Hi" }],
    [GEMINI, "gemini-2.5-flash", level({ thinkingLevel: "LOW" }), level({ thinkingBudget: 2048 })],
    [GEMINI, "gemini-3.8-flash", level({ thinkingBudget: 0 }), level({ thinkingLevel: "LOW" })],
  ])("%#: $1 gets what it accepts", (wire, model, body, expected) => {
    expect(merge(body, fitting(wire, body, model).patch)).toEqual(expected);
  });

  test.each(CODECS)("$name leaves alone a request that fits, and has no signatures", (wire) => {
    const { body } = wire.write(MESSAGES.read(claude({ tools, temperature: 0 })));
    expect(fitting(wire, body, body.model ?? "gemini-3.5-flash")).toEqual({ patch: {}, dropped: [] });
    expect(wire.codec.withoutSignatures(body)).toBeUndefined();
  });

  test("a tool loop that has no thinking of Claude's own goes on without a budget", () => {
    const { body } = MESSAGES.write(CHAT.read(gpt({ messages: [hello, calling("a"), result("a")] })));
    expect(MESSAGES.codec.withoutSignatures({ ...body, ...budget })).toEqual({ thinking: null });
  });

  test("OpenAI's reasoning goes with the ids that are tied to it, or stays where a reference needs it", () => {
    const reasoning = { type: "reasoning", id: "rs_1", summary: [] };
    const said = { role: "assistant", content: "Hi" };
    const { withoutSignatures } = RESPONSES.codec;
    expect(withoutSignatures({ input: [reasoning, { ...said, id: "msg_1" }] })).toEqual({ input: [said] });
    expect(withoutSignatures({ input: [reasoning, { type: "item_reference", id: "msg_1" }] })).toBeUndefined();
  });

  test("a change of meaning is refused", () => {
    expect(() => fitting(MESSAGES, claude({ tools, tool_choice: { type: "any" } }), "claude-sonnet-5-6")).toThrow(
      "forced",
    );
    expect(() =>
      fitting(MESSAGES, claude({ messages: [hello, { role: "assistant", content: "{" }] }), "claude-opus-4-6"),
    ).toThrow("prefill");
  });

  test.each(CODECS)("$name appends an exchange", (wire) => {
    const { body } = wire.write(MESSAGES.read(claude()));
    const { turns } = wire.read(merge(body, wire.codec.appendTurns(body, "Once", "Go on")));
    expect(turns.map(({ role, content }) => `${role}: ${content[0].text}`)).toEqual([
      "user: Hello",
      "assistant: Once",
      "user: Go on",
    ]);
  });
});
