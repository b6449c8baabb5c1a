import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import OpenAI from "openai";

/**
 * Each SDK, set up as the docs say, behind one shape: `ask` gives an unstreamed answer's text, and `streams` holds
 * every way in which the SDK can read a streamed one.
 */

export const PROMPT = "Say hello.";
const messages = [{ role: "user", content: PROMPT }];
const apiKey = "caller-key";

export async function joined(stream, textOf = (piece) => piece) {
  let text = "";
  for await (const piece of await stream) text += textOf(piece) ?? "";
  return text;
}

export const anthropic = {
  name: "Anthropic",
  api: "anthropic",
  model: "claude-sonnet-4-6",
  connect(url, fetch, options = {}) {
    const client = new Anthropic({ baseURL: url, apiKey, fetch, logLevel: "off", ...options });
    const body = { model: this.model, max_tokens: 100, messages };
    const textOf = (message) => message.content.map((block) => block.text ?? "").join("");
    return {
      client,
      body,
      ask: async (request) => textOf(await client.messages.create(body, request)),
      streams: {
        iterator: (request) =>
          joined(client.messages.create({ ...body, stream: true }, request), (event) => event.delta?.text),
        helper: async (request) => textOf(await client.messages.stream(body, request).finalMessage()),
      },
    };
  },
};

export const chat = {
  name: "OpenAI Chat",
  api: "openai",
  model: "gpt-4o",
  connect(url, fetch, options = {}) {
    const client = new OpenAI({ baseURL: `${url}/v1`, apiKey, fetch, logLevel: "off", ...options });
    const { completions } = client.chat;
    const body = { model: this.model, messages };
    const streamed = { ...body, stream: true, stream_options: { include_usage: true } };
    return {
      client,
      body,
      ask: async (request) => (await completions.create(body, request)).choices[0].message.content,
      streams: {
        iterator: (request) =>
          joined(completions.create(streamed, request), (chunk) => chunk.choices[0]?.delta.content),
        helper: (request) => completions.stream(body, request).finalContent(),
      },
    };
  },
};

export const responses = {
  name: "OpenAI Responses",
  api: "openai",
  model: "gpt-4o",
  connect(url, fetch, options = {}) {
    const client = new OpenAI({ baseURL: `${url}/v1`, apiKey, fetch, logLevel: "off", ...options });
    const body = { model: this.model, input: PROMPT };
    const textOf = (event) => (event.type === "response.output_text.delta" ? event.delta : "");
    return {
      client,
      body,
      ask: async (request) => (await client.responses.create(body, request)).output_text,
      streams: {
        iterator: (request) => joined(client.responses.create({ ...body, stream: true }, request), textOf),
        helper: async (request) => (await client.responses.stream(body, request).finalResponse()).output_text,
      },
    };
  },
};

export const google = {
  name: "Google",
  api: "gemini",
  model: "gemini-2.5-flash",
  connect(url, fetch, { apiVersion }: { apiVersion?: string } = {}) {
    const client = new GoogleGenAI({ apiKey, apiVersion, httpOptions: { baseUrl: url, fetch } });
    const body = { model: this.model, contents: PROMPT };
    const configured = ({ signal, headers } = {}) => ({
      ...body,
      config: { abortSignal: signal, httpOptions: { headers: headers ?? {} } },
    });
    return {
      client,
      body,
      ask: async (request) => (await client.models.generateContent(configured(request))).text,
      streams: {
        iterator: (request) => joined(client.models.generateContentStream(configured(request)), (chunk) => chunk.text),
      },
    };
  },
};

function aiSdk(official, languageModel) {
  return {
    ...official,
    name: `AI SDK, ${official.name}`,
    connect(url, fetch) {
      const options = { model: languageModel(url, fetch, this.model), prompt: PROMPT, maxRetries: 0 };
      const stream = async () => (await import("ai")).streamText({ ...options, onError() {} });
      return {
        ask: async () => (await (await import("ai")).generateText(options)).text,
        streams: {
          textStream: async () => joined((await stream()).textStream),
          text: async () => (await stream()).text,
        },
      };
    },
  };
}

function langChain(official, chatModel) {
  return {
    ...official,
    name: `LangChain, ${official.name}`,
    connect(url, fetch) {
      const model = () => chatModel(url, fetch, { model: this.model, apiKey, maxRetries: 0 });
      return {
        ask: async () => (await (await model()).invoke(PROMPT)).text,
        streams: { stream: async () => joined((await model()).stream(PROMPT), (chunk) => chunk.text) },
      };
    },
  };
}

export const OFFICIAL = [anthropic, chat, responses, google];

export const FRAMEWORKS = [
  aiSdk(anthropic, (url, fetch, model) => createAnthropic({ baseURL: `${url}/v1`, apiKey, fetch })(model)),
  aiSdk(chat, (url, fetch, model) => createOpenAI({ baseURL: `${url}/v1`, apiKey, fetch }).chat(model)),
  aiSdk(responses, (url, fetch, model) => createOpenAI({ baseURL: `${url}/v1`, apiKey, fetch })(model)),
  aiSdk(google, (url, fetch, model) => createGoogleGenerativeAI({ baseURL: `${url}/v1beta`, apiKey, fetch })(model)),
  langChain(anthropic, async (url, fetch, options) => {
    const { ChatAnthropic } = await import("@langchain/anthropic");
    return new ChatAnthropic({ ...options, anthropicApiUrl: url, clientOptions: { fetch, logLevel: "off" } });
  }),
  langChain(chat, async (url, fetch, options) => {
    const { ChatOpenAI } = await import("@langchain/openai");
    return new ChatOpenAI({ ...options, configuration: { baseURL: `${url}/v1`, fetch, logLevel: "off" } });
  }),
];

/** Every way to get an answer from a connected SDK, streamed or not. */
export const waysToAsk = (sdk) => [sdk.ask, ...Object.values(sdk.streams)];
