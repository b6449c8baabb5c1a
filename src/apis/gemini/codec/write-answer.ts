import { count, fields, type JsonObject, text } from "../../../util/json.js";
import type { AnswerEvent, EventEncoder, Resumption, StopReason } from "../../neutral/answer.js";
import { type CollectedCall, collectAnswer, dataEvent, inputOf, textTemplate } from "../../neutral/writing.js";
import type { Usage } from "../../usage.js";
import { message, SKIP_SIGNATURE } from "./proto.js";
import { candidateIn, otherKindOf, partsIn } from "./read-answer.js";

const STOP_REASONS: Record<StopReason, string> = {
  end: "STOP",
  stop_sequence: "STOP",
  length: "MAX_TOKENS",
  tool_use: "STOP",
  refusal: "SAFETY",
};

const headOf = (id: string, model: string) => ({ modelVersion: model, responseId: id });

/** The signature lets the call go back to Gemini in the next turn. */
function callParts(call: CollectedCall | undefined): JsonObject[] {
  const args = call && inputOf(call);
  return args ? [{ functionCall: { id: call.id, name: call.name, args }, thoughtSignature: SKIP_SIGNATURE }] : [];
}

function chunkOf(head: JsonObject, parts: JsonObject[], stop?: StopReason, usage?: Usage): JsonObject {
  const content = { role: "model", parts: parts.length > 0 ? parts : [{ text: "" }] };
  const usageMetadata = usage && {
    promptTokenCount: usage.inputTokens,
    candidatesTokenCount: Math.max(0, usage.outputTokens - usage.reasoningTokens),
    totalTokenCount: usage.inputTokens + usage.outputTokens,
    cachedContentTokenCount: usage.cacheReadTokens || undefined,
    thoughtsTokenCount: usage.reasoningTokens || undefined,
  };
  return { candidates: [{ content, finishReason: stop && STOP_REASONS[stop], index: 0 }], usageMetadata, ...head };
}

export function writeAnswer(events: readonly AnswerEvent[]): JsonObject {
  const { id, model, content, stop, usage } = collectAnswer(events);
  const parts = content.flatMap((part) => (part.type === "text" ? [{ text: part.text }] : callParts(part)));
  return chunkOf(headOf(id, model), parts, stop, usage);
}

export class GeminiEncoder implements EventEncoder {
  #head: JsonObject;
  #text: ((text: string) => string) | undefined;
  /** Gemini sends a call whole, so it waits here for the rest of its input. */
  #call: CollectedCall | undefined;

  /** A resumed stream gives the `modelVersion` and `responseId` of its earlier chunks. */
  constructor(head: JsonObject = {}) {
    this.#head = head;
  }

  encode(event: AnswerEvent): string {
    if (event.type === "start") this.#head = headOf(event.id, event.model);
    if (event.type === "toolInput" && this.#call) this.#call.json += event.json;
    if (event.type === "start" || event.type === "toolInput" || event.type === "search") return "";

    const parts = callParts(this.#call);
    this.#call = event.type === "toolCall" ? { ...event, json: "" } : undefined;
    if (event.type === "end" && event.model) this.#head = { ...this.#head, modelVersion: event.model };
    if (event.type === "end") return dataEvent(chunkOf(this.#head, parts, event.stop, event.usage));
    const call = parts.length > 0 ? dataEvent(chunkOf(this.#head, parts)) : "";
    if (event.type !== "text") return call;
    this.#text ??= textTemplate((text) => dataEvent(chunkOf(this.#head, [{ text }])));
    return call + this.#text(event.text);
  }
}

export function resume(request: JsonObject, sent: readonly unknown[]): Resumption | undefined {
  const { candidateCount, responseMimeType = "text/plain" } = message(message(request).generationConfig);
  if (count(candidateCount) > 1 || responseMimeType !== "text/plain") return undefined;
  const chunks = sent.map(fields);
  const parts = chunks.flatMap(partsIn);
  if (chunks.some((chunk) => candidateIn(chunk).finishReason)) return undefined;
  if (parts.some((part) => part.functionCall || otherKindOf(part))) return undefined;

  const written = parts.filter((part) => text(part.text));
  if (written.length === 0 || written.at(-1)?.thought) return undefined;
  const { modelVersion, responseId } = fields(chunks.findLast((chunk) => chunk.candidates));
  const sentText = written.map((part) => (part.thought ? "" : part.text)).join("");
  return { text: sentText, encoder: new GeminiEncoder({ modelVersion, responseId }) };
}
