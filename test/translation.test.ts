import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import { ChatAnthropic } from "@langchain/anthropic";
import { ChatOpenAI } from "@langchain/openai";
import { generateText, Output, stepCountIs, streamText, tool } from "ai";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { anthropic } from "./support/clients.js";
import { baseUrl, provider, stormjib } from "./support/harness.js";
import { CALLERS, forecast, parameters, QUESTION, weather } from "./support/tool-loops.js";

const { messages, chat, responses, gemini } = CALLERS;
const ALL = Object.values(CALLERS);
const othersThan = (from) => ALL.filter(({ wire }) => wire !== from.wire);

const calls = ["Oslo", "Seoul"].map((city) => ({ name: "weather", input: { city } }));
const usage = { inputTokens: 90, cacheReadTokens: 40, outputTokens: 7 };
const ASKS = { thinking: "Two cities.", text: "Let me look.", toolCalls: calls, usage };
const TELLS = { text: "Sunny in both.", usage };

/** A route from the caller's own provider, A, to B, which speaks the API of `to`. */
async function route(from, to) {
  const [a, b] = await Promise.all([provider(), provider()]);
  const api = to.wire === "chat" && from.wire === "responses" ? "openai-chat" : to.api;
  const { jib, records } = stormjib({
    providers: {
      a: { api: from.api, baseUrl: baseUrl(from.api, a.url), apiKey: "key-a" },
      b: {
        api,
        baseUrl: baseUrl(api, b.url),
        apiKey: "key-b",
        ...(to.wire === "responses" && { prefer: "responses" }),
      },
    },
    routes: { [from.model]: [`a/${from.model}`, `b/${to.model}`] },
  });
  /** Has `servers[0]` ask for the tools and `servers[1]` answer their results, with A overloaded whenever it is B. */
  const script = (...servers) => {
    for (const server of [a, b]) {
      server.always(({ raw }) => {
        const turn = raw.includes("Sunny in Oslo") ? 1 : 0;
        return servers[turn] === server ? [ASKS, TELLS][turn] : { error: "overloaded" };
      });
    }
  };
  const rejected = () => [...a.requests, ...b.requests].filter(({ state }) => state === "rejected");
  return { a, b, fetch: jib.fetch, records, script, rejected };
}

const ORDERS = ["ab", "ba", "bb"];
const WAYS = ORDERS.flatMap((order) => [false, true].map((streamed) => ({ order, streamed })));

describe.each(ALL.flatMap((from) => othersThan(from).map((to) => ({ from, to }))))(
  "$from.wire to $to.wire",
  ({ from, to }) => {
    test.each(WAYS)("a tool loop served by $order, streamed: $streamed", async ({ order, streamed }) => {
      const servers = await route(from, to);
      servers.script(servers[order[0]], servers[order[1]]);
      const modelOf = (server) => (server === "a" ? from.model : to.model);
      const step = from.start(servers.a.url, servers.fetch);

      const tokens = [90, 40, 7];
      expect(await step(streamed)).toEqual({
        text: ASKS.text,
        calls,
        stop: from.toolStop,
        model: modelOf(order[0]),
        tokens,
      });
      expect(await step(streamed)).toMatchObject({ text: TELLS.text, calls: [], model: modelOf(order[1]), tokens });

      expect(servers.rejected()).toEqual([]);
      expect(servers.b.requests.map(({ api }) => api)).toEqual([...order.replace("a", "")].map(() => to.wire));
      expect(servers[order[1]].requests.at(-1).raw.toString()).toMatch(
        /^(?=.*Be brief)(?=.*Sunny in Oslo.*Sunny in Seoul)/,
      );
    });
  },
);

