import { type Abortable, Followers } from "./abort.js";
import { Alarm, type AlarmOwner } from "./alarm.js";
import { Attempt, type AttemptOwner, type Work } from "./attempt.js";
import { backoffEnd, canStart, type Horizon, hasBackup, refusal, shortlist, stalledUntil } from "./choose.js";
import type { Clock } from "./clock.js";
import type { Ending, Outcome } from "./outcome.js";
import { RetryLedger } from "./retry-ledger.js";
import { currentScope } from "./scope.js";
import type { RetrySettings } from "./settings.js";
import type { Target } from "./target.js";
import { Ticket, type Waiter } from "./ticket.js";

/** An attempt given up after this long, while its target answered nobody, counts against that target. */
const SUSPICIOUS_SILENCE_MS = 10_000;
const NO_ATTEMPTS: readonly never[] = [];
const SETTLED: Ending = { kind: "settled" };

/** What a call is for. None of these may throw. */
export interface Job<T extends Target, O extends Outcome> {
  work(attempt: Attempt<T, O>): Work<O>;
  attemptEnded(attempt: Attempt<T, O>): void;
  /** Called exactly once, when the call holds nothing any more. */
  finish(ending: Ending): void;
}

export interface CallTerms<T extends Target> {
  readonly clock: Clock;
  readonly retry: RetrySettings;
  /** In order of rank; at least one. */
  readonly targets: readonly T[];
  /** Ends the call, whatever it is doing. */
  readonly timeoutMs: number;
  /** Ends the call if it is waiting. */
  readonly waitLimitMs?: number;
  /** Targets of a better rank than this have been tried already, by someone else. */
  readonly firstRank?: number;
}

let arrivals = 0;

/** The loop: choose a target, get admitted, attempt, learn, then answer, switch or wait. */
export class Call<T extends Target, O extends Outcome> implements Abortable, AlarmOwner, AttemptOwner<T, O>, Waiter {
  attempts: readonly Attempt<T, O>[] = NO_ATTEMPTS;
  bagIndex = 0;
  readonly startedAt: number;

  readonly #job: Job<T, O>;
  readonly #terms: CallTerms<T>;
  readonly #followers: Followers | undefined;
  readonly #tickets: readonly Ticket<T>[];
  readonly #alarm = new Alarm(this);
  readonly #scope = currentScope();
  #ledger: RetryLedger | undefined;
  #running: Attempt<T, O> | undefined;
  #ending: Ending | undefined;
  /** Time spent held up by failures, which is what `maxWait` bounds. */
  #stalledMs = 0;
  #stalledSince: number | undefined;

