import type { Engine } from "../../../llm/engine.js";
import { wantsLatest } from "../conventions.js";
import { engineMetrics } from "./engine-metrics.js";
import { Registry } from "./registry.js";

export const PROMETHEUS_CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8";

/** Counts the engine's calls from now on, with or without an SDK. Returns the function that writes a scrape. */
export function prometheusMetrics(engine: Engine): () => Promise<string> {
  const registry = new Registry();
  engine.events.on("call", engineMetrics(registry, engine, wantsLatest()));
  return () => registry.text();
}
