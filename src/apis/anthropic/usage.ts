import { count, fields, items, type JsonObject, text } from "../../util/json.js";
import type { Usage } from "../usage.js";
import type { Billing } from "../wire-api.js";

export function readUsage(usage: JsonObject): Usage {
  // Compaction passes are billed, but are missing from the top-level totals.
  const compactions = items(usage.iterations)
    .map(fields)
    .filter(({ type }) => type === "compaction");
  const total = (name: string) => compactions.reduce((sum, pass) => sum + count(pass[name]), count(usage[name]));
  const cacheReadTokens = total("cache_read_input_tokens");
  const cacheWriteTokens = total("cache_creation_input_tokens");
  return {
    inputTokens: total("input_tokens") + cacheReadTokens + cacheWriteTokens,
    outputTokens: total("output_tokens"),
    cacheReadTokens,
    cacheWriteTokens,
    reasoningTokens: count(fields(usage.output_tokens_details).thinking_tokens),
  };
}

/** A request and a usage object name these alike. The priority tier is paid for by commitment, at standard rates. */
export function readTerms({ speed, service_tier, inference_geo }: JsonObject): Pick<Billing, "tier" | "surcharge"> {
  return {
    tier: speed === "fast" ? "fast" : service_tier === "batch" ? "batch" : undefined,
    surcharge: text(inference_geo) === "us" ? 1.1 : undefined,
  };
}

export function readBilling(usage: JsonObject): Billing {
  const { tier, surcharge } = readTerms(usage);
  return {
    tier,
    surcharge,
    webSearches: count(fields(usage.server_tool_use).web_search_requests),
    longCacheWriteTokens: count(fields(usage.cache_creation).ephemeral_1h_input_tokens),
  };
}
