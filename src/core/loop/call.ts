import { type Abortable, Followers } from "../../util/abort.js";
import { Alarmed } from "../../util/alarm.js";
import type { Clock } from "../../util/clock.js";
import { currentScope } from "../../util/scope.js";
import { RetryState } from "../retry/retry-state.js";
import type { Target } from "../target.js";
import { Attempt, type AttemptOwner } from "./attempt.js";
import { Candidate, type Waiter } from "./candidate.js";
import type { CallTerms, Job } from "./job.js";
import type { CutShort, Ending, Interruption, Outcome } from "./outcome.js";
import {
  awaitsRation,
  backoffEnd,
  canStart,
  type Horizon,
  hasBackup,
  shortlist,
  stalledUntil,
  whyNotWait,
} from "./select-target.js";

const NO_ATTEMPTS: readonly never[] = [];
const SETTLED: Ending = { kind: "settled" };

let arrivals = 0;

/** The loop: choose a target, get admitted, attempt, learn, then answer, switch or wait. */
export class Call<T extends Target, O extends Outcome>
  extends Alarmed
  implements Abortable, AttemptOwner<T, O>, Waiter
{
  readonly startedAt: number;
  /** The caller's asynchronous context. Attempts run in it, and so should whatever reports on them. */
  readonly scope = currentScope();
  /** Like `last`, it is let go once `Job.finish` has returned. */
  attempts: readonly Attempt<T, O>[] = NO_ATTEMPTS;
  /** The latest attempt to end, leaving aside one that lost a race. */
  last: Attempt<T, O> | undefined;
  bagIndex = 0;

  readonly #job: Job<T, O>;
  readonly #terms: CallTerms<T>;
  readonly #followers: Followers | undefined;
  /** The rest are chained to it: an array would be two more objects for every waiting call. */
  readonly #firstCandidate: Candidate<T>;
  #ledger: RetryState | undefined;
  #running = 0;
  #ending: Ending | undefined;
  /** Time spent held up by failures, which is what `maxWait` bounds. */
  #stalledMs = 0;
  #stalledSince: number | undefined;

  constructor(job: Job<T, O>, terms: CallTerms<T>, signal: AbortSignal | undefined, priority: number) {
    super();
    this.#job = job;
    this.#terms = terms;
    this.#followers = signal && Followers.of(signal);
    this.startedAt = terms.clock.now();
    this.#firstCandidate = Candidate.chain(this, terms, priority, arrivals++);
  }

  get clock(): Clock {
    return this.#terms.clock;
  }

  get #candidates(): readonly Candidate<T>[] {
    const candidates = [this.#firstCandidate];
    for (let candidate = this.#firstCandidate.sibling; candidate; candidate = candidate.sibling)
      candidates.push(candidate);
    return candidates;
  }

  start(): void {
    this.#followers?.add(this);
    this.#terms.hedging?.budget.earn();
    if (!this.#isOver(this.startedAt)) this.#choose(this.startedAt);
  }

  abort(reason: unknown): void {
    this.#cutShort({ kind: "abort", reason });
  }

  protected onAlarm(now: number): void {
    if (this.#isOver(now)) return;
    if (this.#running > 0) this.#hedge(now);
    else this.reconsider(now);
  }

  reconsider(now: number): void {
    if (this.#running > 0 || this.#ending) return;
    this.#stopWaiting(now);
    this.#choose(now);
  }

  admit(candidate: Candidate<T>, now: number): void {
    this.#stopWaiting(now);
    if (!this.#isOver(now)) this.#attempt(candidate, now);
  }

  /** The first content wins. */
  answering(attempt: Attempt<T, O>, now: number): void {
    this.#terms.hedging?.learn(attempt.target, now - attempt.permit.startedAt);
    if (this.#running > 1) this.#interrupt({ kind: "lost_race" }, attempt);
  }

  conclude(attempt: Attempt<T, O>, outcome: O, now: number): void {
    if (outcome.withdrawn) this.#withdraw(attempt, outcome, now);
    else this.#learn(attempt, outcome, now);
    attempt.target.gate.admitWaiting(now);
  }

  #withdraw(attempt: Attempt<T, O>, outcome: O, now: number): void {
    attempt.target.gate.leave(attempt, outcome, now);
    this.attempts = this.attempts.filter((other) => other !== attempt);
    if (outcome.withdrawn === "skip") attempt.candidate.standing = "ruledOut";
    if (--this.#running > 0) return;
    if (outcome.withdrawn === "wait" && !this.#ending) this.setAlarm(this.#waitUntil(), now, true);
    else this.#carryOn(now);
  }

  #learn(attempt: Attempt<T, O>, outcome: O, now: number): void {
    const { candidate } = attempt;
    const { gate } = candidate.target;
    const failed = outcome.verdict !== "ok";
    if (failed) {
      this.#vet(this.#candidates);
      candidate.hasBackup = hasBackup(candidate, this.#candidates, now);
    }
    const wentDown = gate.leave(attempt, outcome, now);
    const lost = outcome.reason === "lost_race";
    if (!lost) this.last = attempt;
    if (failed && !lost) {
      this.#ledger ??= new RetryState(this.#terms.retry, this.#candidates, this.startedAt);
      this.#ledger.book(attempt, outcome, now, this.clock.random());
      // Calls take turns at probing an open target, so that none uses up its attempts on behalf of the rest.
      if (gate.breaker.state !== "closed") candidate.arrival = arrivals++;
      if (outcome.verdict === "caller" && !attempt.isHedge && !this.#ending) this.#interrupt({ kind: "lost_race" });
    }
    // Listeners run here, and may abort the call, so the attempt counts as running until they have.
    this.#job.attemptEnded(attempt);
    if (--this.#running === 0) this.#carryOn(now);

    if (wentDown) gate.reconsiderWaiting(now);
  }

  #carryOn(now: number): void {
    if (this.last?.outcome?.verdict === "ok") this.#finish(SETTLED);
    else if (this.#ending || this.#ledger?.allowsAnother === false) this.#finish(this.#ending ?? SETTLED);
    else this.#choose(now);
  }

  #choose(now: number): void {
    const { retry } = this.#terms;
    const waitedMs = this.last ? this.attempts.reduce((sum, { waitMs }) => sum + waitMs, 0) : 0;
    if (this.#stalledMs > 0 && this.#candidates.some((candidate) => awaitsRation(candidate, retry.maxAttempts, now)))
      this.#stalledMs = 0;
    const horizon: Horizon = {
      now,
      // Rounded, so that a sliver left by floating point does not count as time to wait.
      switchAt: now + Math.round(retry.switchAfterMs - waitedMs - (now - this.#waitingSince())),
      patienceEndsAt: now + Math.round(retry.maxWaitMs - this.#stalledMs),
      waitUntil: this.#waitUntil(),
      peers: this.#terms.targets.length - 1,
    };
    let candidates = shortlist(this.#candidates, horizon);
    while (!this.#vet(candidates)) candidates = shortlist(this.#candidates, horizon);
    const ready = now < horizon.waitUntil && candidates.find((candidate) => canStart(candidate, now));
    if (ready) this.#attempt(ready, now);
    else if (candidates.length > 0) this.#wait(candidates, horizon);
    else this.#finish(SETTLED);
  }

  /** Rules out the targets that cannot take the job, and returns whether all of them can. */
  #vet(candidates: readonly Candidate<T>[]): boolean {
    let allSuit = true;
    for (const candidate of candidates) {
      if (candidate.standing === "ruledOut" || (this.#job.suits?.(candidate.target) ?? true)) continue;
      candidate.standing = "ruledOut";
      allSuit = false;
    }
    return allSuit;
  }

  /** Joins the queue of each candidate whose backoff is over, and sets the alarm for when the choice could change. */
  #wait(candidates: readonly Candidate<T>[], horizon: Horizon): void {
    const { now, switchAt, patienceEndsAt } = horizon;
    let wakeAt = horizon.waitUntil;
    let stalled = true;
    for (const candidate of candidates) {
      // A shortlist is all viable or all hopeless, so one refusal speaks for it.
      const refused = whyNotWait(candidate, horizon);
      if (refused) {
        this.#finish(refused);
        return;
      }
      stalled &&= stalledUntil(candidate, now) !== undefined;
      const backoff = backoffEnd(candidate, now);
      if (backoff === undefined) candidate.target.gate.enqueue(candidate, now);
      else wakeAt = Math.min(wakeAt, backoff);
    }
    if (candidates.length < this.#terms.targets.length && switchAt > now) wakeAt = Math.min(wakeAt, switchAt);
    if (stalled) this.#stalledSince = now;
    this.setAlarm(stalled ? Math.min(wakeAt, patienceEndsAt) : wakeAt, now, true);
  }

  #stopWaiting(now: number): void {
    let since = this.#stalledSince;
    this.#stalledSince = undefined;
    for (let candidate: Candidate | undefined = this.#firstCandidate; candidate; candidate = candidate.sibling) {
      if (!candidate.isQueued) continue;
      const { gate } = candidate.target;
      // Waiting for one's turn at a target that is answering is no stall.
      if (since !== undefined && candidate.retryCost === 0 && gate.answeredAt > since) since = undefined;
      gate.dequeue(candidate, now);
    }
    if (since !== undefined) this.#stalledMs += now - since;
  }

  #waitUntil(): number {
    return this.startedAt + Math.min(this.#terms.timeoutMs, this.#terms.waitLimitMs ?? Infinity);
  }

  #waitingSince(): number {
    return this.last?.endedAt ?? this.startedAt;
  }

  #attempt(candidate: Candidate<T>, now: number): void {
    const { timeoutMs, hedging } = this.#terms;
    const isHedge = this.#running++ > 0;
    const mayHedge = hedging && !isHedge && !this.attempts.some((earlier) => earlier.isHedge);
    this.setAlarm(
      Math.min(this.startedAt + timeoutMs, mayHedge ? now + hedging.delayMs(candidate.target) : Infinity),
      now,
    );
    const permit = candidate.target.gate.enter(candidate, now);
    const waitMs = isHedge ? 0 : now - this.#waitingSince();
    const attempt = new Attempt(this, candidate, permit, this.attempts.length + 1, waitMs, isHedge);
    this.attempts = this.attempts === NO_ATTEMPTS ? [attempt] : [...this.attempts, attempt];
    this.scope.runInAsyncScope(attempt.run, attempt, this.#job.work(attempt));
  }

  #hedge(now: number): void {
    const { timeoutMs, hedging, retry } = this.#terms;
    const slow = this.attempts.at(-1) as Attempt<T, O>;
    this.setAlarm(this.startedAt + timeoutMs, now);
    if (slow.contentAt !== undefined || this.attempts.length >= retry.maxAttempts) return;
    this.#vet(this.#candidates);
    const rival = hedging?.rivalFor(slow.candidate, this.#candidates, now);
    if (rival) this.#attempt(rival, now);
  }

  /** Ends the call if its abort or its deadline is due, as either may be before its own notice has come. */
  #isOver(now: number): boolean {
    const signal = this.#followers?.signal;
    if (signal?.aborted) this.abort(signal.reason);
    else if (now >= this.startedAt + this.#terms.timeoutMs) this.#cutShort({ kind: "deadline" });
    return this.#ending !== undefined;
  }

  #cutShort(ending: CutShort): void {
    if (this.#ending) return;
    this.#ending = ending;
    if (this.#running > 0) this.#interrupt(ending);
    else this.#finish(ending);
  }

  #interrupt(interruption: Interruption, except?: Attempt<T, O>): void {
    for (const attempt of this.attempts) if (attempt !== except) attempt.interrupt(interruption);
  }

  #finish(ending: Ending): void {
    this.#ending = ending;
    this.clearAlarm();
    if (ending !== SETTLED) this.#stopWaiting(this.clock.now());
    this.#followers?.remove(this);
    this.#job.finish(ending);
    // A call that waited long is in the old heap, from where even a dead object keeps young ones alive.
    this.attempts = NO_ATTEMPTS;
    this.last = undefined;
  }
}
