import { Alarm, type AlarmOwner } from "./alarm.js";
import type { Attempt } from "./attempt.js";
import { Breaker, type BreakerState, type Trial } from "./breaker.js";
import type { Clock } from "./clock.js";
import { isUnhealthy } from "./health.js";
import type { Outcome } from "./outcome.js";
import type { LimitReading } from "./pacing/load.js";
import { Pacer } from "./pacing/pacer.js";
import { precedes, Queue } from "./queue.js";
import { RetryBucket } from "./retry-bucket.js";
import type { Target } from "./target.js";
import type { Ticket } from "./ticket.js";

const BENCH_MS = 60_000;
/** A shorter pause is mere pacing, and not worth waking a long queue for. */
const LONG_PAUSE_MS = 1000;

/** A change in a target's health. */
export interface HealthEvent {
  readonly target: string;
  /** The breaker's new state, or `unusable` for a target that is being skipped for a minute. */
  readonly state: BreakerState | "unusable";
  /** The failure behind the change. */
  readonly reason?: string | undefined;
}

/** The state that all calls to one target share, and the queue in which they wait for it. */
export class Gate implements AlarmOwner {
  readonly clock: Clock;
  readonly breaker = new Breaker();
  /** Absent until there is a reason to pace, unless the gate was made with one. */
  pacer: Pacer | undefined;
  running = 0;
  startedAt = -Infinity;
  answeredAt = -Infinity;
  throttledAt = -Infinity;
  pausedUntil = -Infinity;
  benchedUntil = -Infinity;

  readonly #onHealth: (event: HealthEvent) => void;
  readonly #alarm = new Alarm(this);
  readonly #bucket = new RetryBucket();
  // Two queues, so that retries waiting for the bucket do not hold up first tries.
  readonly #firstTries = new Queue<Ticket>();
  readonly #retries = new Queue<Ticket>();
  /** During `reconsiderWaiting`, how many have chosen to stay in the queue. */
  #stayed: number | undefined;
  #admitting = false;
  #pausedAt = -Infinity;
  #previousPauseAt = -Infinity;

  constructor(clock: Clock, onHealth: (event: HealthEvent) => void, pacer?: Pacer) {
    this.pacer = pacer;
    this.clock = clock;
    this.#onHealth = onHealth;
  }

  get queued(): number {
    return this.#firstTries.size + this.#retries.size;
  }

  /** Whether the ticket may start now, without overtaking anyone. */
  admits(ticket: Ticket, now: number): boolean {
    const ahead = ticket.retryCost > 0 ? this.queued : this.#firstTries.size;
    return ahead === 0 && this.#admitsAt(ticket, now) <= now;
  }

  /** While the target is down for this ticket, the earliest that it could be back. A busy target is not down. */
  downUntil(ticket: Ticket, now: number): number | undefined {
    if (this.breaker.state !== "closed") return Math.max(now, this.pausedUntil, this.breaker.shutUntil());
    if (this.pausedUntil > now) return this.pausedUntil;
    return this.#bucket.affordsAt(ticket.retryCost) > now ? now : undefined;
  }

  /** Whether the target is paused but well: it has answered us since its previous pause, or another client uses it. */
  isRationing(now: number): boolean {
    if (this.pausedUntil <= now || this.breaker.state !== "closed") return false;
    return this.answeredAt > this.#previousPauseAt || this.pacer?.isContested === true;
  }

  /** The earliest that the target's rate limits allow the ticket's turn, when it shares the queue out with `peers` others. */
  turnAt(ticket: Ticket, peers: number, now: number): number {
    if (!this.pacer) return now;
    const ahead = this.#stayed ?? this.#firstTries.countAhead(ticket);
    return this.pacer.turnAt(ticket.target, ahead / (1 + peers), now);
  }

  enqueue(ticket: Ticket, now: number): void {
    const queue = this.#queueFor(ticket);
    queue.add(ticket);
    if (queue.first === ticket) this.#setAlarm(now);
  }

