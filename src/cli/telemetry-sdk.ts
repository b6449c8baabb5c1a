import { createRequire } from "node:module";
import { DiagLogLevel, diag, metrics } from "@opentelemetry/api";
import {
  defaultResource,
  detectResources,
  envDetector,
  type Resource,
  resourceFromAttributes,
} from "@opentelemetry/resources";
import { LATE, withTimeLimit } from "../util/time-limit.js";
import type { Telemetry } from "./telemetry.js";
import type { Exports, Protocol } from "./telemetry-variables.js";

/** Also the default limit of one export, since an open request would keep the process alive after we stop waiting. */
const FLUSH_LIMIT_MS = 3000;
/** The SDK's 2,048 is under a second of a fast batch. */
const QUEUED_SPANS = 32_768;

const TRACE_EXPORTERS = {
  "http/protobuf": () => import("@opentelemetry/exporter-trace-otlp-proto"),
  "http/json": () => import("@opentelemetry/exporter-trace-otlp-http"),
  grpc: () => import("@opentelemetry/exporter-trace-otlp-grpc"),
};

const METRIC_EXPORTERS = {
  "http/protobuf": () => import("@opentelemetry/exporter-metrics-otlp-proto"),
  "http/json": () => import("@opentelemetry/exporter-metrics-otlp-http"),
  grpc: () => import("@opentelemetry/exporter-metrics-otlp-grpc"),
};

export async function startSdk(wanted: Exports): Promise<Telemetry> {
  const complain = complainer();
  const quiet = () => {};
  diag.setLogger(
    { error: complain, warn: quiet, info: quiet, debug: quiet, verbose: quiet },
    { logLevel: DiagLogLevel.ERROR, suppressOverrideMessage: true },
  );
  const resource = describeService();
  const providers = await Promise.all([
    wanted.traces && startTraces(wanted.traces, resource),
    wanted.metrics && startMetrics(wanted.metrics, resource),
  ]);
  return {
    async shutdown() {
      const flushed = Promise.all(providers.map((provider) => provider?.shutdown().catch(complain)));
      if ((await withTimeLimit(flushed, FLUSH_LIMIT_MS)) === LATE) complain();
    },
  };
}

/** `OTEL_SERVICE_NAME` and `OTEL_RESOURCE_ATTRIBUTES` win over our own name and version. */
function describeService(): Resource {
  const { version } = createRequire(import.meta.url)("../../package.json") as { version: string };
  // Without an id, two processes of one service would write over each other's counters.
  const own = { "service.name": "stormjib", "service.version": version, "service.instance.id": crypto.randomUUID() };
  return defaultResource()
    .merge(resourceFromAttributes(own))
    .merge(detectResources({ detectors: [envDetector] }));
}

async function startTraces(protocol: Protocol, resource: Resource): Promise<Telemetry> {
  const { BatchSpanProcessor, NodeTracerProvider } = await import("@opentelemetry/sdk-trace-node");
  const { OTLPTraceExporter } = await TRACE_EXPORTERS[protocol]();
  const processor = new BatchSpanProcessor(new OTLPTraceExporter({ timeoutMillis: exportLimitMs("TRACES") }), {
    maxQueueSize: positive("OTEL_BSP_MAX_QUEUE_SIZE") ?? QUEUED_SPANS,
  });
  const provider = new NodeTracerProvider({ resource, spanProcessors: [processor] });
  provider.register();
  return provider;
}

async function startMetrics(protocol: Protocol, resource: Resource): Promise<Telemetry> {
  const { MeterProvider, PeriodicExportingMetricReader } = await import("@opentelemetry/sdk-metrics");
  const { OTLPMetricExporter } = await METRIC_EXPORTERS[protocol]();
  const exportIntervalMillis = positive("OTEL_METRIC_EXPORT_INTERVAL") ?? 60_000;
  const reader = new PeriodicExportingMetricReader({
    exporter: new OTLPMetricExporter({ timeoutMillis: exportLimitMs("METRICS") }),
    exportIntervalMillis,
    exportTimeoutMillis: Math.min(exportIntervalMillis, positive("OTEL_METRIC_EXPORT_TIMEOUT") ?? 30_000),
  });
  const provider = new MeterProvider({ resource, readers: [reader] });
  metrics.setGlobalMeterProvider(provider);
  return provider;
}

function exportLimitMs(signal: string): number {
  return positive(`OTEL_EXPORTER_OTLP_${signal}_TIMEOUT`) ?? positive("OTEL_EXPORTER_OTLP_TIMEOUT") ?? FLUSH_LIMIT_MS;
}

function positive(variable: string): number | undefined {
  const value = Number(process.env[variable]);
  return value > 0 && Number.isFinite(value) ? value : undefined;
}

/** Says once that telemetry is being lost. The SDK's own words are left out, as they may quote a collector's token. */
function complainer(): () => void {
  let hasComplained = false;
  return () => {
    if (!hasComplained)
      console.warn("stormjib: telemetry could not be exported. Check the OTEL_EXPORTER_OTLP_* variables.");
    hasComplained = true;
  };
}
