import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import { ChatAnthropic } from "@langchain/anthropic";
import { type BaseMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { ChatOpenAI } from "@langchain/openai";
import { embed, generateText, stepCountIs, streamText, tool } from "ai";
import OpenAI from "openai";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { z } from "zod";
import { DEFAULT_TEXT, type Provider, type Reply, startProvider } from "./index.js";

const apiKey = "test-key";
const question = { role: "user", content: "Weather?" } as const;
const schema = { type: "object" as const, properties: { city: { type: "string" } } };
const inputs = [{ city: "Seoul" }, { city: "São Paulo" }];
const usage = { inputTokens: 100, outputTokens: 40, cacheReadTokens: 30, cacheWriteTokens: 20, reasoningTokens: 15 };
const toolTurn: Reply = {
  thinking: "Two cities, two calls.",
  text: "Let me look.",
  toolCalls: inputs.map((input) => ({ name: "weather", input })),
  usage,
};

let provider: Provider;
beforeEach(async () => {
  provider = await startProvider({ apiKey });
});
afterEach(() => provider.close());

const claude = () => new Anthropic({ baseURL: provider.url, apiKey, maxRetries: 0 });
const openai = () => new OpenAI({ baseURL: `${provider.url}/v1`, apiKey, maxRetries: 0 });
const google = () => new GoogleGenAI({ apiKey, httpOptions: { baseUrl: provider.url } });

describe.each([false, true])("a tool loop with thinking, streamed: %s", (streamed) => {
  beforeEach(() => void provider.next(toolTurn));

  test("Anthropic", async () => {
    const ask = (...messages: Anthropic.MessageParam[]) => {
      const params = { model: "claude-opus-5-6", max_tokens: 99, tools: [{ name: "weather", input_schema: schema }] };
      const api = claude().messages;
      return streamed ? api.stream({ ...params, messages }).finalMessage() : api.create({ ...params, messages });
    };
    const first = await ask(question);
    expect(first).toMatchObject({
      stop_reason: "tool_use",
      content: [{ thinking: toolTurn.thinking }, { text: toolTurn.text }, ...inputs.map((input) => ({ input }))],
      usage: { input_tokens: 50, cache_read_input_tokens: 30, cache_creation_input_tokens: 20, output_tokens: 40 },
    });
    const results = first.content
      .filter((block) => block.type === "tool_use")
      .map(({ id }) => ({ type: "tool_result" as const, tool_use_id: id, content: "Rain" }));
    const second = await ask(
      question,
      { role: "assistant", content: first.content },
      { role: "user", content: results },
    );
    expect(second).toMatchObject({ stop_reason: "end_turn", content: [{ text: DEFAULT_TEXT }] });
  });

  test("OpenAI Chat Completions", async () => {
    const ask = (...messages: OpenAI.ChatCompletionMessageParam[]) => {
      const tools = [{ type: "function" as const, function: { name: "weather", parameters: schema } }];
      const params = { model: "gpt-5.2", tools, messages };
      const api = openai().chat.completions;
      if (!streamed) return api.create(params);
      return api.stream({ ...params, stream_options: { include_usage: true } }).finalChatCompletion();
    };
    const first = await ask(question);
    const calls = inputs.map((input) => ({ function: { arguments: JSON.stringify(input) } }));
    expect(first).toMatchObject({
      choices: [{ finish_reason: "tool_calls", message: { content: toolTurn.text, tool_calls: calls } }],
      usage: { prompt_tokens: 100, completion_tokens: 40, prompt_tokens_details: { cached_tokens: 30 } },
    });
    const said = first.choices.map((choice) => choice.message);
    const results = said
      .flatMap((message) => message.tool_calls ?? [])
      .map(({ id }) => ({ role: "tool" as const, tool_call_id: id, content: "Rain" }));
    const second = await ask(question, ...said, ...results);
    expect(second.choices).toMatchObject([{ finish_reason: "stop", message: { content: DEFAULT_TEXT } }]);
  });

  test("OpenAI Responses", async () => {
    const ask = (...input: OpenAI.Responses.ResponseInput) => {
      const tools = [{ type: "function" as const, name: "weather", parameters: schema, strict: false }];
      const params = { model: "gpt-6-sol", store: false, tools, input };
      return streamed ? openai().responses.stream(params).finalResponse() : openai().responses.create(params);
    };
    const first = await ask(question);
    expect(first).toMatchObject({
      status: "completed",
      output: [
        { summary: [{ text: toolTurn.thinking }] },
        { content: [{ text: toolTurn.text }] },
        ...inputs.map((input) => ({ arguments: JSON.stringify(input) })),
      ],
      usage: { input_tokens: 100, output_tokens: 40, output_tokens_details: { reasoning_tokens: 15 } },
    });
    const results = first.output.flatMap((item) =>
      item.type === "function_call"
        ? { type: "function_call_output" as const, call_id: item.call_id, output: "Rain" }
        : [],
    );
    const second = await ask(question, ...(first.output as OpenAI.Responses.ResponseInput), ...results);
    expect(second.output).toMatchObject([{ content: [{ text: DEFAULT_TEXT }] }]);
  });

  test("Google", async () => {
    const tools = [{ functionDeclarations: [{ name: "weather", parametersJsonSchema: schema }] }];
    const chat = google().chats.create({ model: "gemini-3.8-flash", config: { tools } });
    const ask = async (params: Parameters<typeof chat.sendMessage>[0]) => {
      if (!streamed) return [await chat.sendMessage(params)];
      const chunks = [];
      for await (const chunk of await chat.sendMessageStream(params)) chunks.push(chunk);
      return chunks;
    };
    const first = await ask({ message: question.content });
    expect(first.flatMap((chunk) => chunk.functionCalls ?? []).map((call) => call.args)).toEqual(inputs);
    expect(first.at(-1)).toMatchObject({
      candidates: [{ finishReason: "STOP" }],
      usageMetadata: { promptTokenCount: 100, candidatesTokenCount: 25, thoughtsTokenCount: 15 },
    });
    const message = inputs.map(() => ({ functionResponse: { name: "weather", response: { sky: "rain" } } }));
    expect((await ask({ message })).map((chunk) => chunk.text).join("")).toBe(DEFAULT_TEXT);
  });

  const settings = (path: string) => ({ baseURL: provider.url + path, apiKey });

  test.each([
    ["Messages", () => createAnthropic(settings("/v1"))("claude-opus-5-6")],
    ["Chat Completions", () => createOpenAI(settings("/v1")).chat("gpt-4o")],
    ["Responses", () => createOpenAI(settings("/v1"))("gpt-6-sol")],
    ["Gemini", () => createGoogleGenerativeAI(settings("/v1beta"))("gemini-3.8-flash")],
  ])("the AI SDK on %s", async (_, model) => {
    const seen: unknown[] = [];
    const weather = tool({ inputSchema: z.object({ city: z.string() }), execute: (input) => seen.push(input) });
    const params = { model: model(), prompt: "Weather?", tools: { weather }, stopWhen: stepCountIs(2), maxRetries: 0 };
    const result = streamed ? streamText(params) : await generateText(params);
    const [first, second] = await result.steps;
    expect(seen).toEqual(inputs);
    expect(first?.usage).toMatchObject({ inputTokens: 100, outputTokens: 40 });
    expect(second).toMatchObject({ text: DEFAULT_TEXT, finishReason: "stop" });
  });

  const common = { apiKey, maxRetries: 0 };
  const onOpenAI = () => ({ ...common, configuration: settings("/v1") });

  test.each([
    ["Messages", () => new ChatAnthropic({ ...common, model: "claude-sonnet-4-6", anthropicApiUrl: provider.url })],
    ["Chat Completions", () => new ChatOpenAI({ ...onOpenAI(), model: "gpt-4o" })],
    ["Responses", () => new ChatOpenAI({ ...onOpenAI(), model: "gpt-6-sol", useResponsesApi: true })],
  ])("LangChain on %s", async (_, create) => {
    const model = create().bindTools([{ name: "weather", schema: z.object({ city: z.string() }) }]);
    // Not `streaming: true`, with which `invoke` downloads a tokenizer.
    const ask = async (...history: BaseMessage[]) => {
      if (!streamed) return model.invoke(history);
      const chunks = [];
      for await (const chunk of await model.stream(history)) chunks.push(chunk);
      return chunks.reduce((whole, chunk) => whole.concat(chunk));
    };
    const opening = new HumanMessage("Weather?");
    const first = await ask(opening);
    expect(first.tool_calls?.map((call) => call.args)).toEqual(inputs);
    const results = first.tool_calls?.map(({ id = "" }) => new ToolMessage("Rain", id)) ?? [];
    expect((await ask(opening, first, ...results)).text).toBe(DEFAULT_TEXT);
  });
});

test.each([
  ["length", ["max_tokens", "length", "max_output_tokens", "MAX_TOKENS"]],
  ["refusal", ["refusal", "content_filter", "content_filter", "SAFETY"]],
] as const)("stop: %s is each API's own reason", async (stop, reasons) => {
  provider.always({ stop });
  const message = await claude().messages.create({ model: "m", max_tokens: 9, messages: [question] });
  const completion = await openai().chat.completions.create({ model: "m", messages: [question] });
  const response = await openai().responses.stream({ model: "m", input: "Hi" }).finalResponse();
  const generated = await google().models.generateContent({ model: "m", contents: "Hi" });
  expect([
    message.stop_reason,
    completion.choices[0]?.finish_reason,
    response.incomplete_details?.reason,
    generated.candidates?.[0]?.finishReason,
  ]).toEqual(reasons);
});

test("a Chat stream has usage only when asked", async () => {
  const stream = openai().chat.completions.stream({ model: "m", messages: [question] });
  expect((await stream.finalChatCompletion()).usage).toBeUndefined();
});

test("counts tokens", async () => {
  provider.next({ usage: { inputTokens: 7 } });
  expect(await claude().messages.countTokens({ model: "m", messages: [question] })).toEqual({ input_tokens: 7 });
});

test("OpenAI embeddings are the same as floats and as base64, and differ by input", async () => {
  const params = { model: "m", input: ["a", "b"], dimensions: 5 };
  const decoded = await openai().embeddings.create(params);
  const floats = await openai().embeddings.create({ ...params, encoding_format: "float" });
  expect(provider.requests[0]?.body?.encoding_format).toBe("base64");
  expect(decoded.data).toEqual(floats.data);
  expect(floats.data[0]?.embedding).toHaveLength(5);
  expect(floats.data[0]?.embedding).not.toEqual(floats.data[1]?.embedding);
});

test("Gemini embeddings are the same singly and in a batch", async () => {
  const batch = await google().models.embedContent({ model: "gemini-embedding-001", contents: ["a", "b"] });
  const model = createGoogleGenerativeAI({ baseURL: `${provider.url}/v1beta`, apiKey }).embedding("m");
  const single = await embed({ model, value: "b" });
  expect(provider.requests.map(({ path }) => path.split(":")[1])).toEqual(["batchEmbedContents", "embedContent"]);
  expect(batch.embeddings?.[1]?.values).toEqual(single.embedding);
});
