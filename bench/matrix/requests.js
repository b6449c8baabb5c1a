const SENTENCES = [
  "At 04:20 the wind backed to north-west, and we shook out a reef.",
  'const heading = (log) => log.at(-1)?.["bearing"] ?? 0; // degrees\n',
  "Über Nacht drehte der Wind; 風が強くなった。 ",
  "| depth | 12.5 m |\t| speed | 6.1 kn |\n",
];
const SCHEMA = {
  type: "object",
  properties: { port: { type: "string", description: "A harbour's name" }, days: { type: "integer" } },
  required: ["port"],
};

/** Prose, code, tables and other scripts, of about this many bytes. */
function textOf(bytes) {
  const paragraph = SENTENCES.join(" ");
  return paragraph.repeat(Math.ceil(bytes / Buffer.byteLength(paragraph)));
}

/** Each API: its provider and model, and its path and body for a conversation. */
export const apis = {
  messages: {
    provider: "anthropic",
    model: "claude-sonnet-4-6",
    path: () => "/v1/messages",
    body: ({ model, stream, turns, tools }) => ({
      model,
      stream,
      max_tokens: 1024,
      messages: turns,
      tools: tools?.map((tool) => ({ ...tool, input_schema: SCHEMA })),
    }),
  },
  chat: {
    provider: "openai",
    model: "gpt-4o",
    path: () => "/v1/chat/completions",
    body: ({ model, stream, turns, tools }) => ({
      model,
      stream,
      max_completion_tokens: 1024,
      messages: turns,
      tools: tools?.map((tool) => ({ type: "function", function: { ...tool, parameters: SCHEMA } })),
    }),
  },
  responses: {
    provider: "responses",
    model: "gpt-4o",
    path: () => "/v1/responses",
    body: ({ model, stream, turns, tools }) => ({
      model,
      stream,
      max_output_tokens: 1024,
      input: turns,
      tools: tools?.map((tool) => ({ type: "function", strict: false, ...tool, parameters: SCHEMA })),
    }),
  },
  gemini: {
    provider: "gemini",
    model: "gemini-2.5-flash",
    path: ({ model, stream }) =>
      `/v1beta/models/${model}:${stream ? "streamGenerateContent?alt=sse" : "generateContent"}`,
    body: ({ turns, tools }) => ({
      contents: turns.map(({ role, content }) => ({
        role: role === "user" ? role : "model",
        parts: [{ text: content }],
      })),
      generationConfig: { maxOutputTokens: 1024 },
      tools: tools && [{ functionDeclarations: tools.map((tool) => ({ ...tool, parametersJsonSchema: SCHEMA })) }],
    }),
  },
};

/** A request in `from`'s API whose last turn asks for an answer of `words` words. */
export function requestOf(from, { stream, bytes = 1000, turns = 1, tools = 0, words = 200 }) {
  const history = Array.from({ length: turns - 1 + ((turns + 1) % 2) }, (_, turn) => ({
    role: turn % 2 ? "assistant" : "user",
    content: textOf(200),
  }));
  const conversation = {
    model: apis[from].model,
    stream,
    turns: [...history, { role: "user", content: `${textOf(bytes)} Answer in ${words} words.` }],
    tools: tools
      ? Array.from({ length: tools }, (_, n) => ({ name: `tool_${n}`, description: textOf(200) }))
      : undefined,
  };
  return { path: apis[from].path(conversation), body: JSON.stringify(apis[from].body(conversation)) };
}

/** The simulated provider's reply to such a request. */
export function replyTo({ raw }) {
  const [, words] = /Answer in (\d+) words/.exec(Buffer.from(raw).toString());
  return { text: `${"sail ".repeat(words - 1)}END`, usage: { inputTokens: 300, outputTokens: Number(words) } };
}

/** Options that send `from`'s model to `to`'s API at `url`. */
export function routing(from, to, url) {
  const at = (path, more) => ({ baseUrl: url + path, apiKey: "bench-key", ...more });
  const responses = at("/v1", { api: "openai", prefer: "responses" });
  return {
    providers: { anthropic: at(""), openai: at("/v1", { prefer: "chat" }), responses, gemini: at("") },
    routes: { [apis[from].model]: [`${apis[to].provider}/${apis[to].model}`] },
  };
}
