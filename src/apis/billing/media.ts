import { decode } from "../../util/bytes.js";
import { count, fields, isObject, type JsonObject, parseJson, text } from "../../util/json.js";
import { NO_USAGE } from "../usage.js";
import type { AnswerFacts } from "../wire-api.js";

const IMAGES = /\/images\/(generations|edits)$/;
const TRANSCRIPTS = /\/audio\/(transcriptions|translations)$/;
/** The most tokens that a model makes for one image, or for one transcript. */
const MOST_OUTPUT_TOKENS = 16_000;
/** Speech is hardly ever stored in less. */
const LEAST_AUDIO_BYTES_A_SECOND = 2000;

/** A request for images or a transcript, whose answer says what it used. */
export interface MediaRequest {
  readonly model: string;
  readonly promptBytes: number;
  /** It brings images or sound, whose tokens no size tells. */
  readonly hasFiles: boolean;
  readonly mostOutputTokens: number;
  readonly mostAudioSeconds: number;
}

export const reportsMediaUsage = (path: string): boolean => IMAGES.test(path) || TRANSCRIPTS.test(path);

/** Reads JSON or a form. `undefined` for any other request, and for one that names no model. */
export function mediaRequest(path: string, body: unknown): MediaRequest | undefined {
  if (!reportsMediaUsage(path)) return undefined;
  const { given, bytes } = fieldsOf(body);
  const model = text(given.model) ?? /\/deployments\/([^/]+)/.exec(path)?.[1];
  if (!model) return undefined;
  return {
    model,
    promptBytes: 3 * (text(given.prompt)?.length ?? 0),
    hasFiles: !path.endsWith("/generations"),
    mostOutputTokens: MOST_OUTPUT_TOKENS * Math.max(1, Number(given.n) || 1),
    mostAudioSeconds: TRANSCRIPTS.test(path) ? Math.ceil(bytes / LEAST_AUDIO_BYTES_A_SECOND) : 0,
  };
}

function fieldsOf(body: unknown): { given: JsonObject; bytes: number } {
  const source = body instanceof Uint8Array ? decode(body) : (text(body) ?? "");
  const json = parseJson(source);
  const parts = isObject(json) ? [] : [...source.matchAll(/; name="(model|n)"\r\n(?:.+\r\n){0,2}\r\n(.*)/g)];
  const given = isObject(json) ? json : Object.fromEntries(parts.map(([, name, value]) => [name, value]));
  return { given, bytes: body instanceof Uint8Array ? body.length : source.length };
}

/** From a whole answer, or from the last event of a stream. */
export function mediaFacts(answer: string): AnswerFacts | undefined {
  const lastEvent = () => answer.split("\n").findLast((line) => line.startsWith("data:") && line.includes('"usage"'));
  const { usage } = fields(parseJson(answer) ?? parseJson(lastEvent()?.slice("data:".length) ?? ""));
  if (!isObject(usage)) return undefined;
  const input = fields(usage.input_tokens_details ?? usage.input_token_details);
  const outputTokens = count(usage.output_tokens);
  return {
    id: undefined,
    model: undefined,
    stopReason: undefined,
    usage: { ...NO_USAGE, inputTokens: count(usage.input_tokens), outputTokens },
    billing: {
      imageInputTokens: count(input.image_tokens),
      audioInputTokens: count(input.audio_tokens),
      imageOutputTokens:
        "image_tokens" in input ? outputTokens - count(fields(usage.output_tokens_details).text_tokens) : 0,
      audioSeconds: typeof usage.seconds === "number" ? Math.max(0, usage.seconds) : undefined,
    },
  };
}
