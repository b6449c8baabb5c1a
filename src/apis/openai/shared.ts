import { count, fields, isObject, type JsonObject, text } from "../json.js";
import type { Demand, Usage, WireApi } from "../wire-api.js";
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
    // Some hosts show thinking only in the total.
    outputTokens: Math.max(count(usage[output]), count(usage.total_tokens) - count(usage[input])),
    cacheReadTokens: count(inputDetails.cached_tokens),
    cacheWriteTokens: count(inputDetails.cache_write_tokens),
    reasoningTokens: count(fields(usage[`${output}_details`]).reasoning_tokens),
  };
}

export const FILE_REFERENCE = /"file_id"\s*:\s*"/;

export function readTier(tier: unknown): string | undefined {
  return /^(default|auto|on_demand|standard)$/.test(text(tier) ?? "default") ? undefined : (tier as string);
}

/** Caching is automatic, and some models charge for the write. */
export function demand(body: JsonObject, model: string, capName: string): Demand {
  return {
    outputCap: count(body[capName]) || undefined,
    capName,
    choices: count(body.n) || 1,
    tier: readTier(body.service_tier),
    cacheWrite: "short",
    // That model's tokens are so cheap that it counts more of them, to make an image cost what it does elsewhere.
    imageTokens: model.includes("4o-mini") ? 50_000 : 10_000,
  };
}
