import { PROMPT_PATH, promptBody } from "../../apis/batch/prompt-request.js";
import { isUncapped, modelIn, unstreamedBody } from "../../apis/batch/request-body.js";
import { BODY_FIELDS, ID_FIELD, type ProviderLine, readProviderLine } from "../../apis/batch/request-line.js";
import { DEEPEST_JSON, isObject, isTooDeep, type JsonObject, text } from "../../util/json.js";
import { memberText } from "../../util/json-patch.js";
import type { Line } from "../lines.js";
import { fingerprintOf } from "./line-index.js";

/** As large as the largest request that Anthropic takes. */
export const LONGEST_LINE = 32 * 1024 * 1024;

const PROMPT_FIELDS = new Set([ID_FIELD, "id", "prompt", "system", "model", "max_tokens", "temperature"]);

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

  const id = value[ID_FIELD] ?? value.id ?? unnamed.id;
  if (!isId(id)) return { ...unnamed, problem: "its id must be text that is not empty, or a whole number" };
  const request = readRequest(value, source, defaults);
  return typeof request === "string" ? { line, id, problem: request } : { line, id, ...request };
}

export function isId(value: unknown): value is string | number {
  return text(value) !== undefined || isInteger(value);
}

const isInteger = (value: unknown): value is number => Number.isSafeInteger(value);

/** This and the readers below return the request, or a string that says what is wrong with it. */
function readRequest(value: JsonObject, source: string, defaults: LineDefaults): Request | string {
  const providerLine = readProviderLine(value);
  if (typeof providerLine === "string") return providerLine;
  if (providerLine) return readBody(value, source, providerLine, defaults);
  return "prompt" in value ? readPrompt(value, defaults) : `it has no ${BODY_FIELDS.join(", ")} or prompt`;
}

const NO_MODEL = "it names no model; add one, or pass --model";

function readBody(value: JsonObject, source: string, { path, bodyField }: ProviderLine, defaults: LineDefaults) {
  const body = value[bodyField];
  if (!isObject(body)) return `its ${bodyField} must be an object`;
  if (source.length > 2 * DEEPEST_JSON && isTooDeep(body)) return `it is nested deeper than ${DEEPEST_JSON} levels`;
  const model = text(modelIn(body) ?? defaults.model);
  if (!model) return NO_MODEL;
  return {
    path,
    model,
    fingerprint: fingerprintOf([path, model, body]),
    isUncapped: isUncapped(path, body),
    body: () => unstreamedBody(memberText(source, bodyField), body, model),
  };
}

/** Stormjib's own line format. */
function readPrompt(value: JsonObject, defaults: LineDefaults): Request | string {
  const prompt = text(value.prompt);
  const system = value.system ?? "";
  const temperature = value.temperature ?? undefined;
  const maxTokens = value.max_tokens ?? undefined;
  const asked = text(value.model ?? defaults.model);
  if (!prompt) return "its prompt must be text that is not empty";
  if (typeof system !== "string") return "its system must be text";
  if (temperature !== undefined && typeof temperature !== "number") return "its temperature must be a number";
  if (maxTokens !== undefined && !isInteger(maxTokens)) return "its max_tokens must be a whole number";
  if (!asked) return NO_MODEL;

  const model = defaults.addressOf(asked);
  return {
    path: PROMPT_PATH,
    model,
    fingerprint: fingerprintOf([asked, prompt, system, temperature, maxTokens]),
    ignored: Object.keys(value).filter((name) => !PROMPT_FIELDS.has(name)),
    body: () => promptBody({ model, prompt, system, temperature, maxTokens: maxTokens ?? defaults.maxTokens }),
  };
}
