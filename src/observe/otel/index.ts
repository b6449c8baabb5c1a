import type { Attributes } from "@opentelemetry/api";
import type { Config } from "../../config/schema.js";
import type { Engine } from "../../llm/engine.js";
import type { CallRecord } from "../../llm/records.js";
import { TRANSCRIPT } from "../../llm/transcript.js";
import { writeCallSpans } from "./call-spans.js";
import { contentAttributes } from "./content.js";
import { wantsContent, wantsLatest } from "./conventions.js";
import { engineMetrics } from "./engine-metrics.js";
import { Metered } from "./meter.js";
import { configuredSecrets } from "./redaction.js";
import { currentTracer, harmlessly, hasSdk } from "./sdk.js";

/** Reports an engine's calls to whatever OpenTelemetry SDK is registered, now or later. Returns its stop. */
export function observeEngine(engine: Engine, config: Config): () => void {
  const { events } = engine;
  const isLatest = wantsLatest();
  const metered = new Metered((instruments) => engineMetrics(instruments, engine, isLatest));
  const joinMeter = () => harmlessly(() => metered.join());

  function report(record: CallRecord, content?: () => Attributes): void {
    if (!hasSdk()) return;
    harmlessly(() => metered.join()?.(record));
    harmlessly(() => {
      const tracer = currentTracer();
      if (tracer) writeCallSpans(tracer, record, isLatest, content);
    });
  }

  function reportWithContent(): () => void {
    const secrets = configuredSecrets(config);
    return events.on(TRANSCRIPT, ({ record, transcript }) =>
      report(record, () => contentAttributes(transcript, record, secrets)),
    );
  }

  joinMeter();
  const stops = [
    (config.telemetry?.captureContent ?? wantsContent()) ? reportWithContent() : events.on("call", report),
    // In an outage no call may end for a minute, which is just when the gauges are wanted.
    events.on("health", joinMeter),
    () => metered.leave(),
  ];
  return () => {
    for (const stop of stops) harmlessly(stop);
  };
}
