import { count, fields, isObject, text } from "../json.js";
import type { Usage, WireApi } from "../wire-api.js";
import { openai } from "./vendor.js";

/** How OpenAI's APIs are addressed: a fixed path under the base URL, and the model in the body. */
export function addressing(apiPath: string): Pick<WireApi, "vendor" | "serves" | "intent" | "address"> {
  return {
    vendor: openai,
    serves: (path) => path.endsWith(apiPath),
    intent(path, body) {
      // Azure names a deployment in the path, and a Responses prompt template may name the model itself.
      const model = text(body.model) ?? /\/deployments\/([^/]+)/.exec(path)?.[1] ?? "";
      return { model, stream: body.stream === true, pathStart: path.length - apiPath.length };
    },
    address: ({ model }) => ({ path: apiPath, patch: { model } }),
  };
}

/** Chat and Responses count alike, under different names. */
export function readUsage(usage: unknown, input: string, output: string): Usage | undefined {
  if (!isObject(usage)) return undefined;
  const inputDetails = fields(usage[`${input}_details`]);
  return {
    inputTokens: count(usage[input]),
    outputTokens: count(usage[output]),
    cacheReadTokens: count(inputDetails.cached_tokens),
    cacheWriteTokens: count(inputDetails.cache_write_tokens),
    reasoningTokens: count(fields(usage[`${output}_details`]).reasoning_tokens),
  };
}

export const FILE_REFERENCE = /"file_id"\s*:\s*"/;
