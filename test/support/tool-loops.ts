import { anthropic, chat, google, responses } from "./clients.js";

/**
 * A tool loop as each official SDK's own guide writes it. `start` returns `step(streamed)`, which sends the history,
 * appends the answer to it untouched, runs the tools, and gives `{ text, calls, stop, model, tokens }`.
 */

export const QUESTION = "What is the weather in Oslo and Seoul?";
export const forecast = ({ city }) => `Sunny in ${city}`;

export const weather = { name: "weather", description: "The weather in a city" };
export const parameters = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };

const messagesLoop = (client, model) => {
  const messages = [{ role: "user", content: QUESTION }];
  const body = {
    model,
    max_tokens: 1000,
    system: "Be brief.",
    messages,
    tools: [{ ...weather, input_schema: parameters }],
  };
  return async (streamed) => {
    const { content, usage, ...answer } = await (streamed
      ? client.messages.stream(body).finalMessage()
      : client.messages.create(body));
    const calls = content.filter(({ type }) => type === "tool_use");
    const results = calls.map(({ id, input }) => ({ type: "tool_result", tool_use_id: id, content: forecast(input) }));
    messages.push({ role: "assistant", content }, { role: "user", content: results });
    return {
      text: content.map((block) => block.text ?? "").join(""),
      calls: calls.map(({ name, input }) => ({ name, input })),
      stop: answer.stop_reason,
      model: answer.model,
      tokens: [usage.input_tokens + usage.cache_read_input_tokens, usage.cache_read_input_tokens, usage.output_tokens],
    };
  };
};

const chatLoop = ({ chat: { completions } }, model) => {
  const messages = [
    { role: "system", content: "Be brief." },
    { role: "user", content: QUESTION },
  ];
  const body = { model, messages, tools: [{ type: "function", function: { ...weather, parameters } }] };
  return async (streamed) => {
    const {
      choices: [{ message, finish_reason }],
      usage,
      ...answer
    } = await (streamed
      ? completions.stream({ ...body, stream_options: { include_usage: true } }).finalChatCompletion()
      : completions.create(body));
    const calls = (message.tool_calls ?? []).map(({ id, function: f }) => ({
      id,
      name: f.name,
      input: JSON.parse(f.arguments),
    }));
    messages.push(
      message,
      ...calls.map(({ id, input }) => ({ role: "tool", tool_call_id: id, content: forecast(input) })),
    );
    return {
      text: message.content,
      calls: calls.map(({ name, input }) => ({ name, input })),
      stop: finish_reason,
      model: answer.model,
      tokens: [usage.prompt_tokens, usage.prompt_tokens_details.cached_tokens, usage.completion_tokens],
    };
  };
};

const responsesLoop = (client, model) => {
  const input = [{ role: "user", content: QUESTION }];
  const body = {
    model,
    instructions: "Be brief.",
    input,
    tools: [{ type: "function", ...weather, parameters, strict: false }],
  };
  return async (streamed) => {
    const { output, usage, ...answer } = await (streamed
      ? client.responses.stream(body).finalResponse()
      : client.responses.create(body));
    const calls = output
      .filter(({ type }) => type === "function_call")
      .map((call) => ({ ...call, input: JSON.parse(call.arguments) }));
    input.push(
      ...output,
      ...calls.map(({ call_id, input }) => ({ type: "function_call_output", call_id, output: forecast(input) })),
    );
    return {
      text: answer.output_text,
      calls: calls.map(({ name, input }) => ({ name, input })),
      stop: answer.status,
      model: answer.model,
      tokens: [usage.input_tokens, usage.input_tokens_details.cached_tokens, usage.output_tokens],
    };
  };
};

const geminiLoop = (client, model) => {
  const openApi = { ...parameters, type: "OBJECT", properties: { city: { type: "STRING" } } };
  const config = {
    systemInstruction: "Be brief.",
    tools: [{ functionDeclarations: [{ ...weather, parameters: openApi }] }],
  };
  const session = client.chats.create({ model, config });
  let message = QUESTION;
  return async (streamed) => {
    const chunks = [];
    if (streamed) for await (const chunk of await session.sendMessageStream({ message })) chunks.push(chunk);
    else chunks.push(await session.sendMessage({ message }));
    const parts = chunks.flatMap((chunk) => chunk.candidates[0].content.parts).filter((part) => !part.thought);
    const calls = parts.flatMap((part) => part.functionCall ?? []);
    message = calls.map(({ id, name, args }) => ({
      functionResponse: { id, name, response: { output: forecast(args) } },
    }));
    const { candidates, modelVersion, usageMetadata: usage } = chunks.at(-1);
    return {
      text: parts.map((part) => part.text ?? "").join(""),
      calls: calls.map(({ name, args }) => ({ name, input: args })),
      stop: candidates[0].finishReason,
      model: modelVersion,
      tokens: [
        usage.promptTokenCount,
        usage.cachedContentTokenCount,
        usage.candidatesTokenCount + (usage.thoughtsTokenCount ?? 0),
      ],
    };
  };
};

/** `wire` is the API's name at the simulated provider, and `toolStop` its word for stopping to call tools. */
const caller = (sdk, wire, model, toolStop, loop) => ({
  wire,
  model,
  toolStop,
  api: sdk.api,
  start: (url, fetch) => loop(sdk.connect(url, fetch).client, model),
});

export const CALLERS = {
  messages: caller(anthropic, "messages", "claude-opus-5-6", "tool_use", messagesLoop),
  chat: caller(chat, "chat", "gpt-4o", "tool_calls", chatLoop),
  responses: caller(responses, "responses", "gpt-5.5", "completed", responsesLoop),
  gemini: caller(google, "gemini", "gemini-3.8-flash", "STOP", geminiLoop),
};
