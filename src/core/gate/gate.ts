import type { Clock } from "../../util/clock.js";
import { Evidence } from "../evidence/evidence.js";
import type { Symptom } from "../evidence/history.js";
import type { Failure, Outcome } from "../loop/outcome.js";
import type { LimitReading } from "../pacing/load.js";
import { Pacer } from "../pacing/pacer.js";
import { RetryBucket } from "../retry/retry-bucket.js";
import { Breaker, type BreakerState } from "./breaker.js";
import { isUnhealthy } from "./health.js";
import { InFlight } from "./in-flight.js";
import { Onset } from "./onset.js";
import { hintOf, Pause } from "./pause.js";
import type { Permit } from "./permit.js";
import type { Waiter } from "./waiter.js";
import { type Entrance, WaitingRoom } from "./waiting-room.js";

const UNUSABLE_MS = 60_000;
/** How much each attempt moves the share that is failing. */
const FAILING_LEARNING_RATE = 0.2;

/**
 * A target's breaker's state, `unusable` while it is being skipped for a minute, or how it has been shown to be ill:
 * `silent`, `slow`, `refusing` or `rejected`.
 */
export type HealthState = BreakerState | "unusable" | Symptom;

/** A change in a target's health. */
export interface HealthEvent {
  readonly target: string;
  readonly state: HealthState;
  /** The failure behind the change. */
  readonly reason?: string | undefined;
}

/** The state that all calls to one target share, and the queues in which they wait for it. */
export class Gate implements Entrance {
  readonly clock: Clock;
  readonly breaker = new Breaker();
  readonly evidence: Evidence = new Evidence(() =>
    this.#announce(this.health(this.clock.now()), this.evidence.reportedSymptom),
  );
  readonly waiting: WaitingRoom;
  readonly paused = new Pause();
  /** Absent until there is a reason to pace, unless the gate was made with one. */
  pacer: Pacer | undefined;
  running = 0;
  startedAt = -Infinity;
  answeredAt = -Infinity;
  throttledAt = -Infinity;
  /** The latest start of an attempt that has been answered. */
  provenAt = -Infinity;
  /** Of the latest attempts. */
  failingShare = 0;
  /** When the latest attempt failed with no answer begun, how long that took, and the wait that it asked for. */
  latestFailure = { at: -Infinity, tookMs: 0, hintMs: 0 };
  unusableUntil = -Infinity;

  readonly #onHealth: (event: HealthEvent) => void;
  readonly #bucket = new RetryBucket();
  readonly #inFlight = new InFlight();
  #name = "";
  #onset: Onset | undefined;

  constructor(clock: Clock, onHealth: (event: HealthEvent) => void, pacer?: Pacer) {
    this.pacer = pacer;
    this.clock = clock;
    this.#onHealth = onHealth;
    this.waiting = new WaitingRoom(this);
  }

  get queued(): number {
    return this.waiting.size;
  }

