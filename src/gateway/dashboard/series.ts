import type { AttemptCounts, AttemptView, CallView, Period } from "./state.js";
import { TimeBucket } from "./time-bucket.js";

const BUCKETS = 60;
const EMPTY_BUCKET = new TimeBucket(-1);

/** The latest 60 time buckets. */
export class Series {
  readonly #stepMs: number;
  readonly #ring = new Array<TimeBucket>(BUCKETS).fill(EMPTY_BUCKET);

  constructor(spanMs: number) {
    this.#stepMs = spanMs / BUCKETS;
  }

  /** A call counts when it ends, and each of its attempts when that ended. */
  add(call: CallView): void {
    const latest = this.#indexAt(call.startedAt + call.durationMs);
    const current = this.#open(latest);
    current.addCall(call);
    for (const { target, verdict, offsetMs, durationMs } of call.attempts) {
      const column = columnOf(verdict);
      const index = this.#indexAt(call.startedAt + offsetMs + durationMs);
      if (column !== undefined && index > latest - BUCKETS)
        (index >= latest ? current : this.#open(index)).addAttempt(target, column);
    }
  }

  read(now: number): Period {
    const buckets = this.#buckets(now);
    const whole = new TimeBucket(-1);
    for (const bucket of buckets) whole.merge(bucket);
    return {
      from: (this.#indexAt(now) - BUCKETS + 1) * this.#stepMs,
      stepMs: this.#stepMs,
      steps: buckets.map((bucket) => bucket.tally()),
      total: whole.tally(),
      rescuedFrom: whole.rescuedFrom,
      lostTo: whole.lostTo,
    };
  }

  attemptsAt(target: string, now: number): AttemptCounts[] {
    return this.#buckets(now).map(({ attempts }) => attempts.get(target) ?? [0, 0, 0]);
  }

  #indexAt(time: number): number {
    return Math.floor(time / this.#stepMs);
  }

  #open(index: number): TimeBucket {
    const place = index % BUCKETS;
    if (this.#ring[place]?.index !== index) this.#ring[place] = new TimeBucket(index);
    return this.#ring[place] as TimeBucket;
  }

  #buckets(now: number): TimeBucket[] {
    const first = this.#indexAt(now) - BUCKETS + 1;
    return this.#ring.map((_, offset) => {
      const bucket = this.#ring[(first + offset) % BUCKETS];
      return bucket?.index === first + offset ? bucket : EMPTY_BUCKET;
    });
  }
}

function columnOf(verdict: AttemptView["verdict"]): 0 | 1 | 2 | undefined {
  if (verdict === "ok") return 0;
  if (verdict === "transient" || verdict === "unusable") return 1;
  return verdict === "throttled" ? 2 : undefined;
}
