import { Descent } from "./descent.js";
import { RefusalFilter } from "./refusal-filter.js";
import { TokenBucket } from "./token-bucket.js";

/** Each cut leaves this share of the estimated limit, and one climb wins the rest back. */
const CUT = 0.9;
/** The least that the climb back from a cut takes, in attempts and in time. */
const CLIMB_ATTEMPTS = 15;
const CLIMB_MS = 2000;
const CLEARLY_PAST = 1.5;
/** A climb lasts this many times as long as a refusal holds us up. */
const PATIENCE = 10;
const LONGEST_CLIMB_MS = 6000;
/** The first guess is what got through in about this long, or a burst's first wave if nothing did. */
const RECENT_MS = 1000;
const BLIND_GUESS = 32;
/** How late a timer may be. */
const TIMER_MS = 25;
const LONGEST_HOLD_MS = 15_000;
const FORGET_MS = 60_000;

/** An attempt that met a rate limit. */
export interface Throttled {
  readonly sentAt: number;
  /** Its call had not been refused here before. */
  readonly isNews: boolean;
  /** The refusal came with a wait or with limits. */
  readonly isExplained: boolean;
  /** The wait that it asked of everyone. */
  readonly pauseMs: number;
  /** Its tokens, as a multiple of the usual. */
  readonly size: number;
}

/** The attempts sent between one cut and the next. */
interface Run {
  /** When the attempt that ended the run before was sent. */
  readonly from: number;
  sent: number;
  refused: number;
}

/**
 * Finds a rate limit that no header gives. After a refusal it holds back until those still in flight have been heard
 * from, and cuts the rate. It then climbs: slowly near the rate that was refused, and ever faster beyond it.
 */
export class RateSearch {
  /** Absent while nothing suggests a limit. */
  bucket: TokenBucket | undefined;

  readonly #filter = new RefusalFilter();
  #run: Run = { from: -Infinity, sent: 0, refused: 0 };
  #descent: Descent | undefined;
  /** The attempts that got through, each fading with age, as of the last one sent. */
  #recent = 0;
  #lastSentAt = -Infinity;
  /** The refusal that the next cut is for. */
  #refusal: { readonly sentAt: number; readonly tookMs: number } | undefined;
  #resumedAt = -Infinity;
  #heldUntil = -Infinity;
  #climb = { from: 0, ms: 0, progress: 0 };
  #neededAt = -Infinity;
  #leastRate = 0;

