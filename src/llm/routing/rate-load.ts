import { likelyTokens, sizeWithin } from "../../apis/prompt-size.js";
import type { Usage } from "../../apis/usage.js";
import type { Vendor, WireApi } from "../../apis/wire-api.js";
import type { Load, Used } from "../../core/pacing/load.js";
import type { Inference } from "../request.js";

/** A shorter request holds too little media to mislead, and is not worth a closer look. */
const SHORT_REQUEST = 8192;

/** What a request asks of the rate limits of a target that speaks `api`. */
export function loadOf({ api: callers, body, source, model }: Inference, api: WireApi): Load {
  const textBytes = source.length;
  const size = textBytes > SHORT_REQUEST ? sizeWithin(body, textBytes) : { textBytes, images: 0, files: 0 };
  const { outputCap, choices } = callers.demand(body, model);
  return {
    inputTokens: likelyTokens(size),
    outputCap: outputCap && outputCap * choices,
    counting: api.vendor.counting,
  };
}

export function countedOf({ inputTokens, outputTokens, cacheReadTokens }: Usage, vendor: Vendor): Used {
  return { inputTokens: inputTokens - (vendor.exemptsCacheReads ? cacheReadTokens : 0), outputTokens };
}
