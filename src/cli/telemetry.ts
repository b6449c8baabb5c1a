import { currentMeterProvider, currentTracer } from "../observe/otel/sdk.js";
import { type Exports, exportsAskedFor } from "./telemetry-variables.js";

export interface Telemetry {
  /** Sends what is still held. It never rejects, and waits only briefly for a collector that is down. */
  shutdown(): Promise<void>;
}

/**
 * Registers an OpenTelemetry SDK as the standard `OTEL_*` variables describe it, and loads none unless they ask for an
 * export. An SDK that is there already, as with `node --import`, is left alone.
 */
export async function startTelemetry(): Promise<Telemetry> {
  const asked = exportsAskedFor(process.env, (message) => console.warn(`stormjib: ${message}`));
  const wanted: Exports = {
    traces: currentTracer() ? undefined : asked.traces,
    metrics: currentMeterProvider() ? undefined : asked.metrics,
  };
  if (!wanted.traces && !wanted.metrics) return { shutdown: async () => {} };
  const { startSdk } = await import("./telemetry-sdk.js");
  return startSdk(wanted);
}
