import type { Config } from "../../config/schema.js";
import type { Engine } from "../../llm/engine.js";
import type { CallRecord } from "../../llm/records.js";
import { TRANSCRIPT, type Transcript } from "../../llm/transcript.js";
import { writeCallSpans } from "./call-spans.js";
import { wantsContent, wantsLatest } from "./conventions.js";
import { engineMetrics } from "./engine-metrics.js";
import { Metered } from "./meter.js";
import { currentTracer, harmlessly, hasSdk } from "./sdk.js";

/** Reports an engine's calls to whatever OpenTelemetry SDK is registered, now or later. Returns its stop. */
export function observeEngine(engine: Engine, config: Pick<Config, "telemetry">): () => void {
  const { events } = engine;
  const isLatest = wantsLatest();
  const metered = new Metered((instruments) => engineMetrics(instruments, engine, isLatest));
  const joinMeter = () => harmlessly(() => metered.join());

  function report(record: CallRecord, transcript?: Transcript): void {
    if (!hasSdk()) return;
    harmlessly(() => metered.join()?.(record));
    harmlessly(() => {
      const tracer = currentTracer();
      if (tracer) writeCallSpans(tracer, record, isLatest, transcript);
    });
  }

  joinMeter();
  const stops = [
    (config.telemetry?.captureContent ?? wantsContent())
      ? events.on(TRANSCRIPT, ({ record, transcript }) => report(record, transcript))
      : events.on("call", report),
    // In an outage no call may end for a minute, which is just when the gauges are wanted.
    events.on("health", joinMeter),
    () => metered.leave(),
  ];
  return () => {
    for (const stop of stops) harmlessly(stop);
  };
}
