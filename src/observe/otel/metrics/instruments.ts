/** A label whose value is `undefined` is left out. */
export type Labels = Readonly<Record<string, string | number | boolean | undefined>>;

export interface Metric {
  /** As OpenTelemetry writes it, with dots and no unit. */
  readonly name: string;
  /** `s`, `USD`, `1` for a ratio, or what is counted, in braces. */
  readonly unit: string;
  readonly description: string;
}

export type Recorder = (value: number, labels: Labels) => void;
export type Reading = readonly [value: number, labels: Labels];
export type GaugeReader = () => readonly Reading[] | Promise<readonly Reading[]>;

/** Where metrics go: an OpenTelemetry meter, or our own Prometheus registry. */
export interface Instruments {
  counter(metric: Metric): Recorder;
  histogram(metric: Metric, bounds: readonly number[]): Recorder;
  /** `read` is called whenever metrics are collected. */
  gauge(metric: Metric, read: GaugeReader): void;
}

export const metric = (name: string, unit: string, description: string): Metric => ({ name, unit, description });

export const SECOND_BOUNDS = Array.from({ length: 14 }, (_, step) => 0.01 * 2 ** step);
export const TOKEN_BOUNDS = Array.from({ length: 14 }, (_, step) => 4 ** step);
