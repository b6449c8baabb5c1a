export const API_KEY = "bench-key";
export const CLAUDE = "claude-sonnet-4-6";
export const GPT = "gpt-4o-mini";
export const MAX_TOKENS = 1024;
/** It streams as 200 deltas. */
export const ANSWER = Array(200).fill("sail").join(" ");

export const promptOf = (bytes) =>
  "".padEnd(bytes, 'The log reads: "wind rising, two reefs in the main, all is well aboard."\n');

/** Each SDK as `{ ask, stream }`: two functions from a prompt to the whole text of its answer. */
export const sdks = {
  async openai({ url, ...options }) {
    const { OpenAI } = await import("openai");
    const { completions } = new OpenAI({ baseURL: `${url}/v1`, apiKey: API_KEY, ...options }).chat;
    const request = (content) => ({ model: GPT, messages: [{ role: "user", content }] });
    return {
      ask: async (prompt) => (await completions.create(request(prompt))).choices[0].message.content,
      stream: async (prompt) =>
        joinText(
          await completions.create({ ...request(prompt), stream: true }),
          (chunk) => chunk.choices[0]?.delta.content,
        ),
    };
  },

  async anthropic({ url, ...options }) {
    const { Anthropic } = await import("@anthropic-ai/sdk");
    const { messages } = new Anthropic({ baseURL: url, apiKey: API_KEY, ...options });
    const request = (content) => ({ model: CLAUDE, max_tokens: MAX_TOKENS, messages: [{ role: "user", content }] });
    return {
      ask: async (prompt) => (await messages.create(request(prompt))).content[0].text,
      stream: async (prompt) =>
        joinText(await messages.create({ ...request(prompt), stream: true }), (event) => event.delta?.text),
    };
  },

  async google({ url, fetch }) {
    const { GoogleGenAI } = await import("@google/genai");
    const { models } = new GoogleGenAI({ apiKey: API_KEY, httpOptions: { baseUrl: url, fetch } });
    const request = (contents) => ({ model: "gemini-2.5-flash", contents });
    return {
      ask: async (prompt) => (await models.generateContent(request(prompt))).text,
      stream: async (prompt) => joinText(await models.generateContentStream(request(prompt)), (chunk) => chunk.text),
    };
  },
};

export async function joinText(events, textOf) {
  let text = "";
  for await (const event of events) text += textOf(event) ?? "";
  return text;
}