  admitsAt(): number {
    return Math.max(this.#heldUntil, this.bucket?.affordsAt(1) ?? -Infinity);
  }

  sent(now: number): void {
    if (this.#refusal) this.#resume(this.#refusal.sentAt, this.#refusal.tookMs, now);
    if (this.bucket) this.#take(this.bucket, now);
    this.#filter.sent(this.bucket !== undefined, now);
    this.#recent = this.#recent * fading(now - this.#lastSentAt) + 1;
    this.#lastSentAt = now;
    this.#run.sent++;
  }

  throttled({ sentAt, isNews, isExplained, size, pauseMs }: Throttled, now: number): void {
    this.#recent -= fading(this.#lastSentAt - sentAt);
    // The limit may be on tokens, and then small requests would take each as it came unless they are held back.
    const bulk = isExplained ? 1 : Math.max(1, size);
    if (this.bucket && bulk > 1) this.#hold((bulk - 1) / this.bucket.perMs, now);
    if (sentAt < this.#resumedAt) return;
    this.#run.refused++;
    // A limit that needs a long pause lets one attempt through after it. Where none or several pass, the refusals may be
    // stray ones, which without a floor would cut the rate to almost nothing.
    const mayBeStray = pauseMs > CLIMB_MS && this.#run.sent - this.#run.refused !== 1 && !this.#refusal;
    this.#leastRate = mayBeStray ? CLIMB_ATTEMPTS / pauseMs : this.#leastRate / 2;
    const isLimitKnown = this.bucket !== undefined;
    const weight = isLimitKnown ? 1 : isNews ? 1 + Number(isExplained) : 0;
    if (!this.#filter.refused(weight * bulk, isLimitKnown, now)) return;
    const tookMs = Math.min(now - sentAt, RECENT_MS);
    this.#refusal ??= { sentAt, tookMs };
    // While nothing at all gets through, each probe waits half as long as that has lasted.
    const stuckMs = isLimitKnown && this.#run.refused >= this.#run.sent ? now - this.#run.from : 0;
    const heardAt = this.#lastSentAt + 1.25 * tookMs;
    this.#hold(Math.max(heardAt - now, stuckMs / 2), now);
  }

  /** For when something other than the search shows that there is room. */
  raiseTo(rate: number): void {
    if (!this.bucket || this.bucket.perMs >= rate) return;
    this.bucket.perMs = rate;
    this.#climb = { from: rate, ms: CLIMB_MS, progress: 0 };
    this.#descent = undefined;
  }

  forget(): void {
    this.bucket = this.#refusal = this.#descent = undefined;
    this.#heldUntil = -Infinity;
  }

  #hold(ms: number, now: number): void {
    this.#heldUntil = Math.max(this.#heldUntil, now + Math.min(ms, LONGEST_HOLD_MS));
  }

  #resume(refusedAt: number, tookMs: number, now: number): void {
    this.#refusal = undefined;
    this.#resumedAt = this.#neededAt = now;
    const { sent, refused } = this.#run;
    if (this.bucket && refused >= sent) {
      // There is no rate to measure. This attempt is a probe, and the rest wait to see whether it is refused.
      this.#heldUntil = now + 1.25 * tookMs;
      this.bucket.set(1, now);
      return;
    }
    const found = this.bucket ? this.#cut(this.bucket.perMs, now) : this.#guess();
    const rate = Math.max(found, this.#leastRate);
    const patientMs = this.#descent ? Math.min(PATIENCE * (now - refusedAt), LONGEST_CLIMB_MS) : 0;
    this.#climb = { from: rate, ms: Math.max(CLIMB_MS, patientMs), progress: 0 };
    this.#run = { from: refusedAt, sent: 0, refused: 0 };
    this.bucket = new TokenBucket(rate, 1);
    this.bucket.set(1, now);
  }

  #guess(): number {
    return (this.#recent >= 0.5 ? this.#recent : BLIND_GUESS) / RECENT_MS;
  }

  #cut(rate: number, now: number): number {
    const { from, sent, refused } = this.#run;
    // From one refusal to the next the provider's bucket went from empty to empty, so it refills at least this fast.
    const served = Math.min(rate, (sent - refused) / (this.#lastSentAt - from));
    if (!this.#descent?.extend(rate, served, this.#run)) this.#descent = new Descent(rate, served);
    const descent = this.#descent;
    // The limit lies between the rate that was served and the rate that was refused.
    if (!descent.isFutile) return CUT * Math.sqrt(served * rate);
    this.#filter.expectShedding(descent.refusedShare, now);
    this.#descent = undefined;
    return descent.peak;
  }

  #take(bucket: TokenBucket, now: number): void {
    bucket.capacity = 1 + TIMER_MS * bucket.perMs;
    const heldBack = bucket.levelAt(now) < bucket.capacity;
    bucket.take(1, now);
    // A rate that holds nobody back is not being tested.
    if (heldBack) {
      const climb = this.#climb;
      // Well past the rate that was refused, the limit has been lifted, and a low rate should not take minutes to follow.
      const attempts = climb.progress < CLEARLY_PAST ? CLIMB_ATTEMPTS : CLIMB_ATTEMPTS / 5;
      climb.progress += 1 / Math.max(attempts, climb.ms * bucket.perMs);
      bucket.perMs = climb.from / CUT ** (climb.progress ** 3);
      this.#neededAt = now;
    } else if (now - this.#neededAt > FORGET_MS) this.forget();
  }
}

function fading(ageMs: number): number {
  return Math.exp(-ageMs / RECENT_MS);
}
