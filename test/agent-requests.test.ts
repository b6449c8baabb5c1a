/** What coding agents and current SDKs send, on its way to a backup. The simulated provider checks each request. */

import OpenAI from "openai";
import { describe, expect, test } from "vitest";
import { promptText, sharedStart } from "./support/prompts.js";
import { hello, routed } from "./support/wire.js";

const CLAUDE = "anthropic/claude-sonnet-5";
const GPT = "openai/gpt-6-sol";
const GEMINI = "gemini/gemini-3.5-flash";
const object = (properties = {}, rest = {}) => ({ type: "object", properties, ...rest });
const tool = (name, rest = {}) => ({ name, input_schema: object(), ...rest });
const chatTool = (name, parameters = object()) => ({ type: "function", function: { name, parameters } });
const MARK = { cache_control: { type: "ephemeral" } };

/** A call of `name` and its result, in Messages. */
const exchange = (id, name, result = { content: "Done" }) => [
  { role: "assistant", content: [{ type: "tool_use", id, name, input: {} }] },
  { role: "user", content: [{ type: "tool_result", tool_use_id: id, ...result }] },
];

describe("Messages", () => {
  const request = {
    thinking: { type: "adaptive" },
    context_management: { edits: [{ type: "clear_thinking_20251015", keep: "all" }] },
    tools: [tool("find"), tool("fetch", { defer_loading: true }), tool("old")],
    messages: [
      hello,
      { role: "system", content: "Be brief.", output_config: { effort: "low" } },
      ...exchange("toolu_1", "find", { content: [{ type: "tool_reference", tool_name: "fetch" }] }),
      { role: "system", content: [{ type: "tool_removal", tool: { type: "tool_reference", name: "old" } }] },
    ],
  };

  test.each([GPT, GEMINI, "anthropic/claude-haiku-4-5", "anthropic/claude-opus-4-8", "groq/llama"])(
    "with context management, system turns and deferred tools reaches %s",
    async (target) => {
      const { post, sent } = await routed([target]);
      expect(await post("messages", request, { "anthropic-beta": "some" })).toMatchObject({ status: 200 });
      const text = sent().raw.toString();
      expect(text).toMatch(/"name":"fetch"/);
      expect(text).not.toMatch(/"name":"old"/);
      expect(text).toMatch(/Hello.*Be brief/);
    },
  );

  test("a system turn's effort is the one in force, and its text goes when it has expired", async () => {
    const { post, sent } = await routed([GPT]);
    const passing = { role: "system", content: "For now", clear_at: "next_user_message" };
    const messages = [...request.messages.slice(0, 2), passing, ...exchange("toolu_1", "find")];
    await post("messages", { ...request, messages, output_config: { effort: "max" } });
    expect(sent().body.reasoning).toEqual({ effort: "low" });
    expect(sent().raw.toString()).not.toContain("For now");
  });

  test("a result's status crosses", async () => {
    const { post, sent } = await routed([GEMINI]);
    await post("messages", {
      tools: [tool("f")],
      messages: [hello, ...exchange("a", "f", { content: "No", status: "failed" })],
    });
    expect(sent().body.contents[2].parts[0].functionResponse.response).toEqual({ error: "No" });
  });
});