  dequeue(ticket: Ticket, now: number): void {
    const queue = this.#queueFor(ticket);
    const wasFirst = queue.first === ticket;
    queue.remove(ticket);
    if (wasFirst && !this.#admitting) this.#setAlarm(now);
  }

  /** Takes a slot, which `leave` gives back. */
  enter({ target, retryCost }: Ticket, now: number): Trial {
    const before = this.breaker.state;
    const trial = this.breaker.start(target.breaker, now);
    this.running++;
    this.startedAt = now;
    if (retryCost > 0 && before === "closed") this.#bucket.spend(retryCost, now);
    trial.pace = this.pacer?.start(target, now);
    // Adaptive probes come about once a second; announcing each would be noise.
    if (before === "open" && target.breaker.cooldownMs !== undefined) this.#announce(target, "half-open");
    return trial;
  }

  /** The attempt has been written to its connection. */
  sent({ pace }: Trial, now: number): void {
    if (!pace) return;
    this.pacer?.sent(pace, now);
    if (!this.#admitting && this.queued > 0) this.#setAlarm(now);
  }

  /** The attempt's response has said how the target's rate limits stand. */
  limitsRead({ pace }: Trial, readings: readonly LimitReading[], now: number): void {
    if (pace && this.pacer?.read(pace, readings, now)) this.reconsiderWaiting(now);
    if (!this.#admitting && this.queued > 0) this.#setAlarm(now);
  }

  /** The attempt's answer has begun. */
  answering(trial: Trial, target: Target, now: number): void {
    this.answeredAt = now;
    this.benchedUntil = -Infinity;
    if (trial.pace) this.pacer?.accepted(trial.pace);
    if (this.breaker.state === "closed") return;
    this.breaker.answering(trial, target.breaker, now);
    if ((this.breaker.state as BreakerState) !== "closed") return;
    if (this.queued > 0) this.#startSlowly();
    this.#announce(target, "closed");
  }

  /** Frees the slot and learns from the outcome. Returns whether the target has just gone down. */
  leave(attempt: Attempt, outcome: Outcome, now: number): boolean {
    const { trial, target, ticket } = attempt;
    this.running--;
    if (trial.pace) this.pacer?.end(trial.pace, target, outcome, ticket.failures === 0, now);
    if (outcome.verdict === "ok") {
      this.breaker.succeeded(trial);
      this.#bucket.earn();
      return false;
    }
    let wentDown = false;
    if (isUnhealthy(attempt, outcome, now)) wentDown = this.#fail(trial, target, ticket.hasBackup, outcome, now);
    else this.breaker.dismissed(trial);
    if (outcome.verdict === "throttled") {
      this.throttledAt = now;
      this.pacer ??= new Pacer();
    }
    if (outcome.verdict === "unusable") return this.#bench(target, outcome, now);
    return this.#pause(outcome.retryAfterMs ?? 0, now) || wentDown;
  }

  /** Asks every waiting call whether it still wants to wait. */
  reconsiderWaiting(now: number): void {
    if (this.#stayed !== undefined) return;
    this.#stayed = 0;
    for (const ticket of [...this.#retries, ...this.#firstTries]) {
      if (ticket.isQueued) ticket.waiter.reconsider(now);
      if (ticket.isQueued) this.#stayed++;
    }
    this.#stayed = undefined;
  }

  /** Starts as many waiting calls as may go. */
  admitWaiting(now: number): void {
    if (this.#admitting || this.queued === 0) return;
    this.#admitting = true;
    for (let ticket = this.#next(now); ticket; ticket = this.#next(now)) ticket.waiter.admit(ticket, now);
    this.#admitting = false;
    this.#setAlarm(now);
  }

  onAlarm(now: number): void {
    this.admitWaiting(now);
  }

  #fail(trial: Trial, target: Target, hasBackup: boolean, outcome: Outcome, now: number): boolean {
    const before = this.breaker.state;
    this.breaker.failed(trial, target.breaker, hasBackup, now);
    const opened =
      this.breaker.state === "open" &&
      (before === "closed" || (before === "half-open" && target.breaker.cooldownMs !== undefined));
    if (opened) this.#announce(target, "open", outcome.reason);
    return opened;
  }

  #bench(target: Target, outcome: Outcome, now: number): boolean {
    const wasInUse = this.benchedUntil <= now;
    this.benchedUntil = now + BENCH_MS;
    if (wasInUse) this.#announce(target, "unusable", outcome.reason);
    return wasInUse;
  }

  #pause(ms: number, now: number): boolean {
    const addedMs = now + ms - Math.max(now, this.pausedUntil);
    if (ms <= 0 || addedMs <= 0) return false;
    if (this.pausedUntil <= now) [this.#previousPauseAt, this.#pausedAt] = [this.#pausedAt, now];
    this.pausedUntil = now + ms;
    this.#startSlowly();
    return addedMs >= LONG_PAUSE_MS - 1;
  }

  #startSlowly(): void {
    this.pacer ??= new Pacer();
    this.pacer.startSlowly();
  }

  #announce(target: Target, state: HealthEvent["state"], reason?: string): void {
    // Later, so that a listener never sees, or calls into, a gate in the middle of a change.
    queueMicrotask(() => this.#onHealth({ target: target.name, state, reason }));
  }

  #queueFor(ticket: Ticket): Queue<Ticket> {
    return ticket.retryCost > 0 ? this.#retries : this.#firstTries;
  }

  #next(now: number): Ticket | undefined {
    const first = this.#ifDue(this.#firstTries.first, now);
    const retry = this.#ifDue(this.#retries.first, now);
    return first && (!retry || precedes(first, retry)) ? first : retry;
  }

  #ifDue(ticket: Ticket | undefined, now: number): Ticket | undefined {
    return this.#admitsAt(ticket, now) <= now ? ticket : undefined;
  }

  #setAlarm(now: number): void {
    this.#alarm.set(
      Math.min(this.#admitsAt(this.#firstTries.first, now), this.#admitsAt(this.#retries.first, now)),
      now,
    );
  }

  /** `Infinity` where only the end of another attempt can make room. */
  #admitsAt(ticket: Ticket | undefined, now: number): number {
    if (!ticket || this.running >= ticket.target.limits.concurrency) return Infinity;
    const healthyAt =
      this.breaker.state === "closed"
        ? this.#bucket.affordsAt(ticket.retryCost)
        : this.breaker.admitsAt(ticket.target.breaker, ticket.hasBackup);
    return Math.max(healthyAt, this.pausedUntil, this.pacer?.admitsAt(ticket.target, now) ?? -Infinity);
  }
}
