import { fields, isObject, type JsonObject, text } from "../../util/json.js";
import { eventPattern, INTEGER, STRING } from "../plain-deltas.js";
import type { AnswerFacts, EventKind, StreamReader } from "../wire-api.js";
import { fallbackModel, readBilling, readUsage } from "./usage.js";

const deltaPattern = (type: string, field: string) =>
  eventPattern(
    "content_block_delta",
    `{"type":"content_block_delta","index":${INTEGER},"delta":{"type":"${type}","${field}":(${STRING})} *}`,
  );
const PLAIN_DELTA = deltaPattern("\\w+", "\\w+");
const PLAIN_TEXT = deltaPattern("text_delta", "text");

export class MessagesStreamReader implements StreamReader {
  readonly plainDelta = PLAIN_DELTA;
  readonly plainText = PLAIN_TEXT;
  complete = false;
  #usage: JsonObject | undefined;
  #id: string | undefined;
  #model: string | undefined;
  #stopReason: string | undefined;
  #container: unknown;
  #opened = false;
  #openBlocks = 0;
  #hasOtherBlocks = false;

  get endedTurn(): boolean {
    return this.#stopReason === "end_turn" && !this.#hasOtherBlocks;
  }

  read(data: unknown, name: string | undefined): EventKind {
    if (name === "error") return "error";
    if (!isObject(data)) {
      const isDamaged = name === undefined ? text(data)?.includes('"') : /^(message|content_block)_/.test(name);
      return isDamaged ? "malformed" : "quiet";
    }
    switch (data.type) {
      case "content_block_delta":
        return isEmpty(fields(data.delta)) ? "quiet" : "content";
      case "content_block_start":
        this.#openBlocks++;
        // A `fallback` block says which model takes over.
        this.#model = text(fields(fields(data.content_block).to).model) ?? this.#model;
        this.#hasOtherBlocks ||= fields(data.content_block).type !== "text";
        return text(fields(data.content_block).text) ? "content" : "quiet";
      case "content_block_stop":
        this.#openBlocks--;
        return "quiet";
      case "message_start":
        return this.#open(fields(data.message));
      case "message_delta":
        this.#stopReason = text(fields(data.delta).stop_reason) ?? this.#stopReason;
        this.#container ??= fields(data.delta).container;
        this.#count(data.usage);
        return "quiet";
      case "message_stop":
        // A proxy that closes a cut stream with a marker of its own leaves a block open, and gives no reason.
        this.complete = this.#stopReason !== undefined || (this.#opened && this.#openBlocks <= 0);
        return "last";
      default:
        return data.error ? "error" : "quiet";
    }
  }

  facts(): AnswerFacts {
    return {
      id: this.#id,
      usage: this.#usage && readUsage(this.#usage),
      model: fallbackModel(fields(this.#usage)) ?? this.#model,
      stopReason: this.#stopReason,
      billing: readBilling(fields(this.#usage), this.#container),
    };
  }

  #open(message: JsonObject): EventKind {
    if (this.#opened) return "malformed";
    this.#opened = true;
    this.#id = text(message.id);
    this.#model = text(message.model);
    this.#count(message.usage);
    return "quiet";
  }

  /** Counts are cumulative, so a later one replaces an earlier one. */
  #count(usage: unknown): void {
    if (!isObject(usage)) return;
    this.#usage = { ...this.#usage, ...Object.fromEntries(Object.entries(usage).filter(([, n]) => n !== null)) };
  }
}

/** Thinking may be withheld, leaving only a signature: a failure after that can still go unseen. */
function isEmpty(delta: JsonObject): boolean {
  return delta.type === "signature_delta" || (delta.text ?? delta.thinking ?? delta.partial_json) === "";
}
