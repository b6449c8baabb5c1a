import type { Attributes, Meter, MeterProvider, ObservableCallback, ObservableGauge } from "@opentelemetry/api";
import { currentMeterProvider, harmlessly, SCOPE } from "../sdk.js";
import type { GaugeReader, Instruments, Labels, Metric, Reading, Recorder } from "./instruments.js";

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
    this.#instruments?.close();
    this.#provider = provider;
    this.#instruments = provider && new MeterInstruments(provider.getMeter(SCOPE));
    this.#metrics = this.#instruments && this.#define(this.#instruments);
    return this.#metrics;
  }

  /** The SDK's next collection gets the gauges as they stand now, and later ones get nothing. */
  async freezeGauges(): Promise<void> {
    await this.#instruments?.freezeGauges();
  }
}

class MeterInstruments implements Instruments {
  readonly #meter: Meter;
  readonly #gauges = new Map<GaugeReader, { gauge: ObservableGauge; stop(): void }>();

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
    const gauge = this.#meter.createObservableGauge(name, { unit, description });
    this.#gauges.set(read, { gauge, stop: observe(gauge, new WeakRef(read)) });
  }

  async freezeGauges(): Promise<void> {
    const freezing = [...this.#gauges].map(async ([read, { gauge, stop }]) => {
      const readings = await read();
      harmlessly(() => {
        stop();
        observeOnce(gauge, readings);
      });
    });
    this.#gauges.clear();
    await Promise.all(freezing);
  }

  close(): void {
    for (const { stop } of this.#gauges.values()) stop();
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

function observeOnce(gauge: ObservableGauge, readings: readonly Reading[]): void {
  const callback: ObservableCallback = async (result) => {
    for (const [value, labels] of readings) result.observe(value, attributesOf(labels));
    // The SDK is going through its list of callbacks, and would skip the next if this one left it now.
    await undefined;
    gauge.removeCallback(callback);
  };
  gauge.addCallback(callback);
}

function attributesOf(labels: Labels): Attributes {
  const attributes: Attributes = {};
  for (const name in labels) if (labels[name] !== undefined) attributes[name] = labels[name];
  return attributes;
}
