import { LONGEST_PROBE_INTERVAL_MS } from "../gate/breaker.js";
import { hintOf } from "../gate/pause.js";
import type { Outcome } from "../loop/outcome.js";
import type { TargetTerms } from "../settings.js";
import { LearnedLimit } from "./learned-limit.js";
import { type Amounts, type LimitReading, type Load, TokenEstimator, type Unit } from "./load.js";
import { RateSearch } from "./rate-search.js";
import { type SetLimit, SetLimits } from "./set-limits.js";
import { SlowStart } from "./slow-start.js";
import type { TokenBucket } from "./token-bucket.js";

const UNITS: readonly Unit[] = ["requests", "inputTokens", "outputTokens", "tokens"];
/** After this long unused, a target is cold again. */
const COOLS_MS = 60_000;
/** The share of a limit to take back when the client that had crowded us out of it has left room. */
const FAIR_SHARE = 0.5;
const UNREPORTED_ANSWERS = 5;

/** One attempt's place in the pacer's accounts. */
export interface Pace {
  readonly startedAt: number;
  readonly load: Load | undefined;
  readonly amounts: Amounts;
  /** The set limits that it was counted against. */
  readonly setLimits: readonly SetLimit[];
  /** All that had been taken, this attempt's share included. Its `requests` is therefore its place in line. */
  readonly takenThrough: Amounts;
  /** How each limit in the target's headers was thought to stand. Absent while none was known. */
  readonly marks: Partial<Amounts> | undefined;
  /** It was sent although a limit for an hour or a day was said to be used up. */
  readonly isProbe: boolean;
  /** Whether its response reported on the limits. */
  isRead: boolean;
  /** The limit that its response showed to be used up, if any. */
  drained: Unit | undefined;
}

/** A rate that a target is being held to. */
export interface PacedLimit {
  readonly unit: Unit;
  readonly perMinute: number;
  readonly source: "set" | "headers" | "search";
}

interface Rule {
  readonly unit: Unit;
  readonly bucket: TokenBucket;
  readonly source: PacedLimit["source"];
}

/** Keeps one target at its rate limits: those that the user set, those in its headers, and one found by search. */
export class Pacer {
  readonly #estimator = new TokenEstimator();
  readonly #search = new RateSearch();
  readonly setLimits = new SetLimits();
  #learnedLimits: (Rule & { readonly bucket: LearnedLimit })[] = [];
  readonly #taken: Amounts = { requests: 0, inputTokens: 0, outputTokens: 0, tokens: 0 };
  #slowStart = new SlowStart<Pace>();
  #outputInFlight = 0;
  #lastStartedAt = 0;
  #isInformed = false;
  #isWary = false;
  #unreported = 0;
  /** The limit that the latest refusal showed to be used up though we had kept to it, so by another client. */
  #contested: { readonly unit: Unit; readonly since: number } | undefined;

