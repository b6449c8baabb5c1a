import { Meter } from "./meter.js";

/** A stray 429 or two are met by their own waits. It takes this many calls to suggest a limit. */
const THROTTLED_CALLS = 3;
/** Some providers shed load with bare 429s. Those suggest a limit once they are this far above a share of attempts. */
const SHED_SHARE = 1 / 3;
const DOUBTED_SHARE = 2 / 3;
const EXCESS_REFUSALS = 5;
const RECENT_MS = 2000;
const CUT = 0.8;
/** The rate creeps up by this share a second, and faster the longer it meets no limit. */
const CREEP = 0.04;
const CREEP_GAIN = 0.015;
/** At a few requests a minute, time is the wrong measure of caution. */
const CREEP_PER_ATTEMPT = 0.01;
/** A rate that held for this long was not far above the limit. */
const SUSTAINED_MS = 500;
const MOST_CREEP = 0.1;
const BURST_MS = 800;
/** How late a timer may be. */
const TIMER_MS = 10;
const LONGEST_HOLD_MS = 15_000;
/** This many cuts in a row that did not help show that the refusals are not about our rate. */
const FUTILE_CUTS = 4;
const DOUBT_MS = 300_000;
const FORGET_MS = 60_000;

/** The attempts sent since some moment. */
interface Tally {
  readonly from: number;
  sent: number;
  refused: number;
}

const tally = (from: number): Tally => ({ from, sent: 0, refused: 0 });

/**
 * Finds a rate limit that no header gives. After a refusal it holds back until the refusals of the attempts still in
 * flight have come, then cuts the rate, and creeps up until the next.
 */
export class RateSearch {
  /** Absent while nothing suggests a limit. */
  meter: Meter | undefined;

  /** Since the last cut; before the first, for a few seconds. */
  #tally = tally(-Infinity);
  #older = tally(-Infinity);
  #lastSentAt = -Infinity;
  #throttledCalls = 0;
  #excess = 0;
  /** The refusal that the next cut is for. */
  #refusedAt: number | undefined;
  #holdMs = 0;
  #heldUntil = -Infinity;
  /** Unused time is made up for in a burst, until one is refused. This is the most that has been taken at once. */
  #mostBurst = Infinity;
  #burstAt = -Infinity;
  #wasBurst = false;
  #wasIdle = false;
  /** Absent before the first cut. */
  #cutAt: number | undefined;
  /** The cuts in a row at which most attempts had got through, and the rate before the first of them. */
  #gentleCuts = 0;
  #gentleCutsFrom = 0;
  /** Until then, only a refusal of most attempts is taken to be a limit. */
  #doubtUntil = -Infinity;

