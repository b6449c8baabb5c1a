import type { LimitReading } from "./load.js";
import { TokenBucket } from "./token-bucket.js";

const MINUTE_MS = 60_000;
const WINDOWS_MS = [1000, 10_000, MINUTE_MS, 60 * MINUTE_MS, 24 * 60 * MINUTE_MS];
/** Requests do not arrive quite as they were sent, so this much refill is left in hand. */
const SLACK_MS = 60;

/** Where one attempt stands in a limit's history. */
export interface ReadingContext {
  readonly place: number;
  /** When the reading was true. */
  readonly at: number;
  /** What we have taken that the reading does not show. */
  readonly unseen: number;
  /** What `mark` gave at that time, if the limit was known by then. */
  readonly mark: number | undefined;
}

/** Our copy of one of a provider's buckets, corrected by every response that reports on it. */
export class LearnedLimit extends TokenBucket {
  limit = 0;
  #windowMs = MINUTE_MS;
  #latestPlace = 0;
  /** The sum of all corrections to the level. */
  #drift = 0;

  constructor() {
    super(0, 0);
  }

  /** It is for an hour or a day, so waiting for it to refill is no pacing. */
  get isLongTerm(): boolean {
    return this.#windowMs > MINUTE_MS;
  }

  /** The level as we expect it, in a form that a later reading can be compared with whatever is corrected meanwhile. */
  mark(now: number): number {
    return this.levelAt(now) - this.#drift;
  }

  /** Returns whether the rate is new, or much lower than it was. */
  read(
    { limit, remaining, resetMs, windowMs }: LimitReading,
    { place, at, unseen, mark }: ReadingContext,
    now: number,
  ): boolean {
    const isLatest = place >= this.#latestPlace;
    if (!isLatest && limit !== this.limit) return false;
    const before = this.perMs;
    // A limit for a minute may be enforced by the second, so the most ever seen to remain is all that is known to be there.
    this.capacity = Math.min(limit, Math.max(this.capacity, remaining, 1));
    this.limit = limit;
    if (windowMs) this.#windowMs = windowMs;
    // How fast a well-drained bucket fills tells what its limit is for: a second, a minute or a day.
    else if (resetMs && this.capacity >= limit / 2 && remaining <= limit / 2)
      this.#windowMs = nearestWindow((resetMs * limit) / (limit - remaining));
    this.perMs = limit / this.#windowMs;
    if (isLatest) {
      this.#latestPlace = place;
      const slack = Math.min(SLACK_MS * this.perMs, this.capacity / 10);
      const level = before === 0 ? 0 : this.levelAt(now);
      // Replaying the time since the reading would count refill that spilled over, so it is only for a first reading.
      const found =
        mark === undefined ? remaining - unseen + (now - at) * this.perMs : level + remaining - mark - this.#drift;
      // Some providers take the reading when the answer ends, so the level is never raised above what it says.
      const most = before === 0 ? this.capacity : Math.max(level, remaining - slack, 0);
      const corrected = Math.min(found - slack, most, this.capacity);
      this.#drift += corrected - level;
      this.set(corrected, now);
    }
    return before === 0 || this.perMs < before / 2;
  }

  isDrained({ remaining }: LimitReading, wanted: number): boolean {
    return remaining < Math.max(wanted, this.capacity / 10);
  }

  isAmple({ remaining }: LimitReading): boolean {
    return remaining + 1 >= 0.75 * this.capacity;
  }

  /** A request larger than the whole limit is sent when the bucket is full, for the provider to refuse or not. */
  override affordsAt(amount: number): number {
    return super.affordsAt(Math.min(amount, this.limit));
  }
}

function nearestWindow(ms: number): number {
  const distance = (window: number) => Math.abs(Math.log(window / ms));
  return WINDOWS_MS.reduce((nearest, window) => (distance(window) < distance(nearest) ? window : nearest));
}
