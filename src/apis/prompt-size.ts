import { fields, isObject, type JsonObject, parseJson, text } from "../util/json.js";

/** What a request's prompt is made of, in any of the APIs. */
export interface PromptSize {
  /** UTF-8 bytes of everything but inline media. No tokenizer makes more than one token of a byte. */
  readonly textBytes: number;
  readonly images: number;
  /** Documents, audio and video, whose tokens no size tells. */
  readonly files: number;
  /** Some of those files are, or may be, sound. */
  readonly hasAudio?: boolean;
}

const IMAGE_TYPE = /^(image|image_url|input_image)$/;
const FILE_TYPE = /^(document|input_file|file|input_audio|audio|video)$/;
const SILENT_MEDIA = /^(image\/|text\/|application\/(pdf|json))/;
const NOT_ASCII = /[^\0-\x7f]/;

export function promptSize(body: JsonObject, source: string): PromptSize {
  return sizeWithin(body, NOT_ASCII.test(source) ? new TextEncoder().encode(source).length : source.length);
}

/** For a body whose text is `bytes` long. */
export function sizeWithin(body: JsonObject, bytes: number): PromptSize {
  const size = { textBytes: bytes, images: 0, files: 0, hasAudio: false };
  const pending: unknown[] = [body];
  for (let value = pending.pop(); value !== undefined; value = pending.pop()) {
    const media = isObject(value) ? mediaIn(value) : undefined;
    if (media) {
      size[media.kind]++;
      size.hasAudio ||= media.mayBeAudio;
      size.textBytes -= media.payload.length;
    } else if (!holdsToolData(value)) {
      for (const inner of Object.values(value as object)) if (typeof inner === "object" && inner) pending.push(inner);
    }
  }
  return size;
}

/** A tool's arguments, results and schemas are text, whatever they look like. */
function holdsToolData(value: unknown): boolean {
  const { type, args, response, parameters, input_schema } = fields(value);
  return type === "tool_use" || (args ?? response ?? parameters ?? input_schema) !== undefined;
}

function mediaIn(part: JsonObject): { kind: "images" | "files"; payload: string; mayBeAudio: boolean } | undefined {
  const blob =
    part.inlineData ?? part.inline_data ?? part.fileData ?? (isObject(part.file_data) ? part.file_data : undefined);
  if (blob) {
    const { mimeType, mime_type, data } = fields(blob);
    const mediaType = text(mimeType ?? mime_type)?.toLowerCase() ?? "";
    const kind = mediaType.startsWith("image/") ? "images" : "files";
    return { kind, payload: text(data) ?? "", mayBeAudio: !SILENT_MEDIA.test(mediaType) };
  }
  // Bedrock's Converse names the kind by the key.
  const { source } = fields(part.image ?? part.document ?? part.video ?? part.audio);
  if (isObject(source) && (source.bytes ?? source.s3Location) !== undefined)
    return {
      kind: part.image ? "images" : "files",
      payload: text(source.bytes) ?? "",
      mayBeAudio: !part.image && !part.document,
    };
  // An earlier answer in audio, which is heard again.
  if (part.role === "assistant" && isObject(part.audio)) return { kind: "files", payload: "", mayBeAudio: true };
  const type = text(part.type) ?? "";
  const kind = IMAGE_TYPE.test(type) ? "images" : FILE_TYPE.test(type) ? "files" : undefined;
  const holder = fields(part.source ?? (isObject(part[type]) ? part[type] : part));
  // A document given as text is as long as it looks.
  if (!kind || holder.type === "text" || holder.type === "content") return undefined;
  return {
    kind,
    payload: text(holder.data ?? holder.url ?? holder.file_data ?? holder.image_url) ?? "",
    mayBeAudio: /audio|video/.test(type),
  };
}

/** Providers put a preamble of their own before tool definitions and output schemas. */
export function preambleTokens(body: JsonObject): number {
  return (body.tools ?? body.output_config ?? body.response_format) ? 750 : 0;
}

const BYTES_PER_TOKEN = 4;
const USUAL_IMAGE_TOKENS = 1500;
const USUAL_FILE_TOKENS = 5000;

/** A guess, where `PromptSize` gives bounds. */
export function likelyTokens({ textBytes, images, files }: PromptSize): number {
  return Math.ceil(textBytes / BYTES_PER_TOKEN) + images * USUAL_IMAGE_TOKENS + files * USUAL_FILE_TOKENS;
}

/** The fields, in any API, that hold what a model wrote. */
const OUTPUT_FIELDS = new Set([
  "text",
  "content",
  "delta",
  "thinking",
  "partial_json",
  "arguments",
  "refusal",
  "reasoning",
  "reasoning_content",
  "args",
]);
const DEEPEST = 8;

/** A guess at the tokens of output in an answer or one of its events, in any of the APIs. */
export function likelyOutputTokens(value: unknown, isOutput = false, depth = 0): number {
  if (typeof value === "string") return isOutput ? tokensOfText(value) : 0;
  if (typeof value !== "object" || value === null || depth > DEEPEST) return 0;
  let tokens = 0;
  for (const key in value) tokens += likelyOutputTokens((value as JsonObject)[key], OUTPUT_FIELDS.has(key), depth + 1);
  return tokens;
}

/** A guess, by what the text is made of. A delta is never less than one token. */
function tokensOfText(source: string, from = 0, to = source.length): number {
  let tokens = 0;
  for (let at = from; at < to; at++) tokens += tokensOfUnit(source.charCodeAt(at));
  return tokens === 0 ? 0 : Math.max(1, tokens);
}

/** The same for a JSON string, in which some servers escape all that is not ASCII. */
export function tokensOfQuoted(quoted: string): number {
  const unescaped = quoted.includes("\\u") ? text(parseJson(quoted)) : undefined;
  return unescaped ? tokensOfText(unescaped) : tokensOfText(quoted, 1, quoted.length - 1);
}

/** From here on come the scripts of East Asia, and the halves of an emoji. */
const FIRST_DENSE_UNIT = 0x2e80;

function tokensOfUnit(unit: number): number {
  if (unit >= FIRST_DENSE_UNIT) return 1;
  if (unit >= 48 && unit <= 57) return 0.8;
  const small = unit | 32;
  return unit <= 32 || (small >= 97 && small <= 122) ? 1 / BYTES_PER_TOKEN : 0.5;
}