  admitsAt(): number {
    return this.meter
      ? Math.max(this.#heldUntil, this.#refusedAt === undefined ? this.meter.affordsAt(1) : 0)
      : -Infinity;
  }

  sent(now: number, othersWait: boolean): void {
    if (this.meter && now - this.#lastSentAt > FORGET_MS + 2 / this.meter.perMs && !othersWait) this.forget(now);
    if (this.meter && this.#refusedAt !== undefined) this.#cut(this.meter, this.#refusedAt, now);
    if (this.meter) this.#creep(this.meter, othersWait, now);
    else if (now - this.#tally.from > RECENT_MS) {
      this.#older = now - this.#lastSentAt > RECENT_MS ? tally(now) : this.#tally;
      if (this.#tally.refused === 0) this.#throttledCalls = 0;
      this.#tally = tally(now);
    }
    this.#excess = Math.max(0, this.#excess - (now < this.#doubtUntil ? DOUBTED_SHARE : SHED_SHARE));
    this.#tally.sent++;
    this.#lastSentAt = now;
  }

  /** `isNews` unless the call had been refused here before; `isExplained` if the refusal came with a wait or with limits. */
  throttled(sentAt: number, isNews: boolean, isExplained: boolean, now: number): void {
    if (this.meter && sentAt < this.#tally.from) return;
    this.#tally.refused++;
    if (!this.meter) {
      this.#excess++;
      if (isNews) this.#throttledCalls++;
      const isBelieved = this.#excess >= EXCESS_REFUSALS || (isExplained && now >= this.#doubtUntil);
      if (this.#throttledCalls < THROTTLED_CALLS || !isBelieved) return;
      this.#begin(now);
    }
    if (this.#refusedAt === undefined) this.#wasBurst = sentAt <= this.#burstAt + 1;
    this.#refusedAt ??= now;
    // While nothing at all gets through there is no rate to measure, so the probes come ever more slowly.
    const holdMs = this.#tally.sent > this.#tally.refused ? 0 : this.#holdMs;
    this.#heldUntil = now + Math.max(holdMs, (now - sentAt) / 2);
  }

  forget(now: number): void {
    this.meter = this.#refusedAt = this.#cutAt = undefined;
    this.#gentleCutsFrom = this.#holdMs = this.#throttledCalls = this.#excess = 0;
    this.#mostBurst = Infinity;
    this.#tally = tally(now);
    this.#older = tally(now);
  }

  #begin(now: number): void {
    const sent = this.#older.sent + this.#tally.sent;
    const refused = this.#older.refused + this.#tally.refused;
    this.#tally = { from: Math.min(this.#older.from, now - 1000), sent, refused };
    this.meter = new Meter(sent / (now - this.#tally.from), 1);
    this.#wasIdle = false;
  }

  #cut(meter: Meter, refusedAt: number, now: number): void {
    const { sent, refused } = this.#tally;
    const before = meter.perMs;
    this.#refusedAt = undefined;
    if (sent <= refused) {
      this.#holdMs = Math.min(2 * this.#holdMs, LONGEST_HOLD_MS);
      meter.set(1, now);
      if (this.#cutAt === undefined) this.forget(now);
      return;
    }
    const mostGotThrough = this.#cutAt !== undefined && refused <= sent / 2;
    if (this.#wasBurst && this.#cutAt !== undefined)
      this.#mostBurst = Math.min(this.#mostBurst - 1, CUT * (sent - refused));
    else meter.perMs = this.#lowered(before, mostGotThrough, refusedAt);

    // Against a real limit, a rate at which most got through is never far too high.
    if (!mostGotThrough || before > 0.9 * this.#gentleCutsFrom)
      [this.#gentleCuts, this.#gentleCutsFrom] = [0, mostGotThrough ? before : 0];
    const isFutile = ++this.#gentleCuts > FUTILE_CUTS && before < this.#gentleCutsFrom / 2;
    this.#cutAt = now;
    this.#tally = tally(refusedAt);
    this.#holdMs = 1 / meter.perMs;
    this.#wasIdle = false;
    meter.set(Math.max(1, (now - refusedAt) * meter.perMs), now);
    if (!isFutile) return;
    this.forget(now);
    this.#doubtUntil = now + DOUBT_MS;
  }

  #lowered(rate: number, mostGotThrough: boolean, refusedAt: number): number {
    const { from, sent, refused } = this.#tally;
    // Between two refusals the provider's bucket went from empty to all but empty, so what it accepted is its rate.
    const measured = (sent - refused + 0.5) / (refusedAt - from);
    if (this.#cutAt === undefined) return CUT * measured;
    if (this.#wasIdle || (mostGotThrough && refusedAt - this.#cutAt >= SUSTAINED_MS)) return CUT * rate;
    return Math.min(CUT * rate, Math.max(measured, mostGotThrough ? rate / 2 : 0));
  }

  #creep(meter: Meter, othersWait: boolean, now: number): void {
    meter.capacity = Math.max(1, TIMER_MS * meter.perMs, Math.min(BURST_MS * meter.perMs, this.#mostBurst));
    const level = meter.levelAt(now);
    meter.take(1, now);
    if (level >= 2 + TIMER_MS * meter.perMs) this.#burstAt = now;
    // A rate that is not being used is not being tested.
    if (level >= meter.capacity && (!othersWait || level >= 2)) this.#wasIdle ||= this.#tally.sent > 0;
    else {
      const perSecond = CREEP + (CREEP_GAIN * (now - this.#tally.from)) / 1000;
      meter.perMs *=
        1 + Math.min(CREEP_PER_ATTEMPT * (1 + this.#tally.sent), perSecond / (1000 * meter.perMs), MOST_CREEP);
    }
  }
}
