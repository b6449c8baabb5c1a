import { Quantiles } from "../../util/quantiles.js";
import type { AttemptCounts, CallView, Cause, Fate, Tally } from "./state.js";

/** Callers choose model names, so a bucket keeps count for only so many targets, and causes. */
export const MOST_NAMES = 100;
const CAUSES_SHOWN = 5;

/** What happened in one stretch of time, in memory that does not grow with traffic. */
export class TimeBucket {
  /** Its place in time: how many buckets of its length came before it, since the epoch. */
  readonly index: number;
  readonly attempts = new Map<string, AttemptCounts>();
  readonly #fates: Record<Fate, number> = { direct: 0, retried: 0, switched: 0, failed: 0, refused: 0, aborted: 0 };
  readonly #latencies = new Quantiles();
  readonly #rescuedFrom = new Map<string, number>();
  readonly #lostTo = new Map<string, number>();
  #costUsd = 0;

  constructor(index: number) {
    this.index = index;
  }

  get rescuedFrom(): Cause[] {
    return commonest(this.#rescuedFrom);
  }

  get lostTo(): Cause[] {
    return commonest(this.#lostTo);
  }

  addCall(call: CallView): void {
    const { fate, cause = "unknown" } = call;
    this.#fates[fate]++;
    this.#costUsd += call.costUsd ?? 0;
    if (fate === "aborted") return;
    if (fate === "failed" || fate === "refused") {
      increase(this.#lostTo, cause, 1);
      return;
    }
    if (fate !== "direct") increase(this.#rescuedFrom, cause, 1);
    this.#latencies.add(call.firstContentMs ?? call.durationMs);
  }

  addAttempt(target: string, column: 0 | 1 | 2): void {
    let counts = this.attempts.get(target);
    if (!counts) {
      if (this.attempts.size >= MOST_NAMES) return;
      counts = [0, 0, 0];
      this.attempts.set(target, counts);
    }
    counts[column]++;
  }

  /** Adds another bucket's calls to its own. */
  merge(other: TimeBucket): void {
    for (const fate of Object.keys(this.#fates) as Fate[]) this.#fates[fate] += other.#fates[fate];
    this.#latencies.merge(other.#latencies);
    for (const [reason, calls] of other.#rescuedFrom) increase(this.#rescuedFrom, reason, calls);
    for (const [reason, calls] of other.#lostTo) increase(this.#lostTo, reason, calls);
    this.#costUsd += other.#costUsd;
  }

  tally(): Tally {
    return { ...this.#fates, costUsd: this.#costUsd, p50Ms: this.#quantile(0.5), p95Ms: this.#quantile(0.95) };
  }

  #quantile(share: number): number | null {
    const ms = this.#latencies.at(share);
    return ms === null ? null : Number(ms.toPrecision(3));
  }
}

function increase(counts: Map<string, number>, name: string, by: number): void {
  const count = counts.get(name);
  if (count !== undefined || counts.size < MOST_NAMES) counts.set(name, (count ?? 0) + by);
}

function commonest(counts: ReadonlyMap<string, number>): Cause[] {
  const causes = [...counts].map(([reason, calls]) => ({ reason, calls }));
  return causes.sort((a, b) => b.calls - a.calls).slice(0, CAUSES_SHOWN);
}
