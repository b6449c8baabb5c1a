import { SpanStatusCode } from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";

const SHOWN = ["rag.document_count", "rag.mean_score", "stormjib.cost_usd", "stormjib.degraded", "error.type"];

/** Prints each trace as a tree, and also exports it if `OTEL_EXPORTER_OTLP_ENDPOINT` is set. */
export function startTracing() {
  const exporters = process.env.OTEL_EXPORTER_OTLP_ENDPOINT ? [new BatchSpanProcessor(new OTLPTraceExporter())] : [];
  const provider = new NodeTracerProvider({
    resource: resourceFromAttributes({ "service.name": "rag" }),
    spanProcessors: [treePrinter(), ...exporters],
  });
  provider.register();
  return provider;
}

function treePrinter() {
  /** For each span that is open, the lines of its children that have ended. */
  const below = new Map();
  return {
    onStart: (span) => below.set(span.spanContext().spanId, []),
    onEnd(span) {
      const { spanId } = span.spanContext();
      const lines = [describe(span), ...below.get(spanId).map((line) => `  ${line}`)];
      below.delete(spanId);
      if (span.parentSpanContext) below.get(span.parentSpanContext.spanId)?.push(...lines);
      else console.log(lines.join("\n"));
    },
    async forceFlush() {},
    async shutdown() {},
  };
}

function describe({ name, status, attributes }) {
  const rounded = (value) => (typeof value === "number" ? Number(value.toPrecision(2)) : value);
  const facts = SHOWN.filter((key) => key in attributes).map((key) => `${key}=${rounded(attributes[key])}`);
  return [name, ...(status.code === SpanStatusCode.ERROR ? ["FAILED"] : []), ...facts].join("  ");
}
