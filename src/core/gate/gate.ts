import { Alarm, type AlarmOwner } from "../../util/alarm.js";
import type { Clock } from "../../util/clock.js";
import type { Attempt } from "../loop/attempt.js";
import type { Candidate } from "../loop/candidate.js";
import type { Outcome } from "../loop/outcome.js";
import type { LimitReading } from "../pacing/load.js";
import { Pacer } from "../pacing/pacer.js";
import { RetryBucket } from "../retry/retry-bucket.js";
import type { Target } from "../target.js";
import { Breaker, type BreakerState, type Permit } from "./breaker.js";
import { isUnhealthy } from "./health.js";
import { precedes, Queue } from "./queue.js";

const UNUSABLE_MS = 60_000;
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
  unusableUntil = -Infinity;

  readonly #onHealth: (event: HealthEvent) => void;
  readonly #alarm = new Alarm(this);
  readonly #bucket = new RetryBucket();
  // Two queues, so that retries waiting for the bucket do not hold up first tries.
  readonly #firstTries = new Queue<Candidate>();
  readonly #retries = new Queue<Candidate>();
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

  /** Whether the candidate may start now, without overtaking anyone. */
  admits(candidate: Candidate, now: number): boolean {
    const ahead = candidate.retryCost > 0 ? this.queued : this.#firstTries.size;
    return ahead === 0 && this.#admitsAt(candidate, now) <= now;
  }

  /** While the target is down for this candidate, the earliest that it could be back. A busy target is not down. */
  downUntil(candidate: Candidate, now: number): number | undefined {
    if (this.breaker.state !== "closed") return Math.max(now, this.pausedUntil, this.breaker.shutUntil());
    if (this.pausedUntil > now) return this.pausedUntil;
    return this.#bucket.affordsAt(candidate.retryCost) > now ? now : undefined;
  }

  /** Whether the target is paused but well: it has answered us since its previous pause, or another client uses it. */
  isRationing(now: number): boolean {
    if (this.pausedUntil <= now || this.breaker.state !== "closed") return false;
    return this.answeredAt > this.#previousPauseAt || this.pacer?.isContested === true;
  }

  /** The earliest that the target's rate limits allow the candidate's turn, when it shares the queue out with `peers` others. */
  turnAt(candidate: Candidate, peers: number, now: number): number {
    if (!this.pacer) return now;
    const ahead = this.#stayed ?? this.#firstTries.countAhead(candidate);
    return this.pacer.turnAt(candidate.target, ahead / (1 + peers), now);
  }

  enqueue(candidate: Candidate, now: number): void {
    const queue = this.#queueFor(candidate);
    queue.add(candidate);
    if (queue.first === candidate) this.#setAlarm(now);
  }

  dequeue(candidate: Candidate, now: number): void {
    const queue = this.#queueFor(candidate);
    const wasFirst = queue.first === candidate;
    queue.remove(candidate);
    if (wasFirst && !this.#admitting) this.#setAlarm(now);
  }

  /** Takes a slot, which `leave` gives back. */
  enter({ target, retryCost }: Candidate, now: number): Permit {
    const before = this.breaker.state;
    const permit = this.breaker.start(target.breaker, now);
    this.running++;
    this.startedAt = now;
    if (retryCost > 0 && before === "closed") this.#bucket.spend(retryCost, now);
    permit.pace = this.pacer?.start(target, now);
    // Adaptive probes come about once a second; announcing each would be noise.
    if (before === "open" && target.breaker.cooldownMs !== undefined) this.#announce(target, "half-open");
    return permit;
  }

  /** The attempt has been written to its connection. */
  sent({ pace }: Permit, now: number): void {
    if (!pace) return;
    this.pacer?.sent(pace, now);
    if (!this.#admitting && this.queued > 0) this.#setAlarm(now);
  }

  /** The attempt's response has said how the target's rate limits stand. */
  limitsRead({ pace }: Permit, readings: readonly LimitReading[], now: number): void {
    if (pace && this.pacer?.read(pace, readings, now)) this.reconsiderWaiting(now);
    if (!this.#admitting && this.queued > 0) this.#setAlarm(now);
  }

  /** The attempt's answer has begun. */
  answering(permit: Permit, target: Target, now: number): void {
    this.answeredAt = now;
    this.unusableUntil = -Infinity;
    if (permit.pace) this.pacer?.accepted(permit.pace);
    if (this.breaker.state === "closed") return;
    this.breaker.answering(permit, target.breaker, now);
    if ((this.breaker.state as BreakerState) !== "closed") return;
    if (this.queued > 0) this.#startSlowly();
    this.#announce(target, "closed");
  }

  /** Frees the slot and learns from the outcome. Returns whether the target has just gone down. */
  leave(attempt: Attempt, outcome: Outcome, now: number): boolean {
    const { permit, target, candidate } = attempt;
    this.running--;
    if (permit.pace) this.pacer?.end(permit.pace, target, outcome, candidate.failures === 0, now);
    if (outcome.verdict === "ok") {
      this.breaker.succeeded(permit);
      this.#bucket.earn();
      return false;
    }
    let wentDown = false;
    if (isUnhealthy(attempt, outcome, now)) wentDown = this.#fail(permit, target, candidate.hasBackup, outcome, now);
    else this.breaker.dismissed(permit);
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
    for (const candidate of [...this.#retries, ...this.#firstTries]) {
      if (candidate.isQueued) candidate.waiter.reconsider(now);
      if (candidate.isQueued) this.#stayed++;
    }
    this.#stayed = undefined;
  }

  /** Starts as many waiting calls as may go. */
  admitWaiting(now: number): void {
    if (this.#admitting || this.queued === 0) return;
    this.#admitting = true;
    for (let candidate = this.#next(now); candidate; candidate = this.#next(now))
      candidate.waiter.admit(candidate, now);
    this.#admitting = false;
    this.#setAlarm(now);
  }

  onAlarm(now: number): void {
    this.admitWaiting(now);
  }

  #fail(permit: Permit, target: Target, hasBackup: boolean, outcome: Outcome, now: number): boolean {
    const before = this.breaker.state;
    this.breaker.failed(permit, target.breaker, hasBackup, now);
    const opened =
      this.breaker.state === "open" &&
      (before === "closed" || (before === "half-open" && target.breaker.cooldownMs !== undefined));
    if (opened) this.#announce(target, "open", outcome.reason);
    return opened;
  }

  #bench(target: Target, outcome: Outcome, now: number): boolean {
    const wasInUse = this.unusableUntil <= now;
    this.unusableUntil = now + UNUSABLE_MS;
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

  #queueFor(candidate: Candidate): Queue<Candidate> {
    return candidate.retryCost > 0 ? this.#retries : this.#firstTries;
  }

  #next(now: number): Candidate | undefined {
    const first = this.#ifDue(this.#firstTries.first, now);
    const retry = this.#ifDue(this.#retries.first, now);
    return first && (!retry || precedes(first, retry)) ? first : retry;
  }

  #ifDue(candidate: Candidate | undefined, now: number): Candidate | undefined {
    return this.#admitsAt(candidate, now) <= now ? candidate : undefined;
  }

  #setAlarm(now: number): void {
    this.#alarm.set(
      Math.min(this.#admitsAt(this.#firstTries.first, now), this.#admitsAt(this.#retries.first, now)),
      now,
    );
  }

  /** `Infinity` where only the end of another attempt can make room. */
  #admitsAt(candidate: Candidate | undefined, now: number): number {
    if (!candidate || this.running >= candidate.target.limits.concurrency) return Infinity;
    const healthyAt =
      this.breaker.state === "closed"
        ? this.#bucket.affordsAt(candidate.retryCost)
        : this.breaker.admitsAt(candidate.target.breaker, candidate.hasBackup);
    return Math.max(healthyAt, this.pausedUntil, this.pacer?.admitsAt(candidate.target, now) ?? -Infinity);
  }
}
