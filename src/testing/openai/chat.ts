import { type Answer, piecesOf, wordsOf } from "../answer.js";
import { isRecord } from "../validation.js";
import { content, dataEvent, type Endpoint, framing, type StreamEvent } from "../wire.js";
import { validateChat } from "./chat-rules.js";
import { openai } from "./errors.js";

export const chat: Endpoint = {
  api: "chat",
  vendor: openai,
  validate: validateChat,
  body,
  stream: { events, failure: (failure) => dataEvent(failure.body) },
};

function body(answer: Answer): object {
  const message = {
    role: "assistant",
    content: answer.text || (answer.toolCalls.length > 0 ? null : ""),
    // OpenAI shows no reasoning here. This is the field that compatible servers use.
    reasoning_content: answer.thinking,
    tool_calls: answer.toolCalls.length > 0 ? toolCallsOf(answer) : undefined,
    refusal: null,
    annotations: [],
  };
  const choice = { index: 0, message, logprobs: null, finish_reason: finishReasonOf(answer) };
  return { ...envelopeOf(answer, "chat.completion"), choices: [choice], usage: usageOf(answer) };
}

function* events(answer: Answer): Generator<StreamEvent> {
  const options = answer.request.body?.stream_options;
  const withUsage = isRecord(options) && options.include_usage === true;
  const envelope = { ...envelopeOf(answer, "chat.completion.chunk"), usage: withUsage ? null : undefined };
  const chunk = (delta: object, finish_reason: string | null = null) =>
    dataEvent({ ...envelope, choices: [{ index: 0, delta, logprobs: null, finish_reason }] });

  const onlyTools = !answer.text && answer.toolCalls.length > 0;
  yield framing(chunk({ role: "assistant", content: onlyTools ? null : "", refusal: null }));
  for (const word of wordsOf(answer.thinking ?? "")) yield content(chunk({ reasoning_content: word }));
  for (const word of wordsOf(answer.text)) yield content(chunk({ content: word }));
  for (const [index, call] of toolCallsOf(answer).entries()) {
    yield content(chunk({ tool_calls: [{ index, ...call, function: { ...call.function, arguments: "" } }] }));
    for (const piece of piecesOf(call.function.arguments)) {
      yield content(chunk({ tool_calls: [{ index, function: { arguments: piece } }] }));
    }
  }
  yield framing(chunk({}, finishReasonOf(answer)));
  if (withUsage) yield framing(dataEvent({ ...envelope, choices: [], usage: usageOf(answer) }));
  yield framing("data: [DONE]\n\n");
}

function envelopeOf({ id, model }: Answer, object: string) {
  return { id: `chatcmpl-${id}`, object, created: Math.floor(Date.now() / 1000), model, service_tier: "default" };
}

function toolCallsOf({ issuer, toolCalls }: Answer) {
  return toolCalls.map(({ name, input }) => ({
    id: issuer.id("call_"),
    type: "function",
    function: { name, arguments: JSON.stringify(input) },
  }));
}

function finishReasonOf({ stop, toolCalls }: Answer): string {
  return { end: toolCalls.length > 0 ? "tool_calls" : "stop", length: "length", refusal: "content_filter" }[stop];
}

function usageOf({ usage }: Answer) {
  return {
    prompt_tokens: usage.inputTokens,
    completion_tokens: usage.outputTokens,
    total_tokens: usage.inputTokens + usage.outputTokens,
    prompt_tokens_details: { cached_tokens: usage.cacheReadTokens, cache_write_tokens: usage.cacheWriteTokens },
    completion_tokens_details: { reasoning_tokens: usage.reasoningTokens },
  };
}
