import type { AttemptCounts, Period } from "./state.js";
import { type StoredBucket, TimeBucket } from "./time-bucket.js";

const BUCKETS = 60;

/** This process's latest 60 time buckets. A bucket's index is how many of its length came before it, since the epoch. */
export class Series {
  readonly spanMs: number;
  /** The indexes of those that have changed since they were last saved. */
  readonly unsaved = new Set<number>();
  readonly #stepMs: number;
  readonly #buckets = new Map<number, TimeBucket>();

  constructor(spanMs: number) {
    this.spanMs = spanMs;
    this.#stepMs = spanMs / BUCKETS;
  }

  /** The bucket to count something in. */
  open(now: number): TimeBucket {
    const index = Math.floor(now / this.#stepMs);
    let bucket = this.#buckets.get(index);
    if (!bucket) {
      bucket = new TimeBucket();
      this.#buckets.set(index, bucket);
      for (const old of this.#buckets.keys()) if (old <= index - BUCKETS) this.#forget(old);
    }
    this.unsaved.add(index);
    return bucket;
  }

  at(index: number): TimeBucket | undefined {
    return this.#buckets.get(index);
  }

  /** Oldest first. */
  indexes(now: number): number[] {
    const first = Math.floor(now / this.#stepMs) - BUCKETS + 1;
    return Array.from({ length: BUCKETS }, (_, offset) => first + offset);
  }

  read(now: number, others?: OthersBuckets): Reading {
    const indexes = this.indexes(now);
    const buckets = indexes.map((index) => sumOf([this.at(index) ?? [], others?.get(index) ?? []].flat()));
    const whole = sumOf(buckets);
    return {
      period: {
        from: (indexes[0] as number) * this.#stepMs,
        stepMs: this.#stepMs,
        steps: buckets.map((bucket) => bucket.tally()),
        total: whole.tally(),
        rescuedFrom: whole.commonest("rescued"),
        failedFrom: whole.commonest("failed"),
        refusedFor: whole.commonest("refused"),
      },
      targets: [...whole.attempts.keys()],
      attemptsAt: (target) => buckets.map(({ attempts }) => attempts.get(target) ?? [0, 0, 0]),
    };
  }

  #forget(index: number): void {
    this.#buckets.delete(index);
    this.unsaved.delete(index);
  }
}

/** What other processes have counted, by index. */
export type OthersBuckets = ReadonlyMap<number, readonly StoredBucket[]>;

export interface Reading {
  readonly period: Period;
  /** Those that had any attempt. */
  readonly targets: readonly string[];
  /** One for each step. */
  attemptsAt(target: string): AttemptCounts[];
}

const sumOf = (buckets: readonly StoredBucket[]) =>
  buckets.reduce<TimeBucket>((sum, bucket) => sum.merge(bucket), new TimeBucket());