  /** The starts of the running attempts whose answers have not begun. */
  get awaited(): number[] {
    return ([...this.#inFlight] as Permit[]).flatMap(({ startedAt, contentAt }) =>
      contentAt === undefined ? startedAt : [],
    );
  }

  health(now: number): HealthState {
    if (this.unusableUntil > now) return "unusable";
    return this.breaker.state === "closed" ? (this.evidence.reportedSymptom ?? "closed") : this.breaker.state;
  }

  /** Nothing is known against the target. It may still be busy: see `waiting.admits`. */
  isWell(now: number): boolean {
    return this.unusableUntil <= now && this.breaker.state === "closed" && !this.evidence.symptom;
  }

  /** The latest start of an attempt that was answered, or has stood for longer than a refusal takes. */
  gotThroughAt(now: number): number {
    return Math.max(this.provenAt, this.#unrefusedAt(now));
  }

  /** How long an attempt has hung, of those sent since the latest answer. */
  hangingMs(now: number): number {
    return Math.max(0, now - this.#inFlight.earliestAfter(this.answeredAt));
  }

  opensAt({ target, retryCost, hasBackup }: Waiter, now: number): number {
    const healthyAt =
      this.breaker.state === "closed"
        ? this.#bucket.affordsAt(retryCost)
        : this.breaker.admitsAt(target.breaker, hasBackup);
    return Math.max(healthyAt, this.paused.until, this.pacer?.admitsAt(target, now) ?? -Infinity);
  }

  /** The configuration has changed, and with it perhaps the limits that calls will bring. */
  reconfigured(): void {
    for (const lane of this.waiting.lanes.all) lane.reconfigured();
    this.pacer?.setLimits.reconfigured();
  }

  /** While the target is down for this waiter, the earliest that it could be back. A busy target is not down. */
  downUntil(waiter: Waiter, now: number): number | undefined {
    if (this.breaker.state !== "closed") return Math.max(now, this.paused.until, this.breaker.shutUntil());
    if (this.paused.until > now) return this.paused.until;
    const isSpent = this.#bucket.affordsAt(waiter.retryCost) > now || this.pacer?.isExhausted(waiter.target, now);
    return isSpent ? now : undefined;
  }

  /** Whether the target is paused but well: we have got through since its previous pause, or another client uses it. */
  isPausedButWell(now: number): boolean {
    if (this.paused.until <= now || this.breaker.state !== "closed") return false;
    return (
      Math.max(this.answeredAt, this.gotThroughAt(now)) > this.paused.previousAt || this.pacer?.isContested === true
    );
  }

  /** The earliest that the target's rate limits allow the waiter's turn, when it shares the queue out with `peers` others. */
  turnAt(waiter: Waiter, peers: number, now: number): number {
    return this.pacer?.turnAt(waiter.target, this.waiting.countAhead(waiter) / (1 + peers), now) ?? now;
  }

  /** Takes a slot. */
  enter(waiter: Waiter, now: number): Permit {
    const { target, retryCost } = waiter;
    const before = this.breaker.state;
    const lane = this.waiting.lanes.for(target.limits);
    const place = this.breaker.nextPlace();
    const permit = {
      waiter,
      lane,
      configuration: lane.configuration,
      place,
      startedAt: now,
      pace: this.pacer?.start(target, now),
      contentAt: undefined,
      older: undefined,
      newer: undefined,
    };
    this.#name = target.name;
    this.#inFlight.add(permit);
    this.waiting.rounds.serve(waiter, this.queued > 0);
    this.evidence.started(now);
    this.breaker.start(permit, target.breaker);
    lane.running++;
    this.running++;
    this.startedAt = now;
    if (retryCost > 0 && before === "closed") this.#bucket.spend(retryCost, now);
    // Adaptive probes come about once a second; announcing each would be noise.
    if (before === "open" && target.breaker.cooldownMs !== undefined) this.#announce("half-open");
    return permit;
  }

  /** The attempt has been written to its connection. */
  sent({ pace }: Permit, now: number): void {
    if (!pace) return;
    this.pacer?.sent(pace, now);
    this.waiting.reschedule(now);
  }

  /** The attempt's response has said how the target's rate limits stand. */
  limitsRead({ pace }: Permit, readings: readonly LimitReading[], now: number): void {
    if (pace && this.pacer?.read(pace, readings, now)) this.waiting.reconsider(now);
    this.waiting.reschedule(now);
  }

  /** The attempt's answer has begun. */
  answering(permit: Permit, now: number): void {
    permit.contentAt = this.answeredAt = now;
    this.provenAt = Math.max(this.provenAt, permit.startedAt);
    this.failingShare *= 1 - FAILING_LEARNING_RATE;
    this.unusableUntil = -Infinity;
    if (this.#onset?.isEndedBy(permit, now)) this.#onset = undefined;
    this.evidence.answered(permit.startedAt, now);
    if (permit.pace) this.pacer?.accepted(permit.pace);
    if (this.breaker.state === "closed") return;
    this.breaker.answering(permit, permit.waiter.target.breaker, now);
    if ((this.breaker.state as BreakerState) !== "closed") return;
    if (this.queued > 0) this.#startSlowly();
    this.#announce(this.health(now));
  }

  /** Gives back a slot from which nothing was sent, and all that was counted for it. */
  release(permit: Permit, now: number): void {
    permit.lane.leave(permit.configuration);
    this.running--;
    this.#inFlight.remove(permit);
    if (permit.pace) this.pacer?.refund(permit.pace, now);
    this.breaker.dismissed(permit);
  }

  /** Gives back a slot, and learns from its outcome. Returns whether the target has just gone down. */
  leave(permit: Permit, outcome: Outcome, now: number): boolean {
    permit.lane.leave(permit.configuration);
    this.running--;
    this.#inFlight.remove(permit);
    if (permit.pace) this.pacer?.end(permit.pace, outcome, permit.waiter.failures === 0, now);
    if (outcome.verdict === "ok") {
      this.breaker.succeeded(permit);
      this.#bucket.earn();
      return false;
    }
    let wentDown = false;
    if (outcome.reason !== "lost_race" && permit.contentAt === undefined)
      this.latestFailure = { at: now, tookMs: now - permit.startedAt, hintMs: outcome.retryAfterMs ?? 0 };
    // An illness is watched by probes of its own.
    const isExplained = outcome.reason === "lost_race" && this.evidence.wasIllSince(permit.startedAt);
    if (!isExplained && isUnhealthy(permit, outcome, this, now)) wentDown = this.#fail(permit, outcome, now);
    else this.breaker.dismissed(permit);
    if (outcome.verdict === "throttled") {
      this.throttledAt = now;
      this.waiting.rounds.returned(permit.waiter);
      this.pacer ??= new Pacer();
    }
    if (outcome.verdict === "unusable") return this.#markUnusable(outcome, now);
    return (hintOf(outcome) === "binds" && this.pause(outcome.retryAfterMs ?? 0, now)) || wentDown;
  }

  /** The target has asked everyone to stay away. Returns whether that is worth telling those who wait. */
  pause(ms: number, now: number): boolean {
    if (now + ms <= Math.max(now, this.paused.until)) return false;
    this.#startSlowly();
    return this.paused.extend(ms, now);
  }

  #unrefusedAt(now: number): number {
    return this.#inFlight.latestBefore(now - 2 * this.latestFailure.tookMs);
  }

  #fail(permit: Permit, failure: Failure, now: number): boolean {
    const { target } = permit.waiter;
    const before = this.breaker.state;
    // A second claim, within a first that a probe has disproved, is an ordinary failure.
    const isNewClaim = hintOf(failure) === "claim" && now >= this.paused.claimedUntil;
    if (isNewClaim) this.paused.claimedUntil = now + (failure.retryAfterMs ?? 0);
    this.failingShare += FAILING_LEARNING_RATE * (1 - this.failingShare);
    this.#onset ??= new Onset(now);
    const isDoubtful = this.#onset.leavesDoubt(permit, this.#unrefusedAt(now), now);
    this.breaker.failed(permit, isNewClaim ? "always" : isDoubtful ? "never" : "by run", now);
    const opened =
      this.breaker.state === "open" &&
      (before === "closed" || (before === "half-open" && target.breaker.cooldownMs !== undefined));
    if (opened) this.#announce("open", failure.reason);
    return opened;
  }

  #markUnusable(failure: Failure, now: number): boolean {
    const wasInUse = this.unusableUntil <= now;
    this.unusableUntil = now + UNUSABLE_MS;
    if (wasInUse) this.#announce("unusable", failure.reason);
    return wasInUse;
  }

  #startSlowly(): void {
    this.pacer ??= new Pacer();
    this.pacer.startSlowly();
  }

  #announce(state: HealthState, reason?: string): void {
    // Later, so that a listener never sees, or calls into, a gate in the middle of a change.
    queueMicrotask(() => this.#onHealth({ target: this.#name, state, reason }));
  }
}
