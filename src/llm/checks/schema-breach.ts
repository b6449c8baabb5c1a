import type { AnswerInspector } from "../../apis/neutral/codec.js";
import { inspectorOf } from "../../apis/wire-api.js";
import type { CheckedAnswer } from "../../config/call-options.js";
import { clip } from "../../util/clip.js";
import { isObject, type JsonObject, parseJson, someObject } from "../../util/json.js";
import { schemaCheck } from "../../util/schema-check.js";
import type { Inference } from "../request.js";
import { inTimeBox } from "./time-box.js";

const TIME_LIMIT_MS = 1000;
const UNBOUNDED = ["pattern", "patternProperties", "format", "$ref", "$recursiveRef"];

/** How an answer breaks its request's output schema, or a tool call its tool's. */
export function schemaBreach({ text, toolCalls }: CheckedAnswer, { api, body }: Inference): string | undefined {
  const { output, tools, hasUnnamedTools } = (inspectorOf(api) as AnswerInspector).schemasIn(body);
  for (const { name, input } of toolCalls) {
    const schema = tools.get(name);
    const tool = `the tool ${JSON.stringify(clip(name))}`;
    // The provider may know of tools that the request does not spell out.
    if (!schema && !hasUnnamedTools && !api.usesStoredState(body) && !api.usesServerTools(body))
      return `it calls ${tool}, which was not offered`;
    if (!isObject(input)) return `its input for ${tool} is not a JSON object`;
    const breach = schema && breachOf(schema, input);
    if (breach) return `its input for ${tool} breaks the schema at ${breach}`;
  }
  // The output comes in a later turn.
  if (!output || toolCalls.length > 0) return undefined;
  const value = parseJson(text);
  if (value === undefined) return "it is not JSON";
  const breach = breachOf(output, value);
  return breach && `it breaks the schema at ${breach}`;
}

function breachOf(schema: JsonObject, value: unknown): string | undefined {
  const check = () => schemaCheck(schema)(value);
  // The schema is the caller's. With these it can take exponential time, which at a gateway would stall everyone.
  const mayBeSlow = someObject(schema, (node) => UNBOUNDED.some((keyword) => keyword in node));
  const breach = mayBeSlow ? inTimeBox(TIME_LIMIT_MS, check) : check();
  return breach && clip(breach.replace(/\.$/, ""));
}
