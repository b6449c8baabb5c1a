import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import OpenAI from "openai";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { DEFAULT_TEXT, type Provider, startProvider } from "./index.js";
import { ERROR_NAMES } from "./types.js";

let provider: Provider;
beforeEach(async () => {
  provider = await startProvider({ apiKey: "right" });
});
afterEach(() => provider.close());

const messages = [{ role: "user" as const, content: "Hi" }];
const claude = (apiKey: string) => new Anthropic({ baseURL: provider.url, apiKey, maxRetries: 0, logLevel: "off" });
const openai = (apiKey: string) =>
  new OpenAI({ baseURL: `${provider.url}/v1`, apiKey, maxRetries: 0, logLevel: "off" });

/** Each API's stream through its official SDK, as one string for each event: its text, if it has any. */
const STREAMS = {
  async *messages(key: string) {
    for await (const event of await claude(key).messages.create({
      model: "m",
      max_tokens: 9,
      messages,
      stream: true,
    })) {
      yield event.type === "content_block_delta" && event.delta.type === "text_delta" ? event.delta.text : "";
    }
  },
  async *chat(key: string) {
    for await (const chunk of await openai(key).chat.completions.create({ model: "m", messages, stream: true })) {
      yield chunk.choices[0]?.delta.content ?? "";
    }
  },
  async *responses(key: string) {
    for await (const event of await openai(key).responses.create({ model: "m", input: "Hi", stream: true })) {
      yield event.type === "response.output_text.delta" ? event.delta : "";
    }
  },
  async *gemini(apiKey: string) {
    const { models } = new GoogleGenAI({ apiKey, httpOptions: { baseUrl: provider.url } });
    for await (const chunk of await models.generateContentStream({ model: "m", contents: "Hi" }))
      yield chunk.text ?? "";
  },
};

const TWO_THIRDS = "The café in 東京 stayed open all night —";

describe.each([
  { api: "messages", openings: 2, statuses: [529, 500, 429, 400, 401, 404, 400, 400, 400] },
  { api: "chat", openings: 1, statuses: [503, 500, 429, 429, 401, 404, 400, 400, 400] },
  { api: "responses", openings: 4, statuses: [503, 500, 429, 429, 401, 404, 400, 400, 400] },
  { api: "gemini", openings: 0, statuses: [503, 500, 429, 402, 400, 404, 400, 400, 400] },
] as const)("$api", ({ api, openings, statuses }) => {
  async function read(key = "right") {
    const events: string[] = [];
    let error: (Error & { status?: number }) | undefined;
    try {
      for await (const text of STREAMS[api](key)) events.push(text);
    } catch (thrown) {
      error = thrown as Error;
    }
    return { text: events.join(""), events: events.length, error };
  }

  test("a healthy stream is whole", async () => {
    expect(await read()).toMatchObject({ text: DEFAULT_TEXT, error: undefined });
    expect(provider.requests).toMatchObject([{ api, model: "m", stream: true, status: 200, state: "answered" }]);
  });

  test("each error has the API's own status", async () => {
    const seen = [];
    for (const error of ERROR_NAMES) {
      provider.next({ error });
      seen.push((await read()).error?.status);
    }
    expect(seen).toEqual(statuses);
  });

  test("a wrong key is refused and uses up no reply", async () => {
    provider.next({ text: "Kept" });
    expect((await read("wrong")).error?.message).toMatch(/invalid x-api-key|API key/);
    expect((await read()).text).toBe("Kept");
    expect(provider.requests.map(({ state }) => state)).toEqual(["rejected", "answered"]);
  });

  describe.each([
    { at: "headers", before: { text: "", events: 0 } },
    { at: "opening", before: { text: "", events: openings } },
    { at: "midway", before: { text: TWO_THIRDS } },
  ] as const)("at $at", ({ at, before }) => {
    test.each([{ error: "overloaded" }, { fault: "reset" }, { fault: "malformed" }] as const)(
      "%o makes the SDK throw",
      async (reply) => {
        provider.next({ ...reply, at });
        expect(await read()).toMatchObject({ ...before, error: expect.any(Error) });
        expect(provider.requests).toMatchObject([{ status: 200, state: "faulted" }]);
      },
    );

    test("a clean end goes unnoticed by the SDK's iterator", async () => {
      provider.next({ fault: "end", at });
      expect(await read()).toMatchObject({ ...before, error: undefined });
    });
  });
});