const AI_SDK = [
  { from: messages, connect: (url, fetch) => createAnthropic({ baseURL: `${url}/v1`, apiKey: "k", fetch }) },
  { from: chat, connect: (url, fetch) => createOpenAI({ baseURL: `${url}/v1`, apiKey: "k", fetch }).chat },
  { from: responses, connect: (url, fetch) => createOpenAI({ baseURL: `${url}/v1`, apiKey: "k", fetch }) },
  {
    from: { ...responses, model: "gpt-4.1" },
    connect: (url, fetch) => createOpenAI({ baseURL: `${url}/v1`, apiKey: "k", fetch }),
  },
  { from: gemini, connect: (url, fetch) => createGoogleGenerativeAI({ baseURL: `${url}/v1beta`, apiKey: "k", fetch }) },
];
const toOthers = (frameworks) => frameworks.flatMap((entry) => othersThan(entry.from).map((to) => ({ ...entry, to })));

describe.each(toOthers(AI_SDK))("the AI SDK, $from.model by $from.wire to $to.wire", ({ from, to, connect }) => {
  const tools = { weather: tool({ ...weather, inputSchema: z.object({ city: z.string() }), execute: forecast }) };

  test.each(WAYS)("a tool loop served by $order, streamed: $streamed", async ({ order, streamed }) => {
    const servers = await route(from, to);
    servers.script(servers[order[0]], servers[order[1]]);
    const model = connect(servers.a.url, servers.fetch)(from.model);
    // By default it sends back only a reference to what OpenAI said, which no other provider can follow.
    const providerOptions = from.wire === "responses" && order === "ab" ? { openai: { store: false } } : {};
    const options = { model, tools, providerOptions, prompt: QUESTION, stopWhen: stepCountIs(2), maxRetries: 0 };
    expect(await (streamed ? streamText(options) : await generateText(options)).text).toBe(TELLS.text);
    expect(servers.rejected()).toEqual([]);
    expect(servers[order[1]].requests.at(-1).raw.toString()).toMatch(/Let me look.*Sunny in Oslo.*Sunny in Seoul/);
  });

  test("structured output", async () => {
    const { a, b, fetch } = await route(from, to);
    a.always({ error: "overloaded" });
    b.always({ text: '{"degrees":21}' });
    const output = Output.object({ schema: z.object({ degrees: z.int() }) });
    const result = await generateText({
      model: connect(a.url, fetch)(from.model),
      output,
      prompt: QUESTION,
      maxRetries: 0,
    });
    expect(result.output).toEqual({ degrees: 21 });
    expect(b.requests.map(({ raw }) => raw.includes('"degrees"'))).toEqual([true]);
  });
});

const openAiAt = (url, fetch, options) =>
  new ChatOpenAI({ ...options, configuration: { baseURL: `${url}/v1`, fetch } });
const LANGCHAIN = [
  {
    from: messages,
    connect: (url, fetch, options) => new ChatAnthropic({ ...options, anthropicApiUrl: url, clientOptions: { fetch } }),
  },
  { from: chat, connect: openAiAt },
  { from: responses, connect: (url, fetch, options) => openAiAt(url, fetch, { ...options, useResponsesApi: true }) },
];

describe.each(toOthers(LANGCHAIN))("LangChain, $from.wire to $to.wire", ({ from, to, connect }) => {
  test.each(WAYS)("a tool loop served by $order, streamed: $streamed", async ({ order, streamed }) => {
    const servers = await route(from, to);
    servers.script(servers[order[0]], servers[order[1]]);
    const model = connect(servers.a.url, servers.fetch, {
      model: from.model,
      apiKey: "k",
      maxRetries: 0,
      maxTokens: 1000,
    });
    const bound = model.bindTools([{ type: "function", function: { ...weather, parameters } }]);
    const ask = async (history) => {
      if (!streamed) return bound.invoke(history);
      let whole;
      for await (const chunk of await bound.stream(history)) whole = whole?.concat(chunk) ?? chunk;
      return whole;
    };
    const question = { role: "user", content: QUESTION };
    const asked = await ask([question]);
    expect(asked.tool_calls.map(({ name, args }) => ({ name, input: args }))).toEqual(calls);
    const results = asked.tool_calls.map(({ id, name, args }) => ({
      role: "tool",
      tool_call_id: id,
      name,
      content: forecast(args),
    }));
    expect((await ask([question, asked, ...results])).text).toBe(TELLS.text);
    expect(servers.rejected()).toEqual([]);
  });
});