describe("Responses", () => {
  const patch = {
    type: "custom",
    name: "patch",
    format: { type: "grammar", syntax: "lark", definition: "start: /.+/" },
  };
  const namespace = { type: "namespace", name: "mcp__files__", tools: [{ type: "function", name: "list" }, patch] };
  const request = {
    model: "m",
    client_metadata: { turn: "1" },
    tools: [{ type: "tool_search", execution: "client", parameters: object({ query: { type: "string" } }) }],
    input: [{ type: "additional_tools", role: "developer", tools: [namespace] }, hello],
  };
  const calls = [
    { name: "mcp__files__patch", input: { input: 'a "raw"\ntext' } },
    { name: "mcp__files__list", input: { path: "." } },
    { name: "tool_search", input: { query: "mail" } },
  ];
  const ways = (url) => {
    const { responses } = new OpenAI({ baseURL: `${url}/v1`, apiKey: "any" });
    return [(body) => responses.create(body), (body) => responses.stream(body).finalResponse()];
  };

  test.each([CLAUDE, GEMINI, "openai/gpt-4.1"])(
    "a call from %s comes back as its kind of tool, and can be answered",
    async (target) => {
      const { url, at, sent } = await routed([target]);
      for (const ask of ways(url)) {
        Object.values(at)[0].next({ toolCalls: calls });
        const { output } = await ask(request);
        expect(output).toMatchObject([
          { type: "custom_tool_call", name: "patch", namespace: "mcp__files__", input: 'a "raw"\ntext' },
          { type: "function_call", name: "list", namespace: "mcp__files__", arguments: '{"path":"."}' },
          { type: "tool_search_call", execution: "client", arguments: { query: "mail" } },
        ]);
        expect(sent().raw.toString()).toContain("start: /.+/");
        const results = [
          { type: "custom_tool_call_output", output: "Patched" },
          { type: "function_call_output", output: [{ type: "input_text", text: "a.txt" }] },
          {
            type: "tool_search_output",
            execution: "client",
            tools: [{ type: "function", name: "mail", defer_loading: true }],
          },
        ].map((result, index) => ({ ...result, call_id: output[index].call_id }));
        await ask({ ...request, input: [...request.input, ...output, ...results] });
        expect(sent().raw.toString()).toMatch(/"name":"mail".*Patched.*a\.txt/);
      }
    },
  );

  test("a ban on parallel calls holds on Gemini, which has none", async () => {
    const { url, at } = await routed([GEMINI]);
    at.gemini.always({ toolCalls: calls });
    for (const ask of ways(url))
      expect((await ask({ ...request, parallel_tool_calls: false })).output).toMatchObject([{ name: "patch" }]);
  });

  test("a tool in a namespace is chosen by its bare name, and a chosen search is the only tool", async () => {
    const { post, sent } = await routed([CLAUDE]);
    const inner = { type: "namespace", name: "files", description: "", tools: [{ type: "custom", name: "patch" }] };
    const tools = [inner, { type: "web_search" }];
    expect((await post("responses", { tools, tool_choice: { type: "custom", name: "patch" } })).status).toBe(200);
    expect(sent().body.tool_choice.name).toBe("files__patch");
    const { headers } = await post("responses", { tools, tool_choice: { type: "web_search" } });
    expect([sent().body.tools, headers.get("x-stormjib-dropped")]).toMatchObject([
      [{ name: "web_search" }],
      "tool_choice",
    ]);
  });

  test("allowed tools are all that the backup is given", async () => {
    const { post, sent } = await routed([CLAUDE]);
    const allowed = { mode: "required", tools: [chatTool("b")] };
    await post("chat", {
      tools: [chatTool("a"), chatTool("b")],
      tool_choice: { type: "allowed_tools", allowed_tools: allowed },
    });
    expect(sent().body).toMatchObject({ tools: [{ name: "b" }], tool_choice: { type: "any" } });
    const tools = ["a", "b"].map((name) => ({ type: "function", name }));
    await post("responses", { tools, tool_choice: { type: "allowed_tools", mode: "auto", tools: [tools[0]] } });
    expect(sent().body.tools).toMatchObject([{ name: "a" }]);
  });

  test.each(["max_messages", "reasoning_deadline_exceeded"])(
    "an answer that ends for %s stopped for length",
    async (reason) => {
      const { post, at } = await routed(["openai/gpt-5.4-pro"]);
      const output = [{ type: "message", content: [{ type: "output_text", text: "So far" }] }];
      at.openai.next({ raw: { body: { id: "resp_1", status: "incomplete", incomplete_details: { reason }, output } } });
      expect((await post("messages")).json.stop_reason).toBe("max_tokens");
    },
  );
});

test("a Chat caller's custom tool is called with its text", async () => {
  const { post, at } = await routed([CLAUDE]);
  at.anthropic.always({ toolCalls: [{ name: "sql", input: { input: "SELECT 1" } }] });
  const tools = [{ type: "custom", custom: { name: "sql" } }];
  const { message } = (await post("chat", { tools })).json.choices[0];
  expect(message.tool_calls).toMatchObject([{ type: "custom", custom: { name: "sql", input: "SELECT 1" } }]);
  const result = { role: "tool", tool_call_id: message.tool_calls[0].id, content: "1" };
  expect((await post("chat", { tools, stream: true, messages: [hello, message, result] })).text).toContain(
    '"custom":{"name":"sql","input":"SELECT 1"}',
  );
});