  constructor(job: Job<T, O>, terms: CallTerms<T>, signal: AbortSignal | undefined, priority: number) {
    this.#job = job;
    this.#terms = terms;
    this.#followers = signal && Followers.of(signal);
    this.startedAt = terms.clock.now();
    const arrival = arrivals++;
    this.#tickets = terms.targets.map((target) => {
      const ticket = new Ticket(this, target, priority, arrival);
      if (target.rank < (terms.firstRank ?? 0)) ticket.standing = "passed";
      return ticket;
    });
  }

  get clock(): Clock {
    return this.#terms.clock;
  }

  start(): void {
    this.#followers?.add(this);
    if (this.#followers?.signal.aborted) this.abort(this.#followers.signal.reason);
    else this.#choose(this.startedAt);
  }

  abort(reason: unknown): void {
    this.#cutShort({ kind: "abort", reason });
  }

  onAlarm(now: number): void {
    if (now >= this.startedAt + this.#terms.timeoutMs) this.#cutShort({ kind: "deadline" });
    else this.reconsider(now);
  }

  reconsider(now: number): void {
    this.#stopWaiting(now);
    this.#choose(now);
  }

  admit(ticket: Ticket<T>, now: number): void {
    this.#stopWaiting(now);
    // The alarm or the abort may be due in this very turn of the event loop.
    if (this.#followers?.signal.aborted) this.abort(this.#followers.signal.reason);
    else if (now >= this.startedAt + this.#terms.timeoutMs) this.#cutShort({ kind: "deadline" });
    else this.#attempt(ticket, now);
  }

  conclude(attempt: Attempt<T, O>, outcome: O, now: number): void {
    const { ticket } = attempt;
    const { gate } = ticket.target;
    const failed = outcome.verdict !== "ok";
    if (failed) ticket.hasBackup = hasBackup(ticket, this.#tickets, now);
    const wentDown = gate.leave(attempt.trial, ticket, outcome, failed && isUnhealthy(attempt, outcome, now), now);
    // Listeners run from here on, and may abort the call. It counts as running until they have.
    this.#job.attemptEnded(attempt);
    this.#running = undefined;

    if (!failed) this.#finish(SETTLED);
    else if (this.#ending) this.#finish(this.#ending);
    else this.#retry(attempt, outcome, now);

    if (wentDown) gate.stir(now);
    gate.admitWaiting(now);
  }

  #retry(attempt: Attempt<T, O>, outcome: O, now: number): void {
    this.#ledger ??= new RetryLedger(this.#terms.retry, this.#tickets, this.startedAt);
    // Calls take turns at probing an open target, so that none uses up its attempts on behalf of the rest.
    if (attempt.target.gate.breaker.state !== "closed") attempt.ticket.arrival = arrivals++;
    if (this.#ledger.book(attempt, outcome, now, this.clock.random())) this.#choose(now);
    else this.#finish(SETTLED);
  }

  #choose(now: number): void {
    const { retry, timeoutMs, waitLimitMs = Infinity } = this.#terms;
    const waitedMs = this.attempts.reduce((sum, { waitMs }) => sum + waitMs, now - this.#waitingSince());
    const horizon: Horizon = {
      now,
      // Rounded, so that a sliver left by floating point does not count as time to wait.
      switchAt: now + Math.round(retry.switchAfterMs - waitedMs),
      patienceEndsAt: now + Math.round(retry.maxWaitMs - this.#stalledMs),
      waitUntil: this.startedAt + Math.min(timeoutMs, waitLimitMs),
    };
    const tickets = this.#tickets.length === 1 ? this.#tickets : shortlist(this.#tickets, horizon);
    const ready = now < horizon.waitUntil && tickets.find((ticket) => canStart(ticket, now));
    if (ready) this.#attempt(ready, now);
    else this.#wait(tickets, horizon);
  }

  /** Joins the queue of each ticket whose backoff is over, and sets the alarm for when the choice could change. */
  #wait(tickets: readonly Ticket<T>[], horizon: Horizon): void {
    const { now, switchAt, patienceEndsAt } = horizon;
    let wakeAt = horizon.waitUntil;
    let stalled = true;
    for (const ticket of tickets) {
      // A shortlist is all viable or all hopeless, so one refusal speaks for it.
      const refused = refusal(ticket, horizon);
      if (refused) {
        this.#finish(refused);
        return;
      }
      stalled &&= stalledUntil(ticket, now) !== undefined;
      const backoff = backoffEnd(ticket, now);
      if (backoff === undefined) ticket.target.gate.enqueue(ticket, now);
      else wakeAt = Math.min(wakeAt, backoff);
    }
    if (tickets.length < this.#tickets.length && switchAt > now) wakeAt = Math.min(wakeAt, switchAt);
    if (stalled) this.#stalledSince = now;
    this.#alarm.set(stalled ? Math.min(wakeAt, patienceEndsAt) : wakeAt, now, true);
  }

  #stopWaiting(now: number): void {
    let since = this.#stalledSince;
    this.#stalledSince = undefined;
    for (const ticket of this.#tickets) {
      if (!ticket.isQueued) continue;
      const { gate } = ticket.target;
      // Waiting for one's turn at a target that is answering is no stall.
      if (since !== undefined && ticket.retryCost === 0 && gate.answeredAt > since) since = undefined;
      gate.dequeue(ticket, now);
    }
    if (since !== undefined) this.#stalledMs += now - since;
  }

  #waitingSince(): number {
    return this.attempts.at(-1)?.endedAt ?? this.startedAt;
  }

  #attempt(ticket: Ticket<T>, now: number): void {
    this.#alarm.set(this.startedAt + this.#terms.timeoutMs, now);
    const trial = ticket.target.gate.enter(ticket, now);
    const attempt = new Attempt(this, ticket, trial, this.attempts.length + 1, now - this.#waitingSince());
    this.attempts = this.attempts === NO_ATTEMPTS ? [attempt] : [...this.attempts, attempt];
    this.#running = attempt;
    this.#scope.runInAsyncScope(attempt.run, attempt, this.#job.work(attempt));
  }

  #cutShort(ending: { kind: "abort"; reason: unknown } | { kind: "deadline" }): void {
    if (this.#ending) return;
    this.#ending = ending;
    if (this.#running) this.#running.interrupt(ending);
    else this.#finish(ending);
  }

  #finish(ending: Ending): void {
    this.#ending = ending;
    this.#alarm.clear();
    if (ending !== SETTLED) this.#stopWaiting(this.clock.now());
    this.#followers?.remove(this);
    this.#scope.runInAsyncScope(this.#job.finish, this.#job, ending);
  }
}

/** Whether a failed attempt counts against its target's health. */
function isUnhealthy({ ticket, trial, contentAt }: Attempt, outcome: Outcome, now: number): boolean {
  const { gate, breaker } = ticket.target;
  // A breaker would make callers wait a minute for what is probably a typo.
  if (outcome.unknownAddress) return ticket.hasBackup || breaker.failures !== undefined;
  if (outcome.verdict === "transient") return true;
  const abandoned = outcome.reason === "abort" || outcome.reason === "deadline";
  const silentMs = contentAt === undefined && gate.answeredAt < trial.startedAt ? now - trial.startedAt : 0;
  return abandoned && silentMs >= SUSPICIOUS_SILENCE_MS;
}
