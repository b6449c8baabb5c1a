import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";

const event = (type, rest) => `event: ${type}\ndata: ${JSON.stringify({ type, ...rest })}\n\n`;
const data = (body) => `data: ${JSON.stringify(body)}\n\n`;
const chunk = (delta, finish_reason = null) =>
  data({ id: "c", object: "chat.completion.chunk", model: "gpt-4o", choices: [{ index: 0, delta, finish_reason }] });
const message = (content, stop_reason, output_tokens) => {
  const usage = { input_tokens: 20, output_tokens };
  return { id: "m", type: "message", role: "assistant", model: "claude-sonnet-4-6", content, stop_reason, usage };
};
const chatUsage = (tokens) => ({ prompt_tokens: 20, completion_tokens: tokens, total_tokens: 20 + tokens });
const ANTHROPIC_ERRORS = { 400: "invalid_request_error", 429: "rate_limit_error", 529: "overloaded_error" };

/** Each API from both ends: what its provider writes, and how its SDK asks for a text. */
export const DIALECTS = {
  anthropic: {
    model: "claude-sonnet-4-6",
    basePath: "",
    whole: (text, tokens) => message(text ? [{ type: "text", text }] : [], "end_turn", tokens),
    opening:
      event("message_start", { message: message([], null, 1) }) +
      event("content_block_start", { index: 0, content_block: { type: "text", text: "" } }),
    delta: (text) => event("content_block_delta", { index: 0, delta: { type: "text_delta", text } }),
    ping: event("ping"),
    closing: (output_tokens) =>
      event("content_block_stop", { index: 0 }) +
      event("message_delta", { delta: { stop_reason: "end_turn" }, usage: { output_tokens } }) +
      event("message_stop"),
    error: (status) => ({ type: "error", error: { type: ANTHROPIC_ERRORS[status] ?? "api_error", message: "No." } }),
    limitHeaders: (limit, remaining) => ({
      "anthropic-ratelimit-requests-limit": String(limit),
      "anthropic-ratelimit-requests-remaining": String(remaining),
    }),
    client(options) {
      const { messages } = new Anthropic(options);
      return {
        create: (body, init) => messages.create(body, init),
        textOf: ({ content }) => content[0].text,
        deltaOf: ({ delta }) => delta?.text,
      };
    },
  },
  openai: {
    model: "gpt-4o",
    basePath: "/v1",
    whole: (content, tokens) => ({
      id: "c",
      object: "chat.completion",
      model: "gpt-4o",
      choices: [{ index: 0, message: { role: "assistant", content }, finish_reason: "stop" }],
      usage: chatUsage(tokens),
    }),
    opening: chunk({ role: "assistant", content: "" }),
    delta: (content) => chunk({ content }),
    ping: ": ping\n\n",
    closing: (tokens) =>
      `${chunk({}, "stop")}${data({ id: "c", choices: [], usage: chatUsage(tokens) })}data: [DONE]\n\n`,
    error: (status) => ({ error: { type: status === 400 ? "invalid_request_error" : "server_error", message: "No." } }),
    limitHeaders: (limit, remaining) => ({
      "x-ratelimit-limit-requests": String(limit),
      "x-ratelimit-remaining-requests": String(remaining),
    }),
    client(options) {
      const { completions } = new OpenAI(options).chat;
      return {
        create: (body, init) => completions.create(body, init),
        textOf: ({ choices }) => choices[0].message.content,
        deltaOf: ({ choices }) => choices[0]?.delta.content,
      };
    },
  },
};
