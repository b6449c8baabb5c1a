import { Alarm, type AlarmOwner } from "../../util/alarm.js";
import type { Clock } from "../../util/clock.js";
import type { Symptom } from "../evidence/history.js";
import type { Permit } from "../gate/permit.js";
import type { Target } from "../target.js";
import type { Candidate } from "./candidate.js";
import { type AttemptTimeout, type Interruption, interrupted, type Outcome } from "./outcome.js";
import type { Slot } from "./slot.js";

/** What an attempt does. It reports to its `Attempt`, and ends by calling `settle` or by being stopped. */
export interface Work<O extends Outcome> {
  /** A guess at how much of a streamed answer has come. */
  readonly outputTokens?: number | undefined;
  start(): void;
  /** For an attempt that was held: passes on what has come. */
  release?(): void;
  /** Lets go of everything at once and says how things stand. */
  stop(interruption: Interruption): O;
}

export interface AttemptOwner<T extends Target, O extends Outcome> {
  readonly clock: Clock;
  answering(attempt: Attempt<T, O>, now: number): void;
  /** The attempt has had its first output. */
  review(now: number): void;
  conclude(attempt: Attempt<T, O>, outcome: O, now: number): void;
  crash(error: unknown): void;
}

/** One try at one target, and the timeouts that watch it. */
export class Attempt<T extends Target = Target, O extends Outcome = Outcome> implements Slot<T>, AlarmOwner {
  readonly candidate: Candidate<T>;
  readonly permit: Permit;
  readonly waitMs: number;
  readonly isHedge: boolean;
  readonly symptom: Symptom | undefined;
  readonly movedBecause: string | undefined;
  /** Counts from 1. */
  readonly number: number;
  /** Its content is kept from the caller until `release`, so that a rival may still replace it. */
  isHeld = false;
  /** When its first content came, held or not. */
  outputAt: number | undefined;
  endedAt: number | undefined;
  outcome: O | undefined;

  readonly #owner: AttemptOwner<T, O>;
  #alarm: Alarm | undefined;
  #work: Work<O> | undefined;
  #outputTokens = 0;
  /** The latest sign of life; `Infinity` while silence is our own doing. */
  #heardAt: number | undefined;

  constructor(
    owner: AttemptOwner<T, O>,
    { candidate, permit, waitMs, isHedge, symptom, movedBecause }: Slot<T>,
    number: number,
  ) {
    this.#owner = owner;
    this.candidate = candidate;
    this.permit = permit;
    this.number = number;
    this.waitMs = waitMs;
    this.isHedge = isHedge;
    this.symptom = symptom;
    this.movedBecause = movedBecause;
  }

  get clock(): Clock {
    return this.#owner.clock;
  }

  get target(): T {
    return this.candidate.target;
  }

  get contentAt(): number | undefined {
    return this.permit.contentAt;
  }

  get outputTokens(): number {
    return this.#work?.outputTokens ?? this.#outputTokens;
  }

  get isHeard(): boolean {
    return this.#heardAt !== undefined;
  }

  run(work: Work<O>): void {
    this.#work = work;
    this.#setAlarm(this.clock.now());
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
    const isFirst = this.outputAt === undefined;
    this.outputAt ??= now;
    if (!this.isHeld) {
      this.#answering(now);
      this.target.gate.waiting.admit(now);
    }
    if (isFirst) this.#owner.review(now);
  }

  release(): void {
    if (!this.isHeld) return;
    this.isHeld = false;
    this.#work?.release?.();
  }

  /** Ends the attempt. Only the first outcome counts. */
  settle(outcome: O): void {
    if (this.outcome) return;
    const now = this.clock.now();
    this.outcome = outcome;
    this.endedAt = now;
    this.#outputTokens = this.outputTokens;
    this.#work = undefined;
    this.#alarm?.clear();
    if (outcome.verdict === "ok" && this.contentAt === undefined) this.#answering(now);
    this.#owner.conclude(this, outcome, now);
  }

  interrupt(interruption: Interruption): void {
    if (!this.outcome) this.settle(this.#stop(interruption));
  }

  /** The work has thrown, which ends the call. */
  crash(error: unknown): void {
    this.#owner.crash(error);
  }

  onAlarm(now: number): void {
    const timeout = TIMEOUTS.find((timeout) => this.#expiresAt(timeout) <= now);
    if (timeout) this.interrupt({ kind: "timeout", timeout, afterMs: this.target.timeouts[`${timeout}Ms`] });
    else this.#setAlarm(now);
  }

  /** Work that cannot even be stopped must still give its slot back. */
  #stop(interruption: Interruption): O {
    try {
      return this.#work?.stop(interruption) ?? (interrupted(interruption) as O);
    } catch (error) {
      return { ...interrupted({ kind: "internal_error", error }), final: "call" } as O;
    }
  }

  #answering(now: number): void {
    this.target.gate.answering(this.permit, now);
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
        return this.outputAt === undefined ? startedAt + timeouts.firstContentMs : Infinity;
      case "response":
        return this.#heardAt === undefined ? startedAt + timeouts.responseMs : Infinity;
      case "idle":
        return (this.#heardAt ?? Infinity) + timeouts.idleMs;
    }
  }
}

const TIMEOUTS: readonly AttemptTimeout[] = ["attempt", "firstContent", "response", "idle"];
