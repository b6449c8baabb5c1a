import { count, fields, items, type JsonObject } from "../json.js";
import type { Usage } from "../wire-api.js";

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
