import { type Abortable, Followers } from "../../util/abort.js";
import { Alarm, type AlarmOwner } from "../../util/alarm.js";
import type { Clock } from "../../util/clock.js";
import { whenDone } from "../../util/maybe-promise.js";
import { currentScope } from "../../util/scope.js";
import { type Advice, Experiments } from "../evidence/experiments.js";
import type { Symptom } from "../evidence/history.js";
import { RetryState } from "../retry/retry-state.js";
import type { Target } from "../target.js";
import { Attempt, type AttemptOwner } from "./attempt.js";
import { type Candidate, type CandidateOwner, candidatesFor } from "./candidate.js";
import type { CallTerms, Job, NotReady, Preparation, Ready } from "./job.js";
import { lookAgainAt } from "./look-again.js";
import type { CutShort, Ending, Failure, Interruption, Outcome } from "./outcome.js";
import { canStart, hasBackup, ruleOutUnsuited, suitedShortlist } from "./select-target.js";
import { PendingSlots, type Slot, takeSlot } from "./slot.js";
import type { WaitSummary } from "./wait-log.js";
import { Waiting } from "./waiting.js";

const SETTLED: Ending = { kind: "settled" };

/** The loop: choose a target, get admitted, prepare, attempt, learn, then answer, switch or wait. */
export class Call<T extends Target, O extends Outcome>
  implements Abortable, AlarmOwner, AttemptOwner<T, O>, CandidateOwner<T>
{
  readonly clock: Clock;
  readonly startedAt: number;
  /** The caller's asynchronous context. Attempts run in it, and so should whatever reports on them. */
  readonly scope = currentScope();
  readonly attempts: Attempt<T, O>[] = [];
  /** The latest attempt to end, leaving aside one that lost a race. */
  last: Attempt<T, O> | undefined;

  readonly #job: Job<T, O>;
  readonly #terms: CallTerms<T>;
  readonly #followers: Followers | undefined;
  readonly #candidates: readonly Candidate<T>[];
  readonly #waiting: Waiting;
  readonly #alarm = new Alarm(this);
  readonly #experiments: Experiments<T> | undefined;
  #retries: RetryState | undefined;
  readonly #preparing = new PendingSlots<T>();
  #running = 0;
  #hedgeAt = Infinity;
  #ending: Ending | undefined;

  constructor(job: Job<T, O>, terms: CallTerms<T>, signal: AbortSignal | undefined, priority: number) {
    const { clock, retry, experiments } = terms;
    this.clock = clock;
    this.startedAt = clock.now();
    this.#job = job;
    this.#terms = terms;
    this.#followers = signal && Followers.of(signal);
    this.#candidates = candidatesFor(this, terms, priority);
    this.#waiting = new Waiting(this.#candidates, terms, this.startedAt);
    this.#experiments = experiments && new Experiments(experiments, this.#candidates, retry);
  }

  get waits(): readonly WaitSummary[] {
    return this.#waiting.log?.waits ?? [];
  }

  start(): void {
    if (this.#isOver(this.startedAt)) return;
    this.#followers?.add(this);
    this.#terms.hedging?.budget.earn();
    const [only] = this.#candidates;
    // Most calls have nothing to choose between, and nothing to wait for.
    const isOnlyChoice = only && this.#candidates.length === 1 && ruleOutUnsuited(this.#candidates, this.#job);
    if (isOnlyChoice && canStart(only, this.startedAt)) this.#prepare(only, this.startedAt);
    else this.#choose(this.startedAt);
  }

  abort(reason: unknown): void {
    this.#cutShort({ kind: "abort", reason });
  }

  moveDeadline(at: number): void {
    if (this.#ending) return;
    const now = this.clock.now();
    this.#waiting.moveDeadline(at, now);
    this.#alarm.set(now, now);
  }

  crash(error: unknown): void {
    this.#cutShort({ kind: "internal_error", error });
  }

  onAlarm(now: number): void {
    if (this.#isOver(now)) return;
    if (this.#isIdle) this.reconsider(now);
    else if (now >= this.#hedgeAt) this.#hedge(now);
    else this.review(now);
  }

  /** Gives a running attempt a rival if one is due, and sets the alarm for the next look. */
  review(now: number): void {
    const advice = this.#preparing.size === 0 ? this.#experiments?.review(now) : undefined;
    if (!this.#isIdle && !this.#ending) this.#follow(advice ?? Infinity, now);
  }

  reconsider(now: number): void {
    if (!this.#isIdle || this.#ending) return;
    this.#waiting.end(now);
    this.#carryOn(now);
  }

  admit(candidate: Candidate<T>, now: number): void {
    this.#waiting.end(now);
    if (!this.#isOver(now)) this.#prepare(candidate, now);
  }

  /** The first content wins. */
  answering(attempt: Attempt<T, O>, now: number): void {
    this.#hedgeAt = Infinity;
    this.#experiments?.answering(attempt, now);
    if (this.#running + this.#preparing.size > 1) this.#interrupt({ kind: "lost_race" }, attempt);
  }

  conclude(attempt: Attempt<T, O>, outcome: O, now: number): void {
    const { candidate, permit } = attempt;
    const { gate } = candidate.target;
    if (outcome.verdict !== "ok") {
      ruleOutUnsuited(this.#candidates, this.#job);
      candidate.hasBackup = hasBackup(candidate, this.#candidates, now);
    }
    const wentDown = gate.leave(permit, outcome, now);
    this.#experiments?.ended(attempt, outcome, now);
    if (outcome.reason !== "lost_race") {
      // A refusal stands unless its rival answers.
      if (outcome.verdict === "ok" || !this.#retries?.isRefused) this.last = attempt;
      if (outcome.verdict !== "ok") this.#countFailure(attempt, outcome, now);
    }
    // Listeners run here, and may abort the call, so the attempt counts as running until they have.
    try {
      this.#job.attemptEnded(attempt);
    } catch (error) {
      this.crash(error);
    }
    this.#running--;
    if (this.#isIdle) this.#carryOn(now);
    else if (outcome.reason !== "lost_race") this.#alarm.set(now, now);

    if (wentDown) gate.waiting.reconsider(now);
    gate.waiting.admit(now);
  }

  get #isIdle(): boolean {
    return this.#running + this.#preparing.size === 0;
  }

  get #deadline(): number {
    return this.#waiting.deadline;
  }

  get #waitingSince(): number {
    return this.last?.endedAt ?? this.startedAt;
  }

  #countFailure(attempt: Attempt<T, O>, failure: Failure, now: number): void {
    if (failure.reason === "timeout") this.#waiting.timedOut(now);
    this.#retries ??= new RetryState(this.#terms.retry, this.#candidates, this.startedAt);
    this.#retries.add(attempt, failure, this.#waiting.roomMs(now), now, this.clock.random());
    if (failure.verdict === "caller" && !attempt.isHedge && !this.#ending) this.#interrupt({ kind: "lost_race" });
  }

  #carryOn(now: number): void {
    if (this.last?.outcome?.verdict === "ok") this.#finish(SETTLED);
    else if (!this.#ending && this.#doubtsRefusal(now)) return;
    else if (this.#ending || this.#retries?.allowsAnother === false) this.#finish(this.#ending ?? SETTLED);
    else this.#choose(now);
  }

  /** Whether a refusal is being tested, by this call or by another whose result it now waits for. */
  #doubtsRefusal(now: number): boolean {
    if (!this.#retries?.isRefused || !this.#experiments || now >= this.#waiting.until) return false;
    const advice = this.#experiments.reviewRefusal(now);
    if (advice === "target") this.#retries.isRefused = false;
    if (typeof advice === "string") return false;
    this.#follow(advice, now);
    return true;
  }

  #follow(advice: Advice<T>, now: number): void {
    if (typeof advice === "number") this.#alarm.set(Math.min(this.#deadline, this.#hedgeAt, advice), now);
    else if (ruleOutUnsuited([advice.rival], this.#job)) this.#prepare(advice.rival, now, advice.symptom);
    else {
      this.#experiments?.close(1);
      this.#alarm.set(now, now);
    }
  }

  #choose(now: number): void {
    const waitedMs = this.attempts.reduce((sum, { waitMs }) => sum + waitMs, now - this.#waitingSince);
    const waitLimits = this.#waiting.limits(waitedMs, now);
    const candidates = suitedShortlist(this.#candidates, waitLimits, this.#job);
    const ready = now < waitLimits.waitUntil && candidates.find((candidate) => canStart(candidate, now));
    if (ready) {
      this.#prepare(ready, now);
      return;
    }
    const wakeAt = candidates.length > 0 ? this.#waiting.begin(candidates, waitLimits, this.attempts.length) : SETTLED;
    if (typeof wakeAt === "number") this.#alarm.set(wakeAt, now);
    else this.#finish(wakeAt);
  }

  #prepare(candidate: Candidate<T>, now: number, rival?: Symptom | "hedge"): void {
    const { hedging } = this.#terms;
    this.#waiting.log?.end(now);
    const mayHedge = hedging && !rival && !this.attempts.some((earlier) => earlier.isHedge);
    const slot = takeSlot(candidate, this.#candidates[0] as Candidate<T>, rival, this.#waitingSince, now);
    this.#preparing.add(slot);
    this.#hedgeAt = mayHedge ? now + hedging.delayMs(candidate.target) : Infinity;
    this.#alarm.set(Math.min(this.#deadline, this.#hedgeAt), now);
    this.scope.runInAsyncScope(
      whenDone<Preparation<T, O>>,
      undefined,
      () => this.#job.prepare(candidate.target, slot.permit),
      (preparation) => {
        const isWanted = this.#preparing.remove(slot);
        if (preparation.kind !== "ready") {
          if (isWanted) this.#withdraw(slot, preparation);
        } else if (isWanted) this.#attempt(slot, preparation);
        else preparation.discard?.();
      },
      (error) => this.crash(error),
    );
  }

  #attempt(slot: Slot<T>, ready: Ready<T, O>): void {
    const attempt = new Attempt(this, slot, this.attempts.length + 1);
    this.#running++;
    this.attempts.push(attempt);
    this.#experiments?.started(attempt, slot.permit.startedAt);
    attempt.run(ready.work(attempt));
    if (this.#experiments) this.review(this.clock.now());
  }

  /** Gives back the slot of a preparation that made no attempt, and goes on. */
  #withdraw({ candidate, permit }: Slot<T>, notReady: NotReady): void {
    const now = this.clock.now();
    const until = notReady.kind === "wait" && notReady.until;
    candidate.target.gate.release(permit, now);
    if (notReady.kind === "skip") candidate.standing = "ruledOut";
    this.#experiments?.close(1);
    if (this.#isIdle && until) {
      this.#waiting.record("budget", candidate, this.attempts.length, now);
      this.#alarm.set(this.#waiting.until, now);
      void until.then(() => this.reconsider(this.clock.now()));
    } else if (this.#isIdle) this.#carryOn(now);
    else this.#follow(lookAgainAt(this.startedAt, now), now);
    candidate.target.gate.waiting.admit(now);
  }

  #hedge(now: number): void {
    const { hedging, retry } = this.#terms;
    const slow = (this.#preparing.first ?? this.attempts.at(-1)) as Slot<T>;
    const hasRoom = this.attempts.length + this.#preparing.size < retry.maxAttempts;
    this.#hedgeAt = Infinity;
    ruleOutUnsuited(this.#candidates, this.#job);
    const rival = hasRoom && hedging?.rivalFor(slow.candidate, this.#candidates, now);
    if (rival) this.#prepare(rival, now, "hedge");
    else this.review(now);
  }

  /** Ends the call if its abort or its deadline is due, as either may be before its own notice has come. */
  #isOver(now: number): boolean {
    const signal = this.#followers?.signal;
    if (signal?.aborted) this.abort(signal.reason);
    else if (now >= this.#deadline) this.#cutShort({ kind: "deadline" });
    return this.#ending !== undefined;
  }

  #cutShort(ending: CutShort): void {
    if (this.#ending) return;
    this.#ending = ending;
    // Otherwise the last attempt to end finishes the call.
    const finishesNow = this.#running === 0;
    this.#interrupt(ending);
    if (finishesNow) this.#finish(ending);
  }

  #interrupt(interruption: Interruption, except?: Attempt<T, O>): void {
    this.#preparing.cancel(this.clock);
    for (const attempt of this.attempts) if (attempt !== except) attempt.interrupt(interruption);
  }

  #finish(ending: Ending): void {
    this.#ending = ending;
    this.#alarm.clear();
    this.#experiments?.close(0);
    if (ending !== SETTLED) this.#waiting.end(this.clock.now());
    this.#waiting.log?.end(this.clock.now());
    this.#followers?.remove(this);
    this.#job.finish(ending);
  }
}
