import { fields, type JsonObject } from "../../../../util/json.js";
import type { AnswerEvent, EventEncoder, StopReason } from "../../../neutral/answer.js";
import { collectAnswer, namedEvent } from "../../../neutral/writing.js";
import type { Usage } from "../../../usage.js";
import { NO_USAGE } from "../../../usage.js";
import { nowInSeconds, usageOf } from "../writing.js";
import { callItem, finishedItem, messageItem, type OpenItem, outputText, searchItem } from "./output-items.js";

const INCOMPLETE: Partial<Record<StopReason, string>> = { length: "max_output_tokens", refusal: "content_filter" };

/** How far a stream has got. */
export interface StreamState {
  response: JsonObject;
  sequence: number;
  readonly output: JsonObject[];
  openItem: OpenItem | undefined;
}

const statusOf = (stop: StopReason) => (INCOMPLETE[stop] ? "incomplete" : "completed");

function openedResponse(id: string, model: string, request: JsonObject): JsonObject {
  return {
    id: `resp_${id}`,
    object: "response",
    created_at: nowInSeconds(),
    model,
    status: "in_progress",
    output: [],
    error: null,
    incomplete_details: null,
    usage: null,
    store: false,
    instructions: request.instructions ?? null,
    max_output_tokens: request.max_output_tokens ?? null,
    metadata: request.metadata ?? {},
    parallel_tool_calls: request.parallel_tool_calls ?? true,
    temperature: request.temperature ?? null,
    text: { format: { type: "text" }, ...fields(request.text) },
    tool_choice: request.tool_choice ?? "auto",
    tools: request.tools ?? [],
    top_p: request.top_p ?? null,
  };
}

function finishedResponse(opened: JsonObject, output: JsonObject[], stop: StopReason, usage: Usage = NO_USAGE) {
  const reason = INCOMPLETE[stop];
  return {
    ...opened,
    status: statusOf(stop),
    incomplete_details: reason ? { reason } : null,
    output,
    usage: usageOf(usage, "input_tokens", "output_tokens"),
  };
}

export function writeAnswer(events: readonly AnswerEvent[], request: JsonObject): JsonObject {
  const { id, model, content, searches, stop, usage } = collectAnswer(events);
  const output = content.map((part, index) => {
    const open =
      part.type === "text"
        ? { item: messageItem(), body: part.text }
        : { item: callItem(part.id, part.name, request), body: part.json };
    return finishedItem(open, index === content.length - 1 ? statusOf(stop) : "completed", request);
  });
  const searched = searches.map((query) => ({ ...searchItem(query), status: "completed" }));
  return finishedResponse(openedResponse(id, model, request), [...searched, ...output], stop, usage);
}

export class ResponsesEncoder implements EventEncoder {
  readonly #request: JsonObject;
  readonly #state: StreamState;

  constructor(
    request: JsonObject,
    state: StreamState = { response: {}, sequence: 0, output: [], openItem: undefined },
  ) {
    this.#request = request;
    this.#state = state;
  }

  encode(event: AnswerEvent): string {
    const state = this.#state;
    switch (event.type) {
      case "start": {
        const response = openedResponse(event.id, event.model, this.#request);
        state.response = response;
        return this.#event("created", { response }) + this.#event("in_progress", { response });
      }
      case "text": {
        const opening = state.openItem?.item.type === "message" ? "" : this.#beginMessage();
        return opening + this.#append("output_text.delta", event.text, { content_index: 0, logprobs: [] });
      }
      case "toolCall":
        return this.#begin(callItem(event.id, event.name, this.#request));
      case "search":
        return this.#begin(searchItem(event.query));
      case "toolInput":
        if (state.openItem?.item.type === "function_call")
          return this.#append("function_call_arguments.delta", event.json);
        // Other kinds of call can be read only from the whole input.
        if (state.openItem) state.openItem.body += event.json;
        return "";
      case "end": {
        const closing = this.#close(statusOf(event.stop));
        if (event.model) state.response = { ...state.response, model: event.model };
        const response = finishedResponse(state.response, state.output, event.stop, event.usage);
        return closing + this.#event(response.status, { response });
      }
    }
  }

  #beginMessage(): string {
    const opening = this.#begin(messageItem(), { content: [] });
    return opening + this.#itemEvent("content_part.added", { content_index: 0, part: outputText("") });
  }

  #begin(item: JsonObject, empty: JsonObject = {}): string {
    const closing = this.#close("completed");
    this.#state.openItem = { item, body: "" };
    const added = { output_index: this.#state.output.length, item: { ...item, status: "in_progress", ...empty } };
    return closing + this.#event("output_item.added", added);
  }

  #append(type: string, delta: string, rest: JsonObject = {}): string {
    if (this.#state.openItem) this.#state.openItem.body += delta;
    return this.#itemEvent(type, { ...rest, delta });
  }

  #close(status: string): string {
    const { openItem, output } = this.#state;
    if (!openItem) return "";
    const item = finishedItem(openItem, status, this.#request);
    const whole = this.#contentDone(item, openItem.body);
    return whole + this.#event("output_item.done", { output_index: output.push(item) - 1, item });
  }

  #contentDone({ type, name, input }: JsonObject, body: string): string {
    switch (type) {
      case "message":
        return (
          this.#itemEvent("output_text.done", { content_index: 0, text: body, logprobs: [] }) +
          this.#itemEvent("content_part.done", { content_index: 0, part: outputText(body) })
        );
      case "function_call":
        return this.#itemEvent("function_call_arguments.done", { name, arguments: body });
      case "custom_tool_call":
        return (
          this.#itemEvent("custom_tool_call_input.delta", { delta: input }) +
          this.#itemEvent("custom_tool_call_input.done", { input })
        );
      default:
        return "";
    }
  }

  #itemEvent(type: string, rest: JsonObject): string {
    const { openItem, output } = this.#state;
    return this.#event(type, { item_id: openItem?.item.id, output_index: output.length, ...rest });
  }

  #event(type: string, rest: JsonObject): string {
    return namedEvent(`response.${type}`, { sequence_number: this.#state.sequence++, ...rest });
  }
}
