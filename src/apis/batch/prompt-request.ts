import { isObject, items, type JsonObject, someObject } from "../../util/json.js";
import { CHAT_PATH } from "./request-body.js";

/** A prompt is sent as a Chat request whatever its model, so that all results have one shape. */
export const PROMPT_PATH = CHAT_PATH;

export interface PlainPrompt {
  readonly model: string;
  readonly prompt: string;
  /** Empty for none. */
  readonly system: string;
  readonly temperature: number | undefined;
  readonly maxTokens: number | undefined;
  /** The JSON Schema of its answer. */
  readonly schema: JsonObject | undefined;
}

/** The body to send to `PROMPT_PATH`. */
export function promptBody({ model, prompt, system, temperature, maxTokens, schema }: PlainPrompt): JsonObject {
  const messages = [...(system ? [{ role: "system", content: system }] : []), { role: "user", content: prompt }];
  const format = schema && { type: "json_schema", json_schema: { name: "answer", schema, strict: isStrict(schema) } };
  const body = { model, messages, temperature, max_completion_tokens: maxTokens, response_format: format };
  return Object.fromEntries(Object.entries(body).filter(([, value]) => value !== undefined));
}

/** OpenAI enforces only a schema whose objects require all their properties and allow no others, and refuses to try any other. */
function isStrict(schema: JsonObject): boolean {
  return !someObject(
    schema,
    ({ type, properties, required, additionalProperties }) =>
      [type].flat().includes("object") &&
      (additionalProperties !== false ||
        (isObject(properties) && Object.keys(properties).some((name) => !items(required).includes(name)))),
  );
}
