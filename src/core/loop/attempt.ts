import { Alarm, type AlarmOwner } from "../../util/alarm.js";
import type { Clock } from "../../util/clock.js";
import type { Permit } from "../gate/breaker.js";
import type { Target } from "../target.js";
import type { Candidate } from "./candidate.js";
import type { AttemptTimeout, Interruption, Outcome } from "./outcome.js";

/** What an attempt does. It reports to its `Attempt`, and ends by calling `settle` or by being stopped. */
export interface Work<O extends Outcome> {
  start(): void;
  /** Lets go of everything at once and says how things stand. */
  stop(interruption: Interruption): O;
}

export interface AttemptOwner<T extends Target, O extends Outcome> {
  readonly clock: Clock;
  answering(attempt: Attempt<T, O>, now: number): void;
  conclude(attempt: Attempt<T, O>, outcome: O, now: number): void;
}

/** One try at one target, and the timeouts that watch it. */
export class Attempt<T extends Target = Target, O extends Outcome = Outcome> implements AlarmOwner {
  readonly candidate: Candidate<T>;
  readonly permit: Permit;
  /** Counts from 1. */
  readonly number: number;
  /** How long the call waited before this attempt. */
  readonly waitMs: number;
  /** It is a rival to an attempt that was slow. */
  readonly isHedge: boolean;
  contentAt: number | undefined;
  endedAt: number | undefined;
  outcome: O | undefined;

  readonly #owner: AttemptOwner<T, O>;
  #alarm: Alarm | undefined;
  #work: Work<O> | undefined;
  /** The latest sign of life; `Infinity` while silence is our own doing. */
  #heardAt: number | undefined;

  constructor(
    owner: AttemptOwner<T, O>,
    candidate: Candidate<T>,
    permit: Permit,
    number: number,
    waitMs: number,
    isHedge: boolean,
  ) {
    this.#owner = owner;
    this.candidate = candidate;
    this.permit = permit;
    this.number = number;
    this.waitMs = waitMs;
    this.isHedge = isHedge;
  }

  get clock(): Clock {
    return this.#owner.clock;
  }

  get target(): T {
    return this.candidate.target;
  }

  run(work: Work<O>): void {
    this.#work = work;
    this.#setAlarm(this.permit.startedAt);
    work.start();
  }

  /** The request is on its way, and from now on has its chance to be refused. */
  sent(): void {
    if (this.permit.pace && !this.outcome) this.target.gate.sent(this.permit, this.clock.now());
  }

  /** A sign of life: starts the idle timeout afresh. */
  heard(): void {
    this.#heardAt = this.clock.now();
  }

  /** We have stopped reading, so silence means nothing until the next `heard`. */
  suspendIdle(): void {
    this.#heardAt = Infinity;
  }

  /** The answer has begun. */
  content(): void {
    if (this.contentAt !== undefined || this.outcome) return;
    const now = this.clock.now();
    this.#answering(now);
    this.target.gate.admitWaiting(now);
  }

  /** Ends the attempt. Only the first outcome counts. */
  settle(outcome: O): void {
    if (this.outcome) return;
    const now = this.clock.now();
    this.outcome = outcome;
    this.endedAt = now;
    this.#work = undefined;
    this.#alarm?.clear();
    if (outcome.verdict === "ok" && this.contentAt === undefined) this.#answering(now);
    this.#owner.conclude(this, outcome, now);
  }

  interrupt(interruption: Interruption): void {
    if (this.#work) this.settle(this.#work.stop(interruption));
  }

  onAlarm(now: number): void {
    const timeout = TIMEOUTS.find((timeout) => this.#expiresAt(timeout) <= now);
    if (timeout) this.interrupt({ kind: "timeout", timeout, afterMs: this.target.timeouts[`${timeout}Ms`] });
    else this.#setAlarm(now);
  }

  #answering(now: number): void {
    this.contentAt = now;
    this.target.gate.answering(this.permit, this.target, now);
    this.#owner.answering(this, now);
  }

  /** It rings at least once in every idle period and then moves itself, so a sign of life never has to move it. */
  #setAlarm(now: number): void {
    const at = Math.min(
      this.#expiresAt("attempt"),
      this.#expiresAt("firstContent"),
      this.#expiresAt("response"),
      this.#expiresAt("idle"),
      now + this.target.timeouts.idleMs,
    );
    if (at !== Infinity) this.#alarm ??= new Alarm(this);
    this.#alarm?.set(at, now);
  }

  #expiresAt(timeout: AttemptTimeout): number {
    const { timeouts } = this.target;
    const { startedAt } = this.permit;
    switch (timeout) {
      case "attempt":
        return startedAt + timeouts.attemptMs;
      case "firstContent":
        return this.contentAt === undefined ? startedAt + timeouts.firstContentMs : Infinity;
      case "response":
        return this.#heardAt === undefined ? startedAt + timeouts.responseMs : Infinity;
      case "idle":
        return (this.#heardAt ?? Infinity) + timeouts.idleMs;
    }
  }
}

const TIMEOUTS: readonly AttemptTimeout[] = ["attempt", "firstContent", "response", "idle"];
