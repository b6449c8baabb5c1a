import { FATES, type Fate, type LoggedCall } from "../../store/call-log/call.js";
import type { AttemptCounts, Cause, Sums, Tally } from "./state.js";

/** Callers choose model names, so a bucket keeps count for only so many targets, and causes. */
export const MOST_NAMES = 100;
const CAUSES_SHOWN = 5;
/** Each bin of latencies ends this much higher than it begins. */
const GROWTH = 1.08;
const SHORTEST_MS = 0.1;

const SUMS = [...FATES, "costUsd", "cacheHits", "cacheMisses", "savedUsd", "inputTokens", "cachedTokens"] as const;
type Counts<Key> = Iterable<readonly [Key, number]>;
export type Trouble = "rescued" | "failed" | "refused";

/** A bucket as JSON, which is how gateways pass them to each other and to their successors. */
export interface StoredBucket {
  readonly sums: Partial<Sums>;
  readonly latencies: Counts<number>;
  readonly causes: Counts<`${Trouble} ${string}`>;
  readonly attempts: Iterable<readonly [string, AttemptCounts]>;
}

/** What happened in one stretch of time, in memory that does not grow with traffic. */
export class TimeBucket implements StoredBucket {
  readonly sums = Object.fromEntries(SUMS.map((name) => [name, 0])) as Record<keyof Sums, number>;
  readonly latencies = new Map<number, number>();
  readonly causes = new Map<`${Trouble} ${string}`, number>();
  readonly attempts = new Map<string, AttemptCounts>();

  addCall(call: LoggedCall): void {
    const { sums } = this;
    const { fate, cache, cause = "unknown" } = call;
    sums[fate]++;
    sums.costUsd += call.costUsd ?? 0;
    sums.savedUsd += call.savedUsd ?? 0;
    if (cache) sums[cache === "miss" ? "cacheMisses" : "cacheHits"]++;
    if (cache === undefined || cache === "miss") {
      sums.inputTokens += call.inputTokens;
      sums.cachedTokens += call.cachedTokens;
    }
    const trouble = TROUBLES[fate];
    if (trouble) increase(this.causes, `${trouble} ${cause}`, 1, MOST_NAMES);
    if (call.outcome !== "ok") return;
    const ms = Math.max(call.firstContentMs ?? call.durationMs, SHORTEST_MS);
    increase(this.latencies, Math.round(Math.log(ms) / Math.log(GROWTH)), 1);
  }

  addAttempts(target: string, [ok, failed, throttled]: Readonly<AttemptCounts>): void {
    const counts = this.attempts.get(target);
    if (counts) [counts[0], counts[1], counts[2]] = [counts[0] + ok, counts[1] + failed, counts[2] + throttled];
    else if (this.attempts.size < MOST_NAMES) this.attempts.set(target, [ok, failed, throttled]);
  }

  merge({ sums, latencies, causes, attempts }: StoredBucket): this {
    for (const name of SUMS) this.sums[name] += sums[name] ?? 0;
    for (const [bin, calls] of latencies) increase(this.latencies, bin, calls);
    for (const [cause, calls] of causes) increase(this.causes, cause, calls, MOST_NAMES);
    for (const [target, counts] of attempts) this.addAttempts(target, counts);
    return this;
  }

  toJSON(): StoredBucket {
    return { sums: this.sums, latencies: [...this.latencies], causes: [...this.causes], attempts: [...this.attempts] };
  }

  tally(): Tally {
    return { ...this.sums, p50Ms: this.#quantile(0.5), p95Ms: this.#quantile(0.95) };
  }

  commonest(trouble: Trouble): Cause[] {
    return [...this.causes]
      .filter(([cause]) => cause.startsWith(trouble))
      .map(([cause, calls]) => ({ reason: cause.slice(trouble.length + 1), calls }))
      .sort((a, b) => b.calls - a.calls)
      .slice(0, CAUSES_SHOWN);
  }

  #quantile(share: number): number | null {
    const bins = [...this.latencies].sort(([a], [b]) => a - b);
    let rank = Math.ceil(share * bins.reduce((all, [, calls]) => all + calls, 0));
    for (const [bin, calls] of bins) {
      rank -= calls;
      if (rank <= 0) return Number((GROWTH ** bin).toPrecision(3));
    }
    return null;
  }
}

const TROUBLES: Partial<Record<Fate, Trouble>> = {
  retried: "rescued",
  switched: "rescued",
  failed: "failed",
  refused: "refused",
};

function increase<Key>(counts: Map<Key, number>, key: Key, by: number, most = Infinity): void {
  const count = counts.get(key);
  if (count !== undefined || counts.size < most) counts.set(key, (count ?? 0) + by);
}
