import { type MeterProvider, metrics, type Tracer, trace } from "@opentelemetry/api";

export const SCOPE = "stormjib";

/**
 * Where every copy of `@opentelemetry/api` 1.x keeps what has been registered. The API cannot be asked whether there is
 * an SDK, and its no-op spans would cost more than all the rest of a `policy().run`.
 */
const REGISTRY = Symbol.for("opentelemetry.js.api.1");
const host = globalThis as { [REGISTRY]?: { trace?: unknown; metrics?: unknown } };

export const hasSdk = (): boolean => host[REGISTRY] !== undefined;

export const currentTracer = (): Tracer | undefined => (host[REGISTRY]?.trace ? trace.getTracer(SCOPE) : undefined);

export const currentMeterProvider = (): MeterProvider | undefined =>
  host[REGISTRY]?.metrics ? metrics.getMeterProvider() : undefined;

let hasWarned = false;

/** Runs code that calls into the SDK, whose faults must not become a call's. */
export function harmlessly<Value>(action: () => Value): Value | undefined {
  try {
    return action();
  } catch (error) {
    if (!hasWarned) console.warn("stormjib: OpenTelemetry failed. Its later failures will not be shown.", error);
    hasWarned = true;
    return undefined;
  }
}
