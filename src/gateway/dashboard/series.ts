import type { AttemptCounts, AttemptView, CallView, Period } from "./state.js";
import { TimeBucket } from "./time-bucket.js";

const STEPS = 60;
const NO_STEP = new TimeBucket(-1);

/** The latest 60 steps of time. */
export class Series {
  readonly #stepMs: number;
  readonly #ring = new Array<TimeBucket>(STEPS).fill(NO_STEP);

  constructor(spanMs: number) {
    this.#stepMs = spanMs / STEPS;
  }

  /** A call counts when it ends, and each of its attempts when that ended. */
  add(call: CallView): void {
    const latest = this.#indexAt(call.startedAt + call.durationMs);
    const current = this.#open(latest);
    current.addCall(call);
    for (const { target, verdict, offsetMs, durationMs } of call.attempts) {
      const column = columnOf(verdict);
      const index = this.#indexAt(call.startedAt + offsetMs + durationMs);
      if (column !== undefined && index > latest - STEPS)
        (index >= latest ? current : this.#open(index)).addAttempt(target, column);
    }
  }

  read(now: number): Period {
    const steps = this.#steps(now);
    const whole = new TimeBucket(-1);
    for (const step of steps) whole.absorb(step);
    return {
      from: (this.#indexAt(now) - STEPS + 1) * this.#stepMs,
      stepMs: this.#stepMs,
      steps: steps.map((step) => step.tally()),
      total: whole.tally(),
      rescuedFrom: whole.rescuedFrom,
      lostTo: whole.lostTo,
    };
  }

  attemptsAt(target: string, now: number): AttemptCounts[] {
    return this.#steps(now).map(({ attempts }) => attempts.get(target) ?? [0, 0, 0]);
  }

  #indexAt(time: number): number {
    return Math.floor(time / this.#stepMs);
  }

  #open(index: number): TimeBucket {
    const place = index % STEPS;
    if (this.#ring[place]?.index !== index) this.#ring[place] = new TimeBucket(index);
    return this.#ring[place] as TimeBucket;
  }

  #steps(now: number): TimeBucket[] {
    const first = this.#indexAt(now) - STEPS + 1;
    return this.#ring.map((_, offset) => {
      const step = this.#ring[(first + offset) % STEPS];
      return step?.index === first + offset ? step : NO_STEP;
    });
  }
}

function columnOf(verdict: AttemptView["verdict"]): 0 | 1 | 2 | undefined {
  if (verdict === "ok") return 0;
  if (verdict === "transient" || verdict === "unusable") return 1;
  return verdict === "throttled" ? 2 : undefined;
}
