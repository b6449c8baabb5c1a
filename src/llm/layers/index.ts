import type { Emitter } from "../../util/emitter.js";
import type { EngineEvents } from "../events.js";
import type { Handler, Layer } from "../handler.js";
import type { LlmRequest } from "../request.js";
import type { RoutePlan } from "../routing/plan.js";
import { countEstimateLayer } from "./count-estimate.js";
import { isolateLayer } from "./isolate.js";
import { recordLayer } from "./record.js";
import { TRANSCRIPT, transcriptLayer } from "./transcript.js";

export interface LayerParts {
  readonly events: Emitter<EngineEvents>;
  plan(request: LlmRequest): RoutePlan;
}

/** Puts the layers between a door and `handler`. */
export function withLayers(handler: Handler, { events, plan }: LayerParts): Handler {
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
  ];
  return layers.reduceRight((next, layer) => layer(next), handler);
}
