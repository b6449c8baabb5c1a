/** How a caller words a request and reads an answer in each API. It shares no code with the product. */

const MAX_TOKENS = 4000;
export const TOOL = "report";
const schema = { type: "object", properties: { words: { type: "string" } }, required: ["words"] };

/** A reader gives these for a body or an event. `opens` and `closes` mark those that a stream has just one of. */
const said = ({ text = "", input = "", opens = false, closes = false }) => ({
  text: text ?? "",
  input: input ?? "",
  opens,
  closes,
});

const messages = {
  name: "messages",
  provider: "anthropic",
  request: ({ model, prompt, stream, temperature }) => ({
    path: "/v1/messages",
    headers: { "anthropic-version": "2023-06-01" },
    body: {
      model,
      stream,
      temperature,
      max_tokens: MAX_TOKENS,
      messages: [{ role: "user", content: prompt }],
      tools: [{ name: TOOL, input_schema: schema }],
    },
  }),
  readBody: ({ content }) => content.map(({ text, input }) => said({ text, input: JSON.stringify(input) })),
  readEvent: ({ type, delta }) => [
    said({
      text: delta?.text,
      input: delta?.partial_json,
      opens: type === "message_start",
      closes: type === "message_stop",
    }),
  ],
};

const readChoice = ({ message, delta = message, finish_reason }) =>
  said({
    text: delta.content,
    input: delta.tool_calls?.map((call) => call.function.arguments).join(""),
    opens: delta.role !== undefined,
    closes: Boolean(finish_reason),
  });

const chat = {
  name: "chat",
  provider: "openai",
  request: ({ model, prompt, stream, temperature }) => ({
    path: "/v1/chat/completions",
    body: {
      model,
      stream,
      temperature,
      max_completion_tokens: MAX_TOKENS,
      messages: [{ role: "user", content: prompt }],
      tools: [{ type: "function", function: { name: TOOL, parameters: schema } }],
    },
  }),
  readBody: ({ choices }) => choices.map(readChoice),
  readEvent: ({ choices = [] }) => choices.map(readChoice),
};

const responses = {
  name: "responses",
  provider: "openai",
  request: ({ model, prompt, stream, temperature }) => ({
    path: "/v1/responses",
    body: {
      model,
      stream,
      temperature,
      max_output_tokens: MAX_TOKENS,
      input: prompt,
      tools: [{ type: "function", name: TOOL, parameters: schema, strict: false }],
    },
  }),
  readBody: ({ output }) =>
    output.map((item) =>
      said({
        text: item.type === "message" ? item.content.map(({ text }) => text).join("") : "",
        input: item.arguments,
      }),
    ),
  readEvent: ({ type, delta }) => [
    said({
      text: type === "response.output_text.delta" ? delta : "",
      input: type === "response.function_call_arguments.delta" ? delta : "",
      opens: type === "response.created",
      closes: type === "response.completed",
    }),
  ],
};

const readCandidates = ({ candidates = [] }) =>
  candidates.flatMap(({ content, finishReason }) => [
    ...(content?.parts ?? []).map(({ text, thought, functionCall }) =>
      said({ text: thought ? "" : text, input: JSON.stringify(functionCall?.args) }),
    ),
    said({ closes: Boolean(finishReason) }),
  ]);

const gemini = {
  name: "gemini",
  provider: "gemini",
  hasNoOpening: true,
  request: ({ model, prompt, stream, temperature }) => ({
    path: `/v1beta/models/${model}:${stream ? "streamGenerateContent?alt=sse" : "generateContent"}`,
    body: {
      contents: [{ role: "user", parts: [{ text: prompt }] }],
      generationConfig: { temperature, maxOutputTokens: MAX_TOKENS },
      tools: [{ functionDeclarations: [{ name: TOOL, parametersJsonSchema: schema }] }],
    },
  }),
  readBody: readCandidates,
  readEvent: readCandidates,
};

export const DIALECTS = [messages, chat, responses, gemini];

/** All that a 200's body says. With `isPartial`, the caller left and may hold half an event. */
export function readAnswer({ dialect, stream }, body: string, isPartial: boolean) {
  const events = isPartial ? /^data: (\{.*)\r?\n/gm : /^data: (?!\[DONE\])(.*)/gm;
  const pieces = stream
    ? [...body.matchAll(events)].flatMap(([, data]) => dialect.readEvent(JSON.parse(data)))
    : dialect.readBody(JSON.parse(body));
  return {
    text: pieces.map(({ text }) => text).join(""),
    input: pieces.map(({ input }) => input).join(""),
    openings: pieces.filter(({ opens }) => opens).length,
    closings: pieces.filter(({ closes }) => closes).length,
  };
}
