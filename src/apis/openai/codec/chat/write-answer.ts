import { count, fields, items, type JsonObject, text } from "../../../../util/json.js";
import type { AnswerEvent, EventEncoder, Resumption, StopReason } from "../../../neutral/answer.js";
import { nonEmpty } from "../../../neutral/fit-settings.js";
import { type CollectedCall, collectAnswer, dataEvent, textTemplate } from "../../../neutral/writing.js";
import type { Usage } from "../../../usage.js";
import { NO_USAGE } from "../../../usage.js";
import { asFreeText } from "../free-text-tools.js";
import { isStructured } from "../reading.js";
import { nowInSeconds, usageOf } from "../writing.js";
import { PLAIN_REASONING } from "./read-request.js";
import { toolCall } from "./write-request.js";

const STOP_REASONS: Record<StopReason, string> = {
  end: "stop",
  stop_sequence: "stop",
  length: "length",
  tool_use: "tool_calls",
  refusal: "content_filter",
};

const chatUsage = (usage: Usage) => usageOf(usage, "prompt_tokens", "completion_tokens");
const headOf = (id: string, model: string) => ({ id: `chatcmpl-${id}`, created: nowInSeconds(), model });

const isCustom = ({ tools }: JsonObject, name: string) =>
  items(tools).some((tool) => fields(fields(tool).custom).name === name);

function callOf({ id, name, json }: CollectedCall, request: JsonObject): JsonObject {
  return isCustom(request, name)
    ? { id, type: "custom", custom: { name, input: asFreeText(json) } }
    : toolCall(id, name, json);
}

export function writeAnswer(events: readonly AnswerEvent[], request: JsonObject): JsonObject {
  const { id, model, content, stop, usage } = collectAnswer(events);
  const joined = content.map((part) => (part.type === "text" ? part.text : "")).join("");
  const calls = content.flatMap((part) => (part.type === "toolCall" ? callOf(part, request) : []));
  // With neither content nor calls, the message would be refused when it came back in the next turn.
  const messageText = joined === "" && calls.length > 0 ? null : joined;
  const message = { role: "assistant", content: messageText, refusal: null, tool_calls: nonEmpty(calls) };
  return {
    ...headOf(id, model),
    object: "chat.completion",
    choices: [{ index: 0, message, logprobs: null, finish_reason: STOP_REASONS[stop] }],
    usage: usage && chatUsage(usage),
  };
}

export class ChatEncoder implements EventEncoder {
  readonly #request: JsonObject;
  readonly #wantsUsage: boolean;
  #head: JsonObject;
  #text: ((text: string) => string) | undefined;
  #callIndex = -1;
  /** Free text can be read only from the whole input, so such a call waits for that. */
  #customCall: CollectedCall | undefined;

  /** A resumed stream gives the `id`, `created` and `model` of its earlier chunks. */
  constructor(request: JsonObject, head: JsonObject = {}) {
    this.#wantsUsage = fields(request.stream_options).include_usage === true;
    this.#request = request;
    this.#head = head;
  }

  encode(event: AnswerEvent): string {
    const call = this.#customCall;
    if (!call) return this.#write(event);
    if (event.type === "toolInput") {
      call.json += event.json;
      return "";
    }
    this.#customCall = undefined;
    return (
      this.#delta({ tool_calls: [{ index: ++this.#callIndex, ...callOf(call, this.#request) }] }) + this.#write(event)
    );
  }

  #write(event: AnswerEvent): string {
    switch (event.type) {
      case "start":
        this.#head = headOf(event.id, event.model);
        return this.#delta({ role: "assistant", content: "", refusal: null });
      case "text":
        this.#text ??= textTemplate((content) => this.#delta({ content }));
        return this.#text(event.text);
      case "search":
        return "";
      case "toolCall":
        if (isCustom(this.#request, event.name)) {
          this.#customCall = { ...event, json: "" };
          return "";
        }
        return this.#delta({ tool_calls: [{ index: ++this.#callIndex, ...toolCall(event.id, event.name, "") }] });
      case "toolInput":
        return this.#delta({ tool_calls: [{ index: this.#callIndex, function: { arguments: event.json } }] });
      case "end": {
        if (event.model) this.#head = { ...this.#head, model: event.model };
        const usage = this.#wantsUsage ? this.#chunk([], chatUsage(event.usage ?? NO_USAGE)) : "";
        return `${this.#delta({}, STOP_REASONS[event.stop])}${usage}data: [DONE]\n\n`;
      }
    }
  }

  #delta(delta: JsonObject, finishReason: string | null = null): string {
    const choice = { index: 0, delta, logprobs: null, finish_reason: finishReason };
    return this.#chunk([choice], this.#wantsUsage ? null : undefined);
  }

  #chunk(choices: readonly JsonObject[], usage: unknown): string {
    return dataEvent({ ...this.#head, object: "chat.completion.chunk", choices, usage });
  }
}

export function resume(request: JsonObject, sent: readonly unknown[]): Resumption | undefined {
  if (count(request.n) > 1 || request.logprobs || isStructured(request.response_format)) return undefined;
  let sentText = "";
  // The latest chunk of text, unless reasoning has followed it.
  let head: JsonObject | undefined;
  for (const { id, created, model, choices } of sent.map(fields)) {
    const choice = fields(items(choices)[0]);
    const delta = fields(choice.delta);
    const isOtherContent = items(delta.tool_calls).length > 0 || delta.function_call || delta.refusal || delta.audio;
    if (isOtherContent || choice.finish_reason) return undefined;
    if (text(delta.content)) {
      sentText += delta.content;
      head = { id, created, model };
    } else if (PLAIN_REASONING.some((name) => delta[name])) head = undefined;
  }
  // Open models that are served with no reasoning parser think in the text itself.
  const isThinking = sentText.trimStart().startsWith("<think>") && !sentText.includes("</think>");
  return head && !isThinking ? { text: sentText, encoder: new ChatEncoder(request, head) } : undefined;
}
