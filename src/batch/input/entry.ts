import { DEEPEST_JSON, isObject, isTooDeep, type JsonObject, text } from "../../util/json.js";
import { memberText, patchJson } from "../../util/json-patch.js";
import { quoted } from "../batch-error.js";
import type { Line } from "../lines.js";
import { fingerprintOf } from "./line-index.js";

/** As large as the largest request that Anthropic takes. */
export const LONGEST_LINE = 32 * 1024 * 1024;

const CHAT = "/v1/chat/completions";
const MESSAGES = "/v1/messages";
const EMBEDDINGS = "/v1/embeddings";
const PATHS = [CHAT, "/v1/responses", EMBEDDINGS, MESSAGES];
const CAPS = ["max_tokens", "max_completion_tokens", "max_output_tokens"];
const PROMPT_FIELDS = new Set(["custom_id", "id", "prompt", "system", "model", "max_tokens", "temperature"]);

/** What the command line gives to the lines that lack it. */
export interface LineDefaults {
  readonly model?: string | undefined;
  /** For prompts. It is no part of the fingerprint, so that a run can be resumed with a cap that its budget affords. */
  readonly maxTokens?: number | undefined;
  /** The name by which the engine reaches the model of a prompt. */
  addressOf(model: string): string;
}

export interface LineIdentity {
  readonly line: number;
  readonly id: string | number;
}

interface Request {
  readonly path: string;
  readonly model: string;
  readonly fingerprint: string;
  /** The fields of the line that are not used. */
  readonly ignored?: readonly string[];
  /** Nothing in it bounds the length of its answer. */
  readonly isUncapped?: boolean;
  /** The JSON to send. */
  body(): string;
}

export type Entry = LineIdentity & Request;
export type BadLine = LineIdentity & { readonly problem: string };

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** Reads one line of the input. A blank one gives `undefined`. */
export function readEntry({ number: line, bytes }: Line, defaults: LineDefaults): Entry | BadLine | undefined {
  const unnamed = { line, id: `line-${line}` };
  if (!bytes) return { ...unnamed, problem: `it is longer than ${LONGEST_LINE / 2 ** 20} MB` };
  let source: string;
  let value: unknown;
  try {
    source = utf8.decode(bytes).trim();
    if (source === "") return undefined;
    value = JSON.parse(source);
  } catch (error) {
    if (!(error instanceof SyntaxError)) return { ...unnamed, problem: "it is not UTF-8" };
    // The parser sees one line, so it takes each for the first.
    return { ...unnamed, problem: `it is not JSON (${error.message.replace(/ \(line \d+ column \d+\)$/, "")})` };
  }
  if (!isObject(value)) return { ...unnamed, problem: "it is not a JSON object; put one request on each line" };

  const id = value.custom_id ?? value.id ?? unnamed.id;
  if (!isId(id)) return { ...unnamed, problem: "its id must be text that is not empty, or a whole number" };
  const request = readRequest(value, source, defaults);
  return typeof request === "string" ? { line, id, problem: request } : { line, id, ...request };
}

export function isId(value: unknown): value is string | number {
  return text(value) !== undefined || Number.isSafeInteger(value);
}

/** Each of these gives the request, or what is wrong with it. */
function readRequest(value: JsonObject, source: string, defaults: LineDefaults): Request | string {
  if ("params" in value) return readBody(value, source, "params", MESSAGES, defaults);
  if (!("body" in value)) return "prompt" in value ? readPrompt(value, defaults) : "it has no body, params or prompt";
  const { method = "POST", url } = value;
  if (typeof method !== "string") return "its method must be POST";
  if (method.toUpperCase() !== "POST") return `its method must be POST, not ${quoted(method)}`;
  // Azure's batch files leave out the version.
  const path = PATHS.find((known) => known === url || known === `/v1${text(url)}`);
  return path ? readBody(value, source, "body", path, defaults) : `its url must be one of ${PATHS.join(", ")}`;
}

const NO_MODEL = "it names no model; add one, or pass --model";

function readBody(value: JsonObject, source: string, name: string, path: string, defaults: LineDefaults) {
  const body = value[name];
  if (!isObject(body)) return `its ${name} must be an object`;
  if (source.length > 2 * DEEPEST_JSON && isTooDeep(body)) return `it is nested deeper than ${DEEPEST_JSON} levels`;
  const model = text(body.model ?? defaults.model);
  if (!model) return NO_MODEL;
  const patch = { model, stream: null, stream_options: null };
  const fingerprint = fingerprintOf([path, model, body]);
  const isUncapped = path !== EMBEDDINGS && CAPS.every((cap) => body[cap] == null);
  return { path, model, fingerprint, isUncapped, body: () => patchJson(memberText(source, name), body, patch) };
}

/** A prompt is put as a Chat request whatever its model, so that all results have one shape. */
function readPrompt(value: JsonObject, defaults: LineDefaults): Request | string {
  const { prompt } = value;
  const system = value.system ?? "";
  const temperature = value.temperature ?? undefined;
  const maxTokens = value.max_tokens ?? undefined;
  const asked = text(value.model ?? defaults.model);
  if (!text(prompt)) return "its prompt must be text that is not empty";
  if (typeof system !== "string") return "its system must be text";
  if (temperature !== undefined && typeof temperature !== "number") return "its temperature must be a number";
  if (maxTokens !== undefined && !Number.isSafeInteger(maxTokens)) return "its max_tokens must be a whole number";
  if (!asked) return NO_MODEL;

  const model = defaults.addressOf(asked);
  const messages = [...(system ? [{ role: "system", content: system }] : []), { role: "user", content: prompt }];
  return {
    path: CHAT,
    model,
    fingerprint: fingerprintOf([asked, prompt, system, temperature, maxTokens]),
    ignored: Object.keys(value).filter((name) => !PROMPT_FIELDS.has(name)),
    body: () =>
      JSON.stringify({ model, messages, temperature, max_completion_tokens: maxTokens ?? defaults.maxTokens }),
  };
}