function post(path: string, body: object, signal?: AbortSignal) {
  const headers = { authorization: "Bearer right", "anthropic-version": "2023-06-01" };
  return fetch(provider.url + path, { method: "POST", headers, body: JSON.stringify(body), signal });
}
const chat = (stream = false, signal?: AbortSignal) =>
  post("/v1/chat/completions", { model: "m", messages, stream }, signal);

test.each([1, 2, 3])("midway falls inside the JSON of a tool call, with %i of them", async (length) => {
  provider.next({ fault: "end", toolCalls: Array(length).fill({ name: "weather", input: { city: "Seoul" } }) });
  let json = "";
  const stream = await claude("right").messages.create({ model: "m", max_tokens: 9, messages, stream: true });
  for await (const event of stream) {
    if (event.type === "content_block_start") json = "";
    if (event.type === "content_block_delta" && "partial_json" in event.delta) json += event.delta.partial_json;
  }
  expect(json).toMatch(/^\{[^}]*$/);
});

test("a stream goes on to its normal end after a malformed event", async () => {
  provider.next({ fault: "malformed" });
  expect(await (await chat(true)).text()).toMatch(/"finish_reason":"stop".*data: \[DONE]\n\n$/s);
});

test.each([
  ["end", SyntaxError],
  ["malformed", SyntaxError],
  ["reset", TypeError],
] as const)("%s breaks a JSON body", async (fault, kind) => {
  provider.next({ fault, at: "midway" });
  await expect((await chat()).json()).rejects.toThrow(kind);
});

test("an error past the request is a 200 with an error body when unstreamed", async () => {
  provider.next({ error: "overloaded", at: "headers" });
  const response = await chat();
  expect([response.status, await response.json()]).toMatchObject([200, { error: { code: "server_is_overloaded" } }]);
});

test.each([
  ["reset", "ECONNRESET"],
  ["end", "UND_ERR_SOCKET"],
] as const)("%s at the request sends no response", async (fault, code) => {
  provider.next({ fault, at: "request" });
  await expect(chat()).rejects.toMatchObject({ cause: { code } });
  expect(provider.requests).toMatchObject([{ status: undefined, state: "faulted" }]);
});

test.each([
  ["request", undefined],
  ["headers", 200],
  ["midway", 200],
] as const)("a stall at %s lasts until the client leaves", async (at, status) => {
  provider.next({ fault: "stall", at });
  const leave = new AbortController();
  const reading = chat(true, leave.signal).then((response) => response.text());
  await vi.waitFor(() => expect(provider.requests).toMatchObject([{ status, state: "open" }]), { interval: 10 });
  leave.abort();
  await expect(reading).rejects.toThrow(/abort/);
  await vi.waitFor(() => expect(provider.requests).toMatchObject([{ state: "abandoned" }]), { interval: 10 });
  expect(provider.open).toBe(0);
});

test("a wait hint takes each API's own form", async () => {
  provider.always({ error: "rate_limit", retryAfterMs: 1500 });
  const anthropic = await post("/v1/messages", { model: "m", max_tokens: 9, messages });
  const gemini = await post("/v1/models/m:generateContent", { contents: [{ parts: [{ text: "Hi" }] }] });
  expect(anthropic.headers.get("retry-after")).toBe("1.5");
  expect(Object.fromEntries((await chat()).headers)).toMatchObject({ "retry-after-ms": "1500", "retry-after": "2" });
  expect(gemini.headers.has("retry-after")).toBe(false);
  expect(await gemini.json()).toMatchObject({ error: { details: [{}, { retryDelay: "1.5s" }] } });
});
