import type { Emitter } from "../../util/emitter.js";
import type { EngineEvents } from "../events.js";
import type { Handler, Layer } from "../handler.js";
import type { LlmRequest } from "../request.js";
import type { RoutePlan } from "../routing/plan.js";
import { type CacheLayerParts, cacheLayer } from "./cache.js";
import { countEstimateLayer } from "./count-estimate.js";
import { isolateLayer } from "./isolate.js";
import { recordLayer } from "./record.js";
import { TRANSCRIPT, transcriptLayer } from "./transcript.js";

export interface LayerParts extends CacheLayerParts {
  readonly events: Emitter<EngineEvents>;
  plan(request: LlmRequest): RoutePlan;
}

/** Puts the layers between a door and `handler`. */
export function withLayers(handler: Handler, parts: LayerParts): Handler {
  const { events, plan } = parts;
  // From the door inwards.
  const layers: readonly Layer[] = [
    recordLayer((record) => events.emit("call", record)),
    transcriptLayer(
      {
        isListening: () => events.wants(TRANSCRIPT),
        onTranscript: (transcript) => events.emit(TRANSCRIPT, transcript),
      },
      plan,
    ),
    countEstimateLayer(plan),
    isolateLayer,
    cacheLayer(parts, plan),
  ];
  return layers.reduceRight((next, layer) => layer(next), handler);
}
