import { PROMPT_PATH, promptBody } from "../../apis/batch/prompt-request.js";
import { ID_FIELD } from "../../apis/batch/request-line.js";
import { type JsonObject, text } from "../../util/json.js";
import { fingerprintOf } from "./line-index.js";
import { listed, type Template } from "./template.js";

export const PROMPT_FIELDS = new Set([ID_FIELD, "id", "prompt", "system", "model", "max_tokens", "temperature"]);
export const NO_MODEL = "it names no model; add one, or pass --model";

/** What the command line gives to the lines that lack it. */
export interface LineDefaults {
  readonly model?: string | undefined;
  /** For prompts. It is no part of the fingerprint, so that a run can be resumed with another. */
  readonly maxTokens?: number | undefined;
  /** With this, a line is data, and none of its fields says how to ask. */
  readonly template?: Template | undefined;
  readonly system?: Template | undefined;
  /** The JSON Schema of an answer. */
  readonly schema?: JsonObject | undefined;
  /** The name by which the engine reaches the model of a prompt. */
  addressOf(model: string): string;
}

/** What a line asks of a model. */
export interface LineRequest {
  readonly path: string;
  readonly model: string;
  /** Present for a line that gives a prompt, and not a whole body. */
  readonly prompt?: { readonly system: string; readonly text: string };
  /** The fields of the line that are not used. */
  readonly ignored?: readonly string[];
  /** Its cap is the command line's. */
  readonly takesMaxTokens?: boolean;
  /** It reads all of the request, so it is asked for once. */
  fingerprint(): string;
  body(): { readonly source: string; readonly parsed: JsonObject };
}

export const templateNames = ({ template, system }: LineDefaults) => [
  ...new Set([...(template?.names ?? []), ...(system?.names ?? [])]),
];

/** A spreadsheet's numbers are text, and may have a decimal comma. */
const numeric = (value: unknown) =>
  typeof value === "string" && /^\s*(\d+|\d*\.\d+|\d+,\d\d?)\s*$/.test(value)
    ? Number(value.replace(",", "."))
    : (value ?? undefined);

/** Stormjib's own line format. `values` are for the templates. Returns a string that says what is wrong with a bad one. */
export function readPrompt(
  given: JsonObject,
  values: ReadonlyMap<string, string>,
  defaults: LineDefaults,
): LineRequest | string {
  const { template, schema } = defaults;
  if (template?.names.every((name) => !values.get(name)?.trim())) return `it has nothing in ${listed(template.names)}`;
  const prompt = template ? template.fill(values) : text(given.prompt);
  const system = given.system ?? defaults.system?.fill(values) ?? "";
  const temperature = numeric(given.temperature);
  const ownCap = numeric(given.max_tokens) as number | undefined;
  const asked = text(given.model ?? defaults.model);
  if (!prompt) return "its prompt must be text that is not empty";
  if (typeof system !== "string") return "its system must be text";
  if (temperature !== undefined && typeof temperature !== "number") return "its temperature must be a number";
  if (ownCap !== undefined && !Number.isSafeInteger(ownCap)) return "its max_tokens must be a whole number";
  if (!asked) return NO_MODEL;

  const model = defaults.addressOf(asked);
  return {
    path: PROMPT_PATH,
    model,
    prompt: { system, text: prompt },
    ignored: Object.keys(given).filter((name) => !PROMPT_FIELDS.has(name) && !values.has(name)),
    takesMaxTokens: ownCap === undefined,
    fingerprint: () => fingerprintOf([asked, prompt, system, temperature, ownCap, ...(schema ? [schema] : [])]),
    body() {
      const parsed = promptBody({
        model,
        prompt,
        system,
        temperature,
        schema,
        maxTokens: ownCap ?? defaults.maxTokens,
      });
      return { source: JSON.stringify(parsed), parsed };
    },
  };
}
