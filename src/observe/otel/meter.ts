import type { Attributes, Meter, MeterProvider, ObservableCallback, ObservableGauge } from "@opentelemetry/api";
import type { GaugeReader, Instruments, Labels, Metric, Recorder } from "./instruments.js";
import { currentMeterProvider, SCOPE } from "./sdk.js";

/** Metrics that join the application's SDK whenever that is registered. The API does so for traces alone. */
export class Metered<Metrics> {
  readonly #define: (instruments: Instruments) => Metrics;
  #provider: MeterProvider | undefined;
  #instruments: MeterInstruments | undefined;
  #metrics: Metrics | undefined;

  constructor(define: (instruments: Instruments) => Metrics) {
    this.#define = define;
  }

  /** `undefined` while there is no SDK. */
  join(): Metrics | undefined {
    const provider = currentMeterProvider();
    if (provider === this.#provider) return this.#metrics;
    this.leave();
    this.#provider = provider;
    this.#instruments = provider && new MeterInstruments(provider.getMeter(SCOPE));
    this.#metrics = this.#instruments && this.#define(this.#instruments);
    return this.#metrics;
  }

  leave(): void {
    this.#instruments?.close();
    this.#provider = this.#instruments = this.#metrics = undefined;
  }
}

class MeterInstruments implements Instruments {
  readonly #meter: Meter;
  readonly #gauges = new Map<GaugeReader, () => void>();

  constructor(meter: Meter) {
    this.#meter = meter;
  }

  counter({ name, unit, description }: Metric): Recorder {
    const counter = this.#meter.createCounter(name, { unit, description });
    return (value, labels) => counter.add(value, attributesOf(labels));
  }

  histogram({ name, unit, description }: Metric, bounds: readonly number[]): Recorder {
    const advice = { explicitBucketBoundaries: [...bounds] };
    const histogram = this.#meter.createHistogram(name, { unit, description, advice });
    return (value, labels) => histogram.record(value, attributesOf(labels));
  }

  gauge({ name, unit, description }: Metric, read: GaugeReader): void {
    this.#gauges.set(read, observe(this.#meter.createObservableGauge(name, { unit, description }), new WeakRef(read)));
  }

  close(): void {
    for (const stop of this.#gauges.values()) stop();
  }
}

/** The SDK lives as long as the process, and must not keep alive an instance that was dropped without being closed. */
function observe(gauge: ObservableGauge, reader: WeakRef<GaugeReader>): () => void {
  const stop = () => gauge.removeCallback(callback);
  const callback: ObservableCallback = async (result) => {
    const readings = await reader.deref()?.();
    if (!readings) stop();
    for (const [value, labels] of readings ?? []) result.observe(value, attributesOf(labels));
  };
  gauge.addCallback(callback);
  return stop;
}

function attributesOf(labels: Labels): Attributes {
  const attributes: Attributes = {};
  for (const name in labels) if (labels[name] !== undefined) attributes[name] = labels[name];
  return attributes;
}
