import { count, fields, isObject, items, type JsonObject, numberIn, text } from "../../util/json.js";
import { sse } from "../sse.js";
import type { Usage } from "../usage.js";
import type { Demand, WireApi } from "../wire-api.js";
import { openai } from "./vendor.js";

/** What OpenAI's APIs share: a fixed path under the base URL, the model in the body, and automatic caching. */
export function addressing(
  apiPath: string,
): Pick<WireApi, "vendor" | "framing" | "servedPath" | "parameters" | "serves" | "intent" | "address" | "cacheWrite"> {
  return {
    vendor: openai,
    framing: sse,
    servedPath: (pathname) => (pathname === `/v1${apiPath}` ? pathname : undefined),
    serves: (path) => path.endsWith(apiPath),
    intent(path, body) {
      // Azure names a deployment in the path, and a Responses prompt template may name the model itself.
      const model = text(body.model) ?? /\/deployments\/([^/]+)/.exec(path)?.[1] ?? "";
      return { model, stream: body.stream === true, pathStart: path.length - apiPath.length };
    },
    address: ({ model }) => ({ path: apiPath, patch: { model } }),
    parameters: (body) => ({
      maxTokens: numberIn(body.max_tokens ?? body.max_completion_tokens ?? body.max_output_tokens),
      temperature: numberIn(body.temperature),
      topP: numberIn(body.top_p),
    }),
    cacheWrite: () => "short",
  };
}

/** Chat and Responses count alike, under different names. */
export function readUsage(usage: unknown, input: string, output: string): Usage | undefined {
  if (!isObject(usage)) return undefined;
  const inputDetails = fields(usage[`${input}_details`]);
  return {
    inputTokens: count(usage[input]),
    // Some hosts show thinking only in the total.
    outputTokens: Math.max(count(usage[output]), count(usage.total_tokens) - count(usage[input])),
    cacheReadTokens: count(inputDetails.cached_tokens),
    cacheWriteTokens: count(inputDetails.cache_write_tokens),
    reasoningTokens: count(fields(usage[`${output}_details`]).reasoning_tokens),
  };
}

/** OpenRouter says what it charged, and what the provider did where the key there is the customer's own. */
export function chargedUsd(usage: unknown): number | undefined {
  const { cost, is_byok, cost_details } = fields(usage);
  const upstream = is_byok === true ? (numberIn(fields(cost_details).upstream_inference_cost) ?? 0) : 0;
  return typeof cost === "number" && cost >= 0 && cost + upstream < 1e6 ? cost + Math.max(0, upstream) : undefined;
}

export const isFileReference = ({ file_id }: JsonObject): boolean => typeof file_id === "string";

export function readTier(tier: unknown): string | undefined {
  return /^(default|auto|on_demand|standard)$/.test(text(tier) ?? "default") ? undefined : (tier as string);
}

export function demand(body: JsonObject, model: string, capName: string): Demand {
  return {
    outputCap: count(body[capName]) || undefined,
    capName,
    choices: count(body.n) || 1,
    runsInBackground: body.background === true,
    tier: readTier(body.service_tier),
    wantsAudio: items(body.modalities).includes("audio"),
    // That model's tokens are so cheap that it counts more of them, to make an image cost what it does elsewhere.
    imageTokens: model.includes("4o-mini") ? 50_000 : 10_000,
  };
}
