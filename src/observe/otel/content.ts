import type { Attributes } from "@opentelemetry/api";
import type { Framing } from "../../apis/framing.js";
import type { AnswerEvent } from "../../apis/neutral/answer.js";
import { type Codec, Untranslatable } from "../../apis/neutral/codec.js";
import type { Content, Prompt, ToolCall, Turn } from "../../apis/neutral/prompt.js";
import type { Transcript } from "../../llm/layers/transcript.js";
import { decode } from "../../util/bytes.js";
import { isObject, parseJson } from "../../util/json.js";
import { redactor } from "./redaction.js";

/** A collector refuses a whole batch of spans once it passes a few megabytes. */
const LONGEST_TEXT = 16_384;
const LONGEST_LIST = 65_536;

/** By attribute: the content as a list, or the reason that it was left out as a string. */
type Values = Record<string, readonly object[] | string | undefined>;

/** The prompt and the answer in the conventions' message form, as JSON text, with keys struck out. */
export function contentAttributes(transcript: Transcript, secrets: readonly string[]): Attributes {
  const { inference, http } = transcript.request;
  const codec = inference?.api.codec;
  if (!inference || !codec) return {};
  const values = {
    ...orOmitted("input", () => input(codec.readRequest(inference.body, http.headers))),
    ...orOmitted("output", () =>
      transcript.record.outcome === "ok"
        ? output(answerEvents(codec, inference.api.framing, transcript.answer))
        : undefined,
    ),
  };
  const redact = redactor([...secrets, ...transcript.secrets]);
  const attributes: Attributes = {};
  for (const [name, value] of Object.entries(values)) {
    if (value !== undefined) attributes[name] = typeof value === "string" ? redact(value) : latestAsJson(value, redact);
  }
  return attributes;
}

/** As many items from the end as fit, and always one. A text is cut after its keys are gone, so none is left in part. */
function latestAsJson(items: readonly object[], redact: (text: string) => string): string {
  const scrub = (_name: string, value: unknown) => {
    if (typeof value === "string") return redact(value).slice(0, LONGEST_TEXT).toWellFormed();
    if (!isObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([name, member]) => [redact(name), member]));
  };
  const kept: string[] = [];
  let length = 0;
  for (const item of items.toReversed()) {
    const json = JSON.stringify(item, scrub);
    length += json.length;
    if (length > LONGEST_LIST && kept.length > 0) break;
    kept.push(json);
  }
  return `[${kept.reverse().join(",")}]`;
}

/** What the neutral form cannot hold is not copied raw in its place, since a body may carry a tool's credentials. */
function orOmitted(side: string, read: () => Values | undefined): Values | undefined {
  try {
    return read();
  } catch (error) {
    return { [`stormjib.${side}.omitted`]: error instanceof Untranslatable ? error.message : "it could not be read" };
  }
}

function input({ system, turns, tools }: Prompt): Values {
  const definitions = tools.map(({ name, description, schema }) => ({
    type: "function",
    name,
    description,
    parameters: schema,
  }));
  return {
    "gen_ai.system_instructions": system.length > 0 ? system.map((content) => ({ type: "text", content })) : undefined,
    "gen_ai.input.messages": turns.flatMap(messagesOf),
    "gen_ai.tool.definitions": tools.length > 0 ? definitions : undefined,
  };
}

function messagesOf(turn: Turn): object[] {
  const results = (turn.role === "user" ? turn.results : []).map(({ id, content }) => ({
    role: "tool",
    parts: [{ type: "tool_call_response", id, response: content.map(partOf) }],
  }));
  return turn.content.length > 0 ? [...results, { role: turn.role, parts: turn.content.map(partOf) }] : results;
}

/** Of an image or a document, only its kind. */
function partOf(part: Content | ToolCall): object {
  if (part.type === "text") return { type: "text", content: part.text };
  if (part.type === "toolCall") return { type: "tool_call", id: part.id, name: part.name, arguments: part.input };
  return { type: part.type };
}

function answerEvents(codec: Codec, framing: Framing, answer: Uint8Array | undefined): readonly AnswerEvent[] {
  if (answer === undefined) throw new Untranslatable("it is too long");
  const whole = parseJson(decode(answer));
  if (isObject(whole)) return codec.readAnswer(whole);
  const cursor = framing.read(answer);
  const decoder = codec.decoder();
  const events: AnswerEvent[] = [];
  for (let event = cursor.next(); event; event = cursor.next()) {
    events.push(...decoder.decode(parseJson(event.data) ?? event.data));
  }
  return [...events, ...decoder.finish()];
}

function output(events: readonly AnswerEvent[]): Values {
  let text = "";
  let finishReason = "stop";
  const calls: { id: string; name: string; json: string }[] = [];
  for (const event of events) {
    const call = calls.at(-1);
    if (event.type === "text") text += event.text;
    else if (event.type === "toolCall") calls.push({ id: event.id, name: event.name, json: "" });
    else if (event.type === "toolInput" && call) call.json += event.json;
    else if (event.type === "end") finishReason = FINISH_REASONS[event.stop];
  }
  const parts = [
    ...(text ? [{ type: "text", content: text }] : []),
    ...calls.map(({ id, name, json }) => ({ type: "tool_call", id, name, arguments: parseJson(json) ?? json })),
  ];
  return { "gen_ai.output.messages": [{ role: "assistant", parts, finish_reason: finishReason }] };
}

const FINISH_REASONS = {
  end: "stop",
  stop_sequence: "stop",
  length: "length",
  tool_use: "tool_call",
  refusal: "content_filter",
};