describe("a web search", () => {
  const search = { type: "web_search", filters: { allowed_domains: ["example.com"] } };

  test.each([
    [
      "responses",
      { tools: [search], max_tool_calls: 2 },
      CLAUDE,
      { type: "web_search_20250305", allowed_domains: ["example.com"], max_uses: 2 },
    ],
    ["responses", { tools: [{ type: "web_search" }] }, GEMINI, { googleSearch: {} }],
    [
      "messages",
      { tools: [{ type: "web_search_20260209", name: "web_search" }] },
      "openai/gpt-4o",
      { type: "web_search" },
    ],
    ["gemini", { tools: [{ googleSearch: {} }] }, CLAUDE, { name: "web_search" }],
    ["chat", { web_search_options: {} }, GEMINI, { googleSearch: {} }],
  ])("from %s is the target's own", async (api, body, target, expected) => {
    const { post, sent } = await routed([target]);
    expect((await post(api, body)).status).toBe(200);
    expect(sent().body.tools).toMatchObject([expected]);
  });

  test.each([GEMINI, "groq/llama"])("skips %s, which cannot make it as asked", async (target) => {
    const { post } = await routed([target]);
    expect(await post("responses", { tools: [search] })).toMatchObject({
      status: 400,
      text: expect.stringContaining("a web search"),
    });
  });

  test("that Claude made is shown to a Responses caller, and never sent to OpenAI", async () => {
    const { post, at, sent } = await routed([CLAUDE, GPT]);
    const event = (type, rest) => `event: ${type}\ndata: ${JSON.stringify({ type, ...rest })}\n\n`;
    const block = (index, content_block, delta?) =>
      event("content_block_start", { index, content_block }) +
      (delta ? event("content_block_delta", { index, delta }) : "") +
      event("content_block_stop", { index });
    const body = [
      event("message_start", { message: { id: "msg_1", model: "claude-sonnet-5" } }),
      block(
        0,
        { type: "server_tool_use", id: "s", name: "web_search", input: {} },
        { type: "input_json_delta", partial_json: '{"query":"tides"}' },
      ),
      block(1, { type: "web_search_tool_result", tool_use_id: "s", content: [] }),
      block(2, { type: "text", text: "" }, { type: "text_delta", text: "High at noon." }),
      event("message_delta", { delta: { stop_reason: "end_turn" } }),
      event("message_stop", {}),
    ];
    at.anthropic.next({ raw: { headers: { "content-type": "text/event-stream" }, body } });
    const { text } = await post("responses", { tools: [search], stream: true });
    const { output } = JSON.parse(text.slice(text.lastIndexOf("data: ") + 6)).response;
    expect(output).toMatchObject([{ type: "web_search_call", action: { query: "tides" } }, { type: "message" }]);
    await post("responses", { tools: [search], input: [hello, ...output, hello] }, { "x-stormjib-target": GPT });
    expect(sent().body.input.map(({ role }) => role)).toEqual(["user", "assistant", "user"]);
  });
});

describe("a schema", () => {
  const output = (schema) => ({
    response_format: { type: "json_schema", json_schema: { name: "o", strict: true, schema } },
  });
  const holding = (property) => object({ a: property }, { required: ["a"], additionalProperties: false });
  const either = { oneOf: [{ type: "string" }, { type: "number" }] };

  test.each([
    [CLAUDE, either, { anyOf: either.oneOf }],
    [CLAUDE, { type: "string", format: "base64" }, { type: "string", description: '(format: "base64")' }],
    ["openai/gpt-5.4-pro", { type: "string", format: "uri" }, { type: "string", description: '(format: "uri")' }],
    ["openai/gpt-5.4-pro", either, { anyOf: either.oneOf }],
    [GEMINI, { const: "x" }, { enum: ["x"] }],
  ])("for %s has %j rewritten", async (target, property, expected) => {
    const { post, sent } = await routed([target]);
    expect((await post("chat", output(holding(property)))).status).toBe(200);
    expect(sent().raw.toString()).toContain(`"a":${JSON.stringify(expected)}`);
  });

  const odd = holding({ oneOf: [{ const: null }, { type: "string", format: "base64" }] });
  const rooted = { type: "object", anyOf: [holding({ const: "x" }), holding({ type: "number" })] };
  const inOwnApi = {
    messages: (schema, input_schema) => ({
      output_config: { format: { type: "json_schema", schema } },
      tools: [{ name: "f", input_schema }],
    }),
    chat: (schema, parameters) => ({
      ...output(schema),
      tools: [{ type: "function", function: { name: "f", parameters } }],
    }),
    responses: (schema, parameters) => ({
      text: { format: { type: "json_schema", name: "o", strict: true, schema } },
      tools: [{ type: "function", name: "f", strict: false, parameters }],
    }),
    gemini: (responseJsonSchema, parametersJsonSchema) => ({
      generationConfig: { responseMimeType: "application/json", responseJsonSchema },
      tools: [{ functionDeclarations: [{ name: "f", parametersJsonSchema }] }],
    }),
  };

  test.each([
    ["messages", CLAUDE, /oneOf|"format":"base64"/],
    ["chat", "openai/gpt-4o", /oneOf|"format":"base64"/],
    ["responses", GPT, /oneOf|"format":"base64"/],
    ["gemini", GEMINI, /"const"/],
  ])("in %s is rewritten for %s too, and only if it would be refused", async (api, target, refused) => {
    const { post, sent } = await routed([target]);
    expect((await post(api, inOwnApi[api](odd, rooted))).status).toBe(200);
    expect(sent().raw.toString()).not.toMatch(refused);
    expect(sent().raw.toString()).toMatch(/"const":null|"enum":\[null\]/);
    const plain = holding({ type: "array", items: holding({ type: "string", format: "date" }), minItems: 1 });
    const asked = inOwnApi[api](plain, plain);
    expect((await post(api, asked)).headers.get("x-stormjib-dropped")).toBeNull();
    expect(sent().body).toMatchObject(asked);
  });

  test.each([CLAUDE, GPT])("of a tool for %s has no combinator at its root", async (target) => {
    const { post, sent } = await routed([target]);
    const by = (name) => object({ kind: { const: name }, [name]: { type: "string" } }, { required: ["kind", name] });
    const parametersJsonSchema = { anyOf: [by("id"), { $ref: "#/$defs/url" }], $defs: { url: by("url") } };
    expect(
      (await post("gemini", { tools: [{ functionDeclarations: [{ name: "f", parametersJsonSchema }] }] })).status,
    ).toBe(200);
    const [{ input_schema, parameters }] = sent().body.tools;
    expect(input_schema ?? parameters).toMatchObject({
      properties: { kind: { anyOf: [{ const: "id" }, { const: "url" }] }, id: {}, url: {} },
      required: ["kind"],
    });
  });

  test.each([CLAUDE, GPT])("in Google's capitals reaches %s as JSON Schema", async (target) => {
    const { post, sent } = await routed([target]);
    const responseJsonSchema = { type: "OBJECT", properties: { n: { type: "INTEGER" } }, required: ["n"] };
    expect(
      (await post("gemini", { generationConfig: { responseMimeType: "application/json", responseJsonSchema } })).status,
    ).toBe(200);
    expect(sent().raw.toString()).toContain('"n":{"type":"integer"}');
  });
});

