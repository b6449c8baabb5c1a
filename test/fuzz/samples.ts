import fc from "fast-check";
import { startProvider } from "../../src/testing/index.js";
import { CODECS } from "../support/codecs.js";
import { written } from "./mutations.js";

const text = (text) => ({ type: "text", text });
const schema = {
  type: "object",
  properties: { city: { $ref: "#/$defs/name" }, days: { anyOf: [{ type: "integer" }, { type: "null" }] } },
  required: ["city"],
  allOf: [{ properties: { unit: { enum: ["C", "F"] } } }],
  $defs: { name: { type: "string" } },
};
const PROMPT = {
  system: ["Be brief."],
  turns: [
    {
      role: "user",
      results: [],
      content: [text("Weather?"), { type: "image", source: { mediaType: "image/png", base64: "AAAA" } }],
    },
    {
      role: "assistant",
      content: [text("Looking."), { type: "toolCall", id: "id_1", name: "weather", input: { city: "Oslo" } }],
    },
    {
      role: "user",
      results: [{ type: "toolResult", id: "id_1", name: "weather", content: [text("Rain")], isError: false }],
      content: [text("And tomorrow?")],
    },
  ],
  tools: [{ name: "weather", description: "The weather.", schema, strict: false }],
  toolChoice: "auto",
  parallelCalls: true,
  stop: [],
  maxTokens: 2000,
  temperature: 1,
  dropped: [],
};

/** Settings that a plain prompt does not reach. */
const EXTRAS = {
  messages: {
    thinking: { type: "enabled", budget_tokens: 1024 },
    tool_choice: { type: "auto" },
    metadata: { user_id: "u" },
  },
  chat: { n: 1, service_tier: "auto", response_format: { type: "json_schema", json_schema: { name: "r", schema } } },
  responses: { metadata: { a: "b" }, tool_choice: "auto", text: { format: { type: "text" } } },
  gemini: { toolConfig: { functionCallingConfig: { mode: "AUTO" } } },
};
const PATHS = { messages: "/v1/messages", chat: "/v1/chat/completions", responses: "/v1/responses" };
export const HEADERS = { "content-type": "application/json", "anthropic-version": "2023-06-01" };
const REPLY = { text: "Rain in 東京 🌊.", thinking: "Hm.", toolCalls: [{ name: "weather", input: { city: "Oslo" } }] };

function eventsIn(sse) {
  return sse.split(/\r?\n\r?\n/).flatMap((event) => {
    const [, name, data] = /^(?:event: (.*)\n)?data: (.*)/.exec(event) ?? [];
    return data ? [{ name, data: data === "[DONE]" ? data : JSON.parse(data) }] : [];
  });
}

/** The text of a list of events, which may have been mutated. */
export const streamOf = (events) =>
  events
    .map((event) => {
      const data = event?.data === "[DONE]" ? event.data : written(event?.data ?? null);
      return `${typeof event?.name === "string" ? `event: ${event.name}\n` : ""}data: ${data}\n\n`;
    })
    .join("");

async function sample(wire, provider) {
  const isGemini = wire.name === "gemini";
  const path = (stream) =>
    PATHS[wire.name] ?? `/v1beta/models/m:${stream ? "streamGenerateContent?alt=sse" : "generateContent"}`;
  const plain = (stream) => ({ ...wire.write(PROMPT, { stream }).body, ...(!isGemini && { model: "m", stream }) });
  async function served(stream, reply) {
    const usage = wire.name === "chat" && stream && { stream_options: { include_usage: true } };
    const body = JSON.stringify({ ...plain(stream), ...usage });
    const response = await fetch(provider.next(reply).url + path(stream), { method: "POST", headers: HEADERS, body });
    if (provider.requests.at(-1).state === "rejected") throw new Error(await response.text());
    return stream ? eventsIn(await response.text()) : response.json();
  }
  return {
    ...wire,
    path,
    plain,
    request: (stream) => ({ ...plain(stream), ...EXTRAS[wire.name] }),
    answer: await served(false, REPLY),
    error: await served(false, { error: "rate_limit", retryAfterMs: 1 }),
    streams: [
      await served(true, REPLY),
      await served(true, {}),
      await served(true, { error: "overloaded", at: "midway" }),
    ],
    [fc.toStringMethod]: () => wire.name,
  };
}

/** For each API: its codec, real requests, and the simulated provider's answer, error and streams. */
export const SAMPLES = [];
const provider = await startProvider();
for (const wire of CODECS) SAMPLES.push(await sample(wire, provider));
await provider.close();

/** Every API with every API, itself included. */
export const PAIRS = SAMPLES.flatMap((from) => SAMPLES.map((to) => ({ from, to, pair: `${from.name} to ${to.name}` })));

/** What an answer or a turn says, however its events or parts divide it. Blank text may be dropped. */
export function gistOf(events) {
  const all = (type, field) => events.filter((event) => event.type === type).map((event) => event[field]);
  return { text: all("text", "text").join("").trim(), calls: all("toolCall", "name") };
}
export const REPLY_GIST = { text: REPLY.text, calls: ["weather"] };