describe("faults that users of other tools reported", () => {
  const OTHER_MODELS = [
    { from: messages, model: "claude-sonnet-4-6" },
    { from: responses, model: "gpt-5.4" },
    { from: gemini, model: "gemini-3.5-flash" },
  ];
  const SAME_API = OTHER_MODELS.flatMap((entry) => [entry, { ...entry, model: entry.from.model }]);

  test.each(SAME_API)(
    "$model elsewhere takes over a loop whose thinking $from.model signed",
    async ({ from, model }) => {
      const { a, b, fetch, script } = await route(from, { ...from, model });
      script(a, b);
      const step = from.start(a.url, fetch);
      await step(false);
      expect((await step(false)).text).toBe(TELLS.text);
      expect(a.requests.at(-1).raw.toString()).toContain(ASKS.thinking);
      expect(b.requests.at(-1).raw.toString()).not.toContain(ASKS.thinking);
    },
  );

  const mark = { cache_control: { type: "ephemeral" } };
  const image = { type: "image", source: { type: "base64", media_type: "image/png", data: "iVBORw0KGgo=" } };
  const withResult = (content) => ({
    model: messages.model,
    max_tokens: 100,
    system: [{ type: "text", text: "Be brief.", ...mark }],
    tools: [{ ...weather, input_schema: parameters, ...mark }],
    messages: [
      { role: "user", content: QUESTION },
      { role: "assistant", content: [{ type: "tool_use", id: "toolu_a", ...calls[0], ...mark }] },
      { role: "user", content: [{ type: "tool_result", tool_use_id: "toolu_a", content, ...mark }] },
    ],
  });
  async function whileClaudeIsDown(to) {
    const { a, b, fetch } = await route(messages, to);
    a.always({ error: "overloaded" });
    return { b, claude: anthropic.connect(a.url, fetch).client.messages };
  }

  test.each(othersThan(messages))("an image inside a tool result reaches $wire", async (to) => {
    const { b, claude } = await whileClaudeIsDown(to);
    const { response } = await claude.create(withResult([image])).withResponse();
    expect(b.requests[0].raw.toString()).toContain(image.source.data);
    expect(response.headers.get("x-stormjib-dropped")).toBe("cache_control");
  });

  test("all four cache marks reach another Anthropic host", async () => {
    const { b, claude } = await whileClaudeIsDown({ ...messages, model: "claude-sonnet-4-6" });
    await claude.create(withResult("Sunny"));
    expect(b.requests[0].body).toEqual({ ...withResult("Sunny"), model: "claude-sonnet-4-6" });
  });

  test("Chat text, then a tool call, then `stop`, is a stop for tool use", async () => {
    const { b, claude } = await whileClaudeIsDown(chat);
    const call = { index: 0, id: "call_a", function: { name: "weather", arguments: '{"city":"Oslo"}' } };
    const choices = [
      { delta: { content: "Let me look." } },
      { delta: { tool_calls: [call] } },
      { delta: {}, finish_reason: "stop" },
    ];
    const events = choices.map(
      (choice) => `data: ${JSON.stringify({ id: "c", model: "m", choices: [{ index: 0, ...choice }] })}\n\n`,
    );
    b.next({ raw: { headers: { "content-type": "text/event-stream" }, body: [...events, "data: [DONE]\n\n"] } });
    expect(await claude.stream(withResult("Sunny")).finalMessage()).toMatchObject({
      stop_reason: "tool_use",
      content: [{ text: "Let me look." }, calls[0]],
    });
  });
});
