import { modelIn, unstreamedBody } from "../../apis/batch/request-body.js";
import { BODY_FIELDS, ID_FIELD, type ProviderLine, readProviderLine } from "../../apis/batch/request-line.js";
import { DEEPEST_JSON, isObject, isTooDeep, type JsonObject, text } from "../../util/json.js";
import { memberText } from "../../util/json-patch.js";
import type { Line } from "../lines.js";
import { fingerprintOf } from "./line-index.js";
import { type LineDefaults, type LineRequest, NO_MODEL, readPrompt, templateNames } from "./prompt-entry.js";
import { columnsNamed, listed } from "./template.js";

/** As large as the largest request that Anthropic takes. */
export const LONGEST_LINE = 32 * 1024 * 1024;

export interface LineIdentity {
  readonly line: number;
  readonly id: string | number;
}

export type Entry = LineIdentity & LineRequest;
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
  return text(value) !== undefined || Number.isSafeInteger(value);
}

/** A field as a table's cell would have it. Numbers and the like are as they were written. */
export function fieldText(source: string, value: JsonObject, name: string): string {
  const field = value[name] ?? "";
  return typeof field === "string" ? field : memberText(source, name).trim();
}

/** This and the readers below return the request, or a string that says what is wrong with it. */
function readRequest(value: JsonObject, source: string, defaults: LineDefaults): LineRequest | string {
  const providerLine = defaults.template ? undefined : readProviderLine(value);
  if (typeof providerLine === "string") return providerLine;
  if (providerLine) return readBody(value, source, providerLine, defaults);
  if (!defaults.template && !("prompt" in value))
    return `it has no ${BODY_FIELDS.join(", ")} or prompt; to make a prompt of its fields, pass --template`;
  const values = readValues(value, source, templateNames(defaults));
  return typeof values === "string" ? values : readPrompt(defaults.template ? {} : value, values, defaults);
}

function readValues(value: JsonObject, source: string, names: readonly string[]): Map<string, string> | string {
  const keys = Object.keys(value);
  const values = new Map<string, string>();
  for (const name of names) {
    const meant = columnsNamed(name, keys).map((at) => keys[at] as string);
    if (meant.length > 1) return `{{${name}}} could mean any of its fields ${listed(meant)}`;
    if (meant[0] === undefined) return `it has no field for {{${name}}}, only ${listed(keys)}`;
    values.set(name, fieldText(source, value, meant[0]));
  }
  return values;
}

function readBody(value: JsonObject, source: string, { path, bodyField }: ProviderLine, defaults: LineDefaults) {
  const body = value[bodyField];
  if (!isObject(body)) return `its ${bodyField} must be an object`;
  if (source.length > 2 * DEEPEST_JSON && isTooDeep(body)) return `it is nested deeper than ${DEEPEST_JSON} levels`;
  const model = text(modelIn(body) ?? defaults.model);
  if (!model) return NO_MODEL;
  return {
    path,
    model,
    fingerprint: () => fingerprintOf([path, model, body]),
    body: () => unstreamedBody(memberText(source, bodyField), body, model),
  };
}
