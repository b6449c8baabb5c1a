import { messages } from "../../src/apis/anthropic/messages.js";
import { generateContent } from "../../src/apis/gemini/generate.js";
import { chat } from "../../src/apis/openai/chat.js";
import { responses } from "../../src/apis/openai/responses.js";

export const overTheWire = (value) => JSON.parse(JSON.stringify(value));

/** The data of each event in some SSE text, parsed where it is JSON. */
export const dataIn = (sse) =>
  [...sse.matchAll(/^data: ([^\n]*)/gm)].map(([, data]) => (data === "[DONE]" ? data : JSON.parse(data)));

/** A codec with shorthands for tests. `model` takes every setting that the API has. */
function handle(api, model) {
  const { codec } = api;
  return {
    name: api.name,
    api,
    codec,
    read: (body) => codec.readRequest(body, {}),
    write: (prompt, to = {}) =>
      overTheWire(codec.writeRequest(prompt, { model, stream: false, compatible: false, ...to })),
    encode: (events, request = {}, encoder = codec.encoder(request)) =>
      dataIn(events.map((event) => encoder.encode(event)).join("")),
    decode(stream) {
      const decoder = codec.decoder();
      return [...stream.flatMap((data) => decoder.decode(data)), ...decoder.finish()];
    },
  };
}

export const MESSAGES = handle(messages, "claude-sonnet-4-6");
export const CHAT = handle(chat, "gpt-4o");
export const RESPONSES = handle(responses, "gpt-4o");
export const GEMINI = handle(generateContent, "gemini-3.5-flash");
export const CODECS = [MESSAGES, CHAT, RESPONSES, GEMINI];