describe("the model", () => {
  test.each([
    ["messages", { tools: [tool("f")] }, "gpt-5.6", "responses"],
    ["chat", { tools: [chatTool("f")] }, "gpt-6-astra", "responses"],
    ["chat", {}, "gpt-5.4-pro", "responses"],
    ["messages", {}, "gpt-5.6", "chat"],
    ["messages", { tools: [tool("f")] }, "gpt-4o", "chat"],
  ])("decides the API: %s with %j goes to %s in %s", async (api, body, model, expected) => {
    const { post, sent } = await routed([`openai/${model}`]);
    expect((await post(api, body)).status).toBe(200);
    expect(sent().api).toBe(expected);
  });

  test.each([
    ["messages", { speed: "fast", inference_geo: "global" }, "anthropic/claude-haiku-4-5", "speed, inference_geo"],
    ["responses", { prompt_cache_options: { ttl: "30m" } }, "openai/gpt-5.5", "prompt_cache_options"],
    [
      "chat",
      { prompt_cache_retention: "24h", reasoning_effort: "none" },
      "openai/gpt-6-luna",
      "prompt_cache_retention",
    ],
    [
      "gemini",
      { generationConfig: { thinkingConfig: { thinkingBudget: 32_000 } } },
      "gemini/gemini-2.5-flash",
      "thinkingConfig",
    ],
  ])("of the same API is spared what it refuses: %s with %j", async (api, body, target, dropped) => {
    const { status, headers } = await (await routed([target])).post(api, body);
    expect([status, headers.get("x-stormjib-dropped")]).toEqual([200, dropped]);
  });

  test("that cannot keep a prompt in its region is skipped", async () => {
    const { post } = await routed(["anthropic/claude-haiku-4-5"]);
    expect((await post("messages", { inference_geo: "us" })).text).toContain("inference_geo, which this model refuses");
  });
});

