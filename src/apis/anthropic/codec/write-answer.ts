import { count, fields, type JsonObject, text } from "../../../util/json.js";
import type { AnswerEvent, EventEncoder, Resumption, StopReason } from "../../neutral/answer.js";
import { collectAnswer, inputOf, namedEvent, textTemplate } from "../../neutral/writing.js";
import type { Usage } from "../../usage.js";
import { NO_USAGE } from "../../usage.js";
import { isThinking } from "./read-answer.js";

const STOP_REASONS: Record<StopReason, string> = {
  end: "end_turn",
  stop_sequence: "stop_sequence",
  length: "max_tokens",
  tool_use: "tool_use",
  refusal: "refusal",
};

function stopOf(stop: StopReason | undefined): JsonObject {
  const details = stop === "refusal" ? { type: "refusal", category: null, explanation: null } : null;
  return { stop_reason: stop ? STOP_REASONS[stop] : null, stop_sequence: null, stop_details: details, container: null };
}

function usageOf(usage: Usage = NO_USAGE): JsonObject {
  return {
    input_tokens: Math.max(0, usage.inputTokens - usage.cacheReadTokens - usage.cacheWriteTokens),
    cache_creation_input_tokens: usage.cacheWriteTokens,
    cache_read_input_tokens: usage.cacheReadTokens,
    output_tokens: usage.outputTokens,
    output_tokens_details: { thinking_tokens: usage.reasoningTokens },
  };
}

const headOf = (id: string, model: string) => ({ id: `msg_${id}`, type: "message", role: "assistant", model });

const toolUse = (id: string, name: string, input: JsonObject) => ({
  type: "tool_use",
  id,
  name,
  input,
  caller: { type: "direct" },
});

export function writeAnswer(events: readonly AnswerEvent[]): JsonObject {
  const { id, model, content, stop, usage } = collectAnswer(events);
  const blocks = content.flatMap((part): JsonObject[] => {
    if (part.type === "text") return part.text.trim() === "" ? [] : [part];
    const input = inputOf(part);
    return input ? [toolUse(part.id, part.name, input)] : [];
  });
  return { ...headOf(id, model), content: blocks, ...stopOf(stop), usage: usageOf(usage) };
}

export class MessagesEncoder implements EventEncoder {
  #index: number;
  #open: "text" | "tool_use" | undefined;
  #textDelta: ((text: string) => string) | undefined;
  /** Claude refuses a block of whitespace alone when it comes back in the next turn, so none is begun with only that. */
  #whitespace = "";

  /** A resumed stream gives the index of its last block, and whether that is still open. */
  constructor(index = -1, open?: "text") {
    this.#index = index;
    this.#open = open;
  }

  encode(event: AnswerEvent): string {
    switch (event.type) {
      case "start": {
        const usage = usageOf({ ...(event.usage ?? NO_USAGE), outputTokens: 0, reasoningTokens: 0 });
        const message = { ...headOf(event.id, event.model), content: [], ...stopOf(undefined), usage };
        return namedEvent("message_start", { message });
      }
      case "text":
        return this.#text(event.text);
      case "toolCall":
        return this.#begin("tool_use", toolUse(event.id, event.name, {}));
      case "toolInput":
        return this.#delta({ type: "input_json_delta", partial_json: event.json });
      case "search":
        return "";
      case "end": {
        const ending = { delta: stopOf(event.stop), usage: usageOf(event.usage) };
        return this.#close() + namedEvent("message_delta", ending) + namedEvent("message_stop");
      }
    }
  }

  #text(piece: string): string {
    if (this.#open === "text") {
      this.#textDelta ??= textTemplate((text) => this.#delta({ type: "text_delta", text }));
      return this.#textDelta(piece);
    }
    const text = this.#whitespace + piece;
    this.#whitespace = text;
    return piece.trim() === "" ? "" : this.#begin("text", { type: "text", text: "" }) + this.#text(text);
  }

  #begin(kind: "text" | "tool_use", block: JsonObject): string {
    const closing = this.#close();
    this.#open = kind;
    this.#textDelta = undefined;
    this.#whitespace = "";
    return closing + namedEvent("content_block_start", { index: ++this.#index, content_block: block });
  }

  #delta(delta: JsonObject): string {
    return namedEvent("content_block_delta", { index: this.#index, delta });
  }

  #close(): string {
    return this.#open ? namedEvent("content_block_stop", { index: this.#index }) : "";
  }
}

export function resume(request: JsonObject, sent: readonly unknown[]): Resumption | undefined {
  if ((fields(request.output_config).format ?? request.output_format) != null) return undefined;
  let sentText = "";
  let last: { readonly index: number; readonly isText: boolean; open: boolean } | undefined;
  for (const { type, index, content_block, delta } of sent.map(fields)) {
    if (type === "message_delta") return undefined;
    if (type === "content_block_start") {
      last = { index: count(index), isText: fields(content_block).type === "text", open: true };
      if (!last.isText && !isThinking(content_block)) return undefined;
    } else if (type === "content_block_stop" && last) last.open = false;
    sentText += text(fields(content_block ?? delta).text) ?? "";
  }
  if (sentText === "" || !last?.isText) return undefined;
  return { text: sentText, encoder: new MessagesEncoder(last.index, last.open ? "text" : undefined) };
}
