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

/** The model that answered in place of the one that was asked, if one did. */
export function fallbackModel({ iterations }: JsonObject): string | undefined {
  return text(fields(items(iterations).findLast((pass) => fields(pass).type === "fallback_message")).model);
}

/** An advisor's passes, and those of a model that began an answer and then declined, are in no top-level total. */
function otherModels(usage: JsonObject): Billing["otherModels"] {
  if (usage.iterations == null) return undefined;
  const passes = items(usage.iterations).map(fields);
  const served = fallbackModel(usage);
  const servedOutput = passes.reduce((sum, pass) => sum + (pass.model === served ? count(pass.output_tokens) : 0), 0);
  const leavesOutDeclined = served !== undefined && servedOutput === count(usage.output_tokens);
  return passes.flatMap((pass) => {
    const model = text(pass.model);
    const isDeclined =
      leavesOutDeclined && pass.type === "message" && model !== served && count(pass.output_tokens) > 0;
    return model && (pass.type === "advisor_message" || isDeclined) ? [{ model, usage: readUsage(pass) }] : [];
  });
}

export function readBilling(usage: JsonObject, container: unknown): Billing {
  const { tier, surcharge } = readTerms(usage);
  return {
    tier,
    surcharge,
    otherModels: otherModels(usage),
    hasOtherFees: container != null || count(fields(usage.server_tool_use).code_execution_requests) > 0,
    webSearches: count(fields(usage.server_tool_use).web_search_requests),
    longCacheWriteTokens: count(fields(usage.cache_creation).ephemeral_1h_input_tokens),
  };
}