describe("the prompt cache", () => {
  const marksIn = ({ body }) => JSON.stringify(body).match(/"cache_control":{[^}]*}/g) ?? [];
  const marked = (text, ttl?) => ({ type: "text", text, cache_control: { type: "ephemeral", ttl } });

  test.each([GPT, "openai/gpt-4o", GEMINI, "anthropic/claude-sonnet-4-6", "mistral/mistral-large"])(
    "on %s survives a system turn after every result",
    async (target) => {
      const { post, sent } = await routed([target]);
      const messages = [hello];
      let before = "";
      for (let turn = 0; turn < 3; turn++) {
        messages.push(...exchange(`toolu_${turn}`, "f"), { role: "system", content: `Turn ${turn}` });
        expect((await post("messages", { system: "Rules", tools: [tool("f")], messages })).status).toBe(200);
        const prompt = promptText(sent().body);
        if (before) expect(sharedStart(before, prompt)).toBe(1);
        before = prompt;
      }
    },
  );

  test("a Chat caller's marks reach Claude where they were put", async () => {
    const { post, sent } = await routed([CLAUDE]);
    const messages = [
      { role: "system", content: [marked("Fixed", "1h"), { type: "text", text: "Today" }] },
      { ...hello, ...MARK },
    ];
    const { headers } = await post("chat", { messages });
    expect(sent().body).toMatchObject({
      system: [marked("Fixed", "1h"), { text: "Today" }],
      messages: [{ content: [MARK] }],
    });
    expect([marksIn(sent()).length, headers.get("x-stormjib-dropped")]).toEqual([2, null]);
  });

  test("marks that break Claude's rules are brought within them", async () => {
    const { post, sent } = await routed([CLAUDE]);
    const content = ["1h", "1h", "5m", "1h", "5m"].map((ttl, index) => marked(`Part ${index}`, ttl));
    expect((await post("chat", { messages: [{ role: "user", content }] })).status).toBe(200);
    expect(marksIn(sent()).map((mark) => mark.includes("1h"))).toEqual([true, false, false, false]);
  });

  test("a conversation with none is marked at its end, the turn before and a long system prompt; a lone question is not", async () => {
    const { post, sent } = await routed([CLAUDE]);
    await post("chat");
    expect(marksIn(sent())).toEqual([]);
    const said = { role: "assistant", content: "Hi" };
    await post("chat", {
      messages: [{ role: "system", content: "Rules. ".repeat(500) }, hello, said, hello, said, hello],
    });
    const { system, messages } = sent().body;
    expect([system, ...messages.map(({ content }) => content)].map(([block]) => "cache_control" in block)).toEqual([
      true,
      false,
      false,
      true,
      false,
      true,
    ]);
  });
});

describe("a provider that is known by name", () => {
  test.each([false, true])(
    "DeepSeek gets its reasoning back, for the tenant that it was for (streamed: %s)",
    async (stream) => {
      const { post, at, sent } = await routed(["deepseek/deepseek-reasoner"]);
      at.deepseek.next({ thinking: "First the weather.", toolCalls: [{ name: "f", input: {} }] });
      const [id] = (await post("messages", { tools: [tool("f")], stream })).text.match(/call_\w+/);
      const second = { tools: [tool("f")], messages: [hello, ...exchange(id, "f")] };
      await post("messages", second);
      expect(sent().body.messages[1].reasoning_content).toBe("First the weather.");
      expect((await post("messages", second, { "x-stormjib-tenant": "other" })).status).toBe(200);
      expect(sent().body.messages[1].reasoning_content).toBe("");
    },
  );

  test("Mistral takes over a tool loop in its own API", async () => {
    const { post, sent } = await routed(["mistral/mistral-large"]);
    const call = { id: "call_with_a_long_id", type: "function", function: { name: "f", arguments: "{}" } };
    const messages = [
      { role: "developer", content: "Rules" },
      hello,
      { role: "assistant", tool_calls: [call] },
      { role: "tool", tool_call_id: call.id, content: "1" },
      hello,
    ];
    expect(
      (await post("chat", { messages, stream: true, store: true, seed: 1, max_completion_tokens: 9 })).status,
    ).toBe(200);
    expect(Object.keys(sent().body).sort()).toEqual(["max_tokens", "messages", "model", "random_seed", "stream"]);
    expect(sent().body.messages.map(({ role }) => role)).toEqual([
      "system",
      "user",
      "assistant",
      "tool",
      "assistant",
      "user",
    ]);
  });

  test.each([
    ["xai/grok-4", ({ headers }) => headers["x-grok-conv-id"]],
    ["openrouter/some/model", ({ body }) => body.session_id],
    [GPT, ({ body }) => body.prompt_cache_key],
  ])("%s is told the conversation, under an id of ours", async (target, idIn) => {
    const { post, sent } = await routed([target]);
    const idFor = (session) => post("messages", {}, { "x-claude-code-session-id": session }).then(() => idIn(sent()));
    const ids = [await idFor("one"), await idFor("one"), await idFor("two")];
    expect(ids).toEqual([expect.stringMatching(/^\w{14}$/), ids[0], expect.not.stringContaining(ids[0])]);
  });
});
