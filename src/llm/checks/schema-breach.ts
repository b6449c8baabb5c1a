import type { Codec } from "../../apis/neutral/codec.js";
import type { CheckedAnswer } from "../../config/call-options.js";
import { clip } from "../../util/clip.js";
import { isObject, parseJson } from "../../util/json.js";
import { schemaCheck } from "../../util/schema-check.js";
import type { Inference } from "../request.js";

/** How an answer breaks its request's output schema, or a tool call its tool's. */
export function schemaBreach({ text, toolCalls }: CheckedAnswer, { api, body }: Inference): string | undefined {
  const { output, tools } = (api.codec as Codec).schemasIn(body);
  for (const { name, input } of toolCalls) {
    const schema = tools.get(name);
    const tool = `the tool ${JSON.stringify(clip(name))}`;
    // The provider may know of tools that the request does not spell out.
    if (!schema && !api.usesStoredState(body) && !api.usesServerTools(body))
      return `it calls ${tool}, which was not offered`;
    if (!isObject(input)) return `its input for ${tool} is not a JSON object`;
    const breach = schema && schemaCheck(schema)(input);
    if (breach) return `its input for ${tool} breaks the schema at ${worded(breach)}`;
  }
  // The output comes in a later turn.
  if (!output || toolCalls.length > 0) return undefined;
  const value = parseJson(text);
  if (value === undefined) return "it is not JSON";
  const breach = schemaCheck(output)(value);
  return breach && `it breaks the schema at ${worded(breach)}`;
}

const worded = (breach: string) => clip(breach.replace(/\.$/, ""));
