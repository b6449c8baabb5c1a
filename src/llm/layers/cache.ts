import type { Config } from "../../config/schema.js";
import { CachedCall, type CacheParts } from "../cache/cached-call.js";
import { isCacheable } from "../cache/key.js";
import { SharedCalls } from "../cache/shared-calls.js";
import type { Layer } from "../handler.js";
import type { LlmRequest } from "../request.js";
import type { RoutePlan } from "../routing/plan.js";

export type CacheLayerParts = Pick<CacheParts, "clock" | "gates" | "cache"> & { readonly config: Config };

/** Answers from the response cache, and has identical calls share one. */
export const cacheLayer =
  ({ config, clock, gates, cache }: CacheLayerParts, plan: (request: LlmRequest) => RoutePlan): Layer =>
  (next) => {
    const parts = { clock, gates, cache, next, sharedCalls: new SharedCalls(cache, clock) };
    const isConfigured = [config, ...Object.values(config.routes ?? {})].some((each) => "cache" in each && each.cache);
    return (request, responder) => {
      const planned = (isConfigured || request.client?.cache) && plan(request);
      if (!planned || !isCacheable(request, planned)) return next(request, responder);
      const call = new CachedCall(request, planned, responder, parts);
      call.start();
      return call;
    };
  };
