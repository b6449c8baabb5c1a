import type { GaugeReader, Instruments, Labels, Metric, Recorder } from "./instruments.js";

/** For each metric. The limit, and the label of what is over it, are those of OpenTelemetry's SDKs. */
const MOST_SERIES = 2000;
const OVERFLOW: Labels = { "otel.metric.overflow": true };
const UNIT_SUFFIXES: Readonly<Record<string, string>> = { s: "_seconds", USD: "_usd", "1": "_ratio" };

interface Series {
  readonly labels: Labels;
  sum: number;
  /** How many values fell in each bucket, the last being unbounded. */
  readonly counts: number[];
}

interface Branch {
  readonly next: Map<unknown, Branch>;
  series?: Series;
}

/** One metric's series, in a tree by label value, so that finding one builds no string. */
class Family {
  readonly all: Series[] = [];
  readonly #root: Branch = { next: new Map() };
  readonly #buckets: number;
  #overflow: Series | undefined;

  constructor(buckets: number) {
    this.#buckets = buckets;
  }

  /** A metric's labels must always come with the same names in the same order. */
  find(labels: Labels): Series {
    let branch = this.#root;
    for (const name in labels) {
      let next = branch.next.get(labels[name]);
      if (!next) {
        if (this.all.length >= MOST_SERIES) {
          this.#overflow ??= this.#add(OVERFLOW);
          return this.#overflow;
        }
        next = { next: new Map() };
        branch.next.set(labels[name], next);
      }
      branch = next;
    }
    branch.series ??= this.#add(labels);
    return branch.series;
  }

  #add(labels: Labels): Series {
    const series = { labels, sum: 0, counts: new Array<number>(this.#buckets).fill(0) };
    this.all.push(series);
    return series;
  }
}

/** Keeps metrics with no SDK, and writes them in Prometheus's text format. */
export class Registry implements Instruments {
  readonly #writers: (() => Promise<string>)[] = [];

  counter(metric: Metric): Recorder {
    const family = new Family(0);
    this.#register(metric, "counter", (name) => family.all.map(({ sum, labels }) => sample(name, labels, sum)));
    return (value, labels) => {
      family.find(labels).sum += value;
    };
  }

  histogram(metric: Metric, bounds: readonly number[]): Recorder {
    const edges = [...bounds, Infinity];
    const family = new Family(edges.length);
    this.#register(metric, "histogram", (name) =>
      family.all.flatMap((series) => histogramSamples(name, series, bounds)),
    );
    return (value, labels) => {
      const series = family.find(labels);
      const bucket = edges.findIndex((edge) => value <= edge);
      series.sum += value;
      series.counts[bucket] = (series.counts[bucket] ?? 0) + 1;
    };
  }

  gauge(metric: Metric, read: GaugeReader): void {
    this.#register(metric, "gauge", async (name) =>
      (await read()).map(([value, labels]) => sample(name, labels, value)),
    );
  }

  async text(): Promise<string> {
    return (await Promise.all(this.#writers.map((write) => write()))).join("");
  }

  #register(metric: Metric, type: string, samples: (name: string) => string[] | Promise<string[]>): void {
    const name = underscored(metric.name) + (UNIT_SUFFIXES[metric.unit] ?? "") + (type === "counter" ? "_total" : "");
    const heading = `# HELP ${name} ${metric.description}\n# TYPE ${name} ${type}\n`;
    this.#writers.push(async () => heading + (await samples(name)).join(""));
  }
}

function histogramSamples(name: string, { labels, sum, counts }: Series, bounds: readonly number[]): string[] {
  let total = 0;
  const buckets = counts.map((count, bucket) => {
    total += count;
    return sample(`${name}_bucket`, { ...labels, le: bounds[bucket] ?? "+Inf" }, total);
  });
  return [...buckets, sample(`${name}_sum`, labels, sum), sample(`${name}_count`, labels, total)];
}

function sample(name: string, labels: Labels, value: number): string {
  const pairs = Object.entries(labels)
    .filter(([, text]) => text !== undefined)
    .map(([label, text]) => `${underscored(label)}="${escaped(String(text))}"`);
  return `${name}{${pairs.join(",")}} ${value}\n`;
}

const underscored = (name: string) => name.replaceAll(".", "_");
const escaped = (text: string) => text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n");
