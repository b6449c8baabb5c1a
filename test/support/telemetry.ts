import { type Attributes, context, metrics, propagation, trace } from "@opentelemetry/api";
import { MeterProvider, MetricReader } from "@opentelemetry/sdk-metrics";
import {
  InMemorySpanExporter,
  NodeTracerProvider,
  type ReadableSpan,
  SimpleSpanProcessor,
  type SpanProcessor,
} from "@opentelemetry/sdk-trace-node";
import { expect, onTestFinished } from "vitest";

class OnDemandReader extends MetricReader {
  protected override async onForceFlush(): Promise<void> {}
  protected override async onShutdown(): Promise<void> {}
}

export interface Point {
  readonly labels: Attributes;
  /** A histogram's is its sum. */
  readonly value: number;
  readonly count: number | undefined;
}

/** Registers the real SDK for one test, as an application would. */
export function registerSdk(...processors: SpanProcessor[]) {
  const exporter = new InMemorySpanExporter();
  const reader = new OnDemandReader();
  new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter), ...processors] }).register();
  metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));
  onTestFinished(() => {
    for (const api of [trace, metrics, context, propagation]) api.disable();
  });

  const spans = () => exporter.getFinishedSpans();

  /** Every metric's points, by its name. */
  async function collect(): Promise<Record<string, Point[]>> {
    const { resourceMetrics, errors } = await reader.collect();
    expect(errors).toEqual([]);
    const all = resourceMetrics.scopeMetrics.flatMap((scope) => scope.metrics);
    return Object.fromEntries(
      all.map(({ descriptor, dataPoints }) => [
        descriptor.name,
        dataPoints.map(({ attributes, value }) => ({
          labels: attributes,
          value: typeof value === "number" ? value : (value.sum ?? 0),
          count: typeof value === "number" ? undefined : value.count,
        })),
      ]),
    );
  }

  /** A line for each span, under its parent, in the order they ended. */
  function tree(parentId?: string, indent = ""): string[] {
    return spans()
      .filter((span) => span.parentSpanContext?.spanId === parentId)
      .flatMap((span) => [indent + span.name, ...tree(span.spanContext().spanId, `${indent}  `)]);
  }

  const named = (name: string) => spans().filter((span) => span.name === name);

  function only(name: string): ReadableSpan {
    expect(named(name)).toHaveLength(1);
    return named(name)[0] as ReadableSpan;
  }

  /** All that an exporter would be given, as one text. */
  async function everything(): Promise<string> {
    const ofSpans = spans().map(({ name, attributes, events, status, links }) => [
      name,
      attributes,
      events,
      status,
      links,
    ]);
    return JSON.stringify([ofSpans, await collect()]);
  }

  return { spans, named, only, tree, collect, everything };
}

/** Runs `fn` in a span of the application's own. */
export function inSpan<Value>(name: string, fn: () => Promise<Value>): Promise<Value> {
  return trace.getTracer("application").startActiveSpan(name, (span) => fn().finally(() => span.end()));
}

/** Values by their labels' values, joined by spaces. */
export const byLabels = (points: readonly Point[] = []) =>
  Object.fromEntries(points.map(({ labels, value }) => [Object.values(labels).join(" "), value]));

export const toMs = ([seconds, nanoseconds]: readonly [number, number]) => seconds * 1000 + nanoseconds / 1e6;