  get limits(): PacedLimit[] {
    const { bucket } = this.#search;
    const rules: Rule[] = [...this.setLimits.latest, ...this.#learnedLimits];
    if (bucket) rules.push({ unit: "requests", bucket, source: "search" });
    return rules.map(({ unit, bucket, source }) => ({ unit, perMinute: bucket.perMs * 60_000, source }));
  }

  get isContested(): boolean {
    return this.#contested !== undefined;
  }

  /** The target has been away, or has refused us, so a backlog must not come at it all at once. */
  startSlowly(): void {
    this.#slowStart = new SlowStart();
    this.#isWary = true;
  }

  admitsAt({ limits, load }: TargetTerms, now: number): number {
    const setLimits = this.setLimits.over(limits, now);
    // Headers tell how large a burst is safe, unless the target has since shown otherwise.
    const waveAt = this.#isInformed && !this.#isWary ? -Infinity : this.#slowStart.admitsAt(now);
    let at = Math.max(waveAt, this.#search.admitsAt());
    if (setLimits.length + this.#learnedLimits.length === 0) return at;
    const amounts = this.#estimator.estimate(load);
    for (const limit of setLimits) at = Math.max(at, limit.admitsAt(amounts));
    for (const { unit, bucket } of this.#learnedLimits) {
      const probeAt = bucket.isLongTerm ? this.#lastStartedAt + LONGEST_PROBE_INTERVAL_MS : Infinity;
      at = Math.max(at, Math.min(bucket.affordsAt(amounts[unit]), probeAt));
    }
    return at;
  }

  /** Whether headers say that a limit for an hour or a day is used up. That is a claim, which calls go on testing. */
  isExhausted({ load }: Pick<TargetTerms, "load">, now: number): boolean {
    return this.#learnedLimits.some(
      ({ unit, bucket }) => bucket.isLongTerm && bucket.affordsAt(this.#estimator.estimate(load)[unit]) > now,
    );
  }

  /** Whether a call is waiting for a set limit that another is not under. */
  holdsApart({ limits, load }: TargetTerms, other: TargetTerms, now: number): boolean {
    const shared = this.setLimits.over(other.limits, now);
    const amounts = this.#estimator.estimate(load);
    return this.setLimits.over(limits, now).some((limit) => !shared.includes(limit) && limit.admitsAt(amounts) > now);
  }

  /** When a call's turn comes, behind `ahead` others of the recent average size. A searched rate may yet rise, so it has no say. */
  turnAt(target: TargetTerms, ahead: number, now: number): number {
    const rules = [
      ...this.setLimits.over(target.limits, now),
      ...this.#learnedLimits.filter(({ bucket }) => !bucket.isLongTerm),
    ];
    if (rules.length === 0) return now;
    const own = this.#estimator.estimate(target.load);
    const turns = rules.map(({ unit, bucket }) => {
      const usual = this.#usual(unit) ?? own[unit];
      return ahead > 0 ? bucket.passesAt(own[unit] + ahead * usual, own[unit], now) : bucket.affordsAt(own[unit]);
    });
    return Math.max(now, ...turns);
  }

  start({ limits, load }: TargetTerms, now: number): Pace {
    if (now - this.#lastStartedAt > COOLS_MS) this.#slowStart = new SlowStart();
    this.#lastStartedAt = now;
    const isProbe = this.isExhausted({ load }, now);
    const amounts = this.#estimator.estimate(load);
    for (const unit of UNITS) this.#taken[unit] += amounts[unit];
    const marks: Partial<Amounts> | undefined = this.#isInformed ? {} : undefined;
    const setLimits = this.setLimits.over(limits, now);
    for (const { unit, bucket } of setLimits) bucket.take(amounts[unit], now);
    for (const { unit, bucket } of this.#learnedLimits) {
      bucket.take(amounts[unit], now);
      if (marks) marks[unit] = bucket.mark(now);
    }
    this.#outputInFlight += amounts.outputTokens;
    this.#search.sent(now);
    const pace = {
      startedAt: now,
      load,
      amounts,
      setLimits,
      takenThrough: { ...this.#taken },
      marks,
      isProbe,
      isRead: false,
      drained: undefined,
    };
    this.#slowStart.started(pace);
    return pace;
  }

  sent(pace: Pace, now: number): void {
    this.#slowStart.sent(pace, now);
  }

  accepted(pace: Pace): void {
    this.#slowStart.accepted(pace);
    if (pace.isProbe) this.#learnedLimits = this.#learnedLimits.filter(({ bucket }) => !bucket.isLongTerm);
  }

  /** Returns whether waiting calls now have much longer to wait than they thought. */
  read(pace: Pace, readings: readonly LimitReading[], now: number): boolean {
    let slowed = false;
    for (const reading of readings) {
      const { unit } = reading;
      // Input is counted when a request arrives, and output only as it is produced.
      const isOutput = unit === "outputTokens";
      const context = {
        place: isOutput ? this.#taken.requests : pace.takenThrough.requests,
        mark: isOutput ? undefined : pace.marks?.[unit],
        at: isOutput ? now : pace.startedAt,
        unseen: isOutput ? this.#outputInFlight : this.#taken[unit] - pace.takenThrough[unit],
      };
      const learned = this.#learned(unit);
      // What was found by search was found under the old limit.
      if (reading.limit > learned.limit) this.#search.forget();
      slowed = learned.read(reading, context, now) || slowed;
      this.#isInformed = pace.isRead = true;
      if (learned.isDrained(reading, pace.amounts[unit])) pace.drained = unit;
      else if (unit === this.#contested?.unit && pace.startedAt > this.#contested.since && learned.isAmple(reading)) {
        this.#search.raiseTo((FAIR_SHARE * learned.perMs) / (this.#usual(unit) || Infinity));
        this.#contested = undefined;
      }
    }
    return slowed;
  }

  end(pace: Pace, outcome: Outcome, isFirstTry: boolean, now: number): void {
    if (outcome.verdict === "throttled") this.#slowStart.refused(pace);
    else this.#slowStart.ended(pace);
    this.#outputInFlight -= pace.amounts.outputTokens;
    // A refusal that came with the first word of the limits needs no search: we know better now.
    if (
      outcome.verdict === "throttled" &&
      hintOf(outcome) !== "claim" &&
      !pace.isProbe &&
      (pace.marks || !pace.isRead)
    ) {
      const isExplained = pace.isRead || outcome.retryAfterMs !== undefined;
      const pauseMs = outcome.retryAfterMs ?? 0;
      const size = pace.amounts.tokens / (this.#usual("tokens") || Infinity);
      this.#search.throttled({ sentAt: pace.startedAt, isNews: isFirstTry, isExplained, size, pauseMs }, now);
      this.#contested = pace.drained && { unit: pace.drained, since: now };
    }
    // Limits that answers no longer report may have been lifted. If not, the next report restores them.
    if (outcome.verdict === "ok") this.#unreported = pace.isRead ? 0 : this.#unreported + 1;
    if (this.#unreported === UNREPORTED_ANSWERS) [this.#learnedLimits, this.#isInformed] = [[], false];
    if (outcome.verdict !== "ok" || !outcome.used || !pace.load) return;
    const counted = this.#estimator.learn(pace.load, outcome.used);
    // A response's headers have already corrected what was counted on arrival.
    const uncorrected = [...pace.setLimits, ...this.#learnedLimits.filter(({ unit }) => unit === "outputTokens")];
    for (const { unit, bucket } of uncorrected) bucket.take(counted[unit] - pace.amounts[unit], now);
  }

  /** For an attempt that was never sent. */
  refund(pace: Pace, now: number): void {
    this.#slowStart.ended(pace);
    this.#outputInFlight -= pace.amounts.outputTokens;
    for (const { unit, bucket } of [...pace.setLimits, ...this.#learnedLimits]) bucket.take(-pace.amounts[unit], now);
  }

  #usual(unit: Unit): number | undefined {
    return this.#taken.requests > 0 ? this.#taken[unit] / this.#taken.requests : undefined;
  }

  #learned(unit: Unit): LearnedLimit {
    const known = this.#learnedLimits.find((rule) => rule.unit === unit)?.bucket;
    if (known) return known;
    const bucket = new LearnedLimit();
    this.#learnedLimits.push({ unit, bucket, source: "headers" });
    return bucket;
  }
}
