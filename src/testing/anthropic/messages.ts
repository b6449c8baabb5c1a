import { type Answer, piecesOf, wordsOf } from "../answer.js";
import { content, dataEvent, type Endpoint, framing, namedEvent, type StreamEvent } from "../wire.js";
import { anthropic } from "./errors.js";
import { validateCountTokens, validateMessages } from "./rules.js";

type Block =
  | { type: "thinking"; thinking: string; signature: string }
  | { type: "text"; text: string }
  | { type: "tool_use"; id: string; name: string; input: object; caller: { type: "direct" } };

export const messages: Endpoint = {
  api: "messages",
  vendor: anthropic,
  validate: validateMessages,
  body: (answer) => ({ ...emptyMessage(answer), content: blocksOf(answer), ...stopOf(answer), usage: usageOf(answer) }),
  stream: { events, failure: ({ body }) => `event: error\n${dataEvent(body)}` },
};

export const countTokens: Endpoint = {
  api: "other",
  vendor: anthropic,
  validate: validateCountTokens,
  body: ({ usage }) => ({ input_tokens: usage.inputTokens }),
};

function emptyMessage({ id, model }: Answer) {
  const stop = { stop_reason: null, stop_sequence: null, stop_details: null };
  return { id: `msg_${id}`, type: "message", role: "assistant", model, content: [], container: null, ...stop };
}

function blocksOf({ issuer, thinking, text, toolCalls }: Answer): Block[] {
  const blocks: Block[] = [];
  if (thinking !== undefined) blocks.push({ type: "thinking", thinking, signature: issuer.signature("anthropic") });
  if (text) blocks.push({ type: "text", text });
  for (const { name, input } of toolCalls) {
    blocks.push({ type: "tool_use", id: issuer.id("toolu_"), name, input, caller: { type: "direct" } });
  }
  return blocks;
}

function stopOf({ stop, toolCalls }: Answer) {
  const reasons = { end: toolCalls.length > 0 ? "tool_use" : "end_turn", length: "max_tokens", refusal: "refusal" };
  const details = stop === "refusal" ? { type: "refusal", category: null, explanation: null } : null;
  return { stop_reason: reasons[stop], stop_sequence: null, stop_details: details };
}

/** Anthropic alone leaves cached tokens out of its input count. */
function countsOf({ usage }: Answer) {
  return {
    input_tokens: Math.max(0, usage.inputTokens - usage.cacheReadTokens - usage.cacheWriteTokens),
    cache_creation_input_tokens: usage.cacheWriteTokens,
    cache_read_input_tokens: usage.cacheReadTokens,
    output_tokens: usage.outputTokens,
    output_tokens_details: { thinking_tokens: usage.reasoningTokens },
  };
}

function usageOf(answer: Answer) {
  const written = { ephemeral_5m_input_tokens: answer.usage.cacheWriteTokens, ephemeral_1h_input_tokens: 0 };
  return { ...countsOf(answer), cache_creation: written, service_tier: "standard" };
}

function* events(answer: Answer): Generator<StreamEvent> {
  const usage = { ...usageOf(answer), output_tokens: 1, output_tokens_details: null };
  yield framing(namedEvent("message_start", { message: { ...emptyMessage(answer), usage } }));
  for (const [index, block] of blocksOf(answer).entries()) {
    const { start, deltas } = inPieces(block);
    yield framing(namedEvent("content_block_start", { index, content_block: start }));
    if (index === 0) yield framing(namedEvent("ping"));
    for (const delta of deltas) yield content(namedEvent("content_block_delta", { index, delta }));
    yield framing(namedEvent("content_block_stop", { index }));
  }
  yield framing(
    namedEvent("message_delta", { delta: { ...stopOf(answer), container: null }, usage: countsOf(answer) }),
  );
  yield framing(namedEvent("message_stop"));
}

function inPieces(block: Block): { start: Block; deltas: object[] } {
  switch (block.type) {
    case "thinking": {
      const thoughts = wordsOf(block.thinking).map((thinking) => ({ type: "thinking_delta", thinking }));
      const signature = { type: "signature_delta", signature: block.signature };
      return { start: { ...block, thinking: "", signature: "" }, deltas: [...thoughts, signature] };
    }
    case "text":
      return {
        start: { ...block, text: "" },
        deltas: wordsOf(block.text).map((text) => ({ type: "text_delta", text })),
      };
    case "tool_use": {
      const pieces = piecesOf(JSON.stringify(block.input));
      const deltas = pieces.map((partial_json) => ({ type: "input_json_delta", partial_json }));
      return { start: { ...block, input: {} }, deltas };
    }
  }
}
