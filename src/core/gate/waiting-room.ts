import { Alarm, type AlarmOwner } from "../../util/alarm.js";
import type { Clock } from "../../util/clock.js";
import type { Pacer } from "../pacing/pacer.js";
import type { Breaker } from "./breaker.js";
import { Lanes } from "./lanes.js";
import { isQueued } from "./queue.js";
import { precedes, Rounds } from "./turn-order.js";
import type { Waiter } from "./waiter.js";

/** What a waiting room needs to know of its target. */
export interface Entrance {
  readonly clock: Clock;
  readonly breaker: Breaker;
  readonly pacer: Pacer | undefined;
  /** When the target's health and rate would let the waiter start. */
  opensAt(waiter: Waiter, now: number): number;
}

/** The calls that wait for one target, and the order in which they are let in. */
export class WaitingRoom implements AlarmOwner {
  readonly clock: Clock;
  readonly lanes = new Lanes();
  readonly rounds = new Rounds();
  size = 0;

  readonly #entrance: Entrance;
  readonly #alarm = new Alarm(this);
  #admitting = false;
  /** While the breaker is open, the newest call to wait that has never failed here. */
  #freshest: Waiter | undefined;

  constructor(entrance: Entrance) {
    this.#entrance = entrance;
    this.clock = entrance.clock;
  }

  /** Whether the waiter may start now, without overtaking anyone. */
  admits(waiter: Waiter, now: number): boolean {
    const lane = this.lanes.for(waiter.target.limits);
    const ahead = waiter.retryCost > 0 ? lane.queued : lane.firstTries.size;
    return ahead === 0 && this.#admitsAt(waiter, now) <= now;
  }

  /** How many would be served before the waiter, were it to wait. */
  countAhead(waiter: Waiter): number {
    const lane = this.lanes.for(waiter.target.limits);
    const { priority, arrival } = waiter;
    return lane.stayed ?? lane.firstTries.countAhead({ priority, round: this.rounds.peek(waiter), arrival });
  }

  add(waiter: Waiter, now: number): void {
    const queue = this.lanes.for(waiter.target.limits).queueFor(waiter);
    this.rounds.assign(waiter);
    const isFreshest = waiter.failures === 0 && waiter.arrival > (this.#freshest?.arrival ?? -1);
    if (isFreshest && this.#entrance.breaker.state !== "closed") this.#freshest = waiter;
    queue.add(waiter);
    this.size++;
    if (queue.first === waiter) this.#setAlarm(now);
  }

  remove(waiter: Waiter, now: number): void {
    const queue = this.lanes.for(waiter.target.limits).queueFor(waiter);
    const wasFirst = queue.first === waiter;
    queue.remove(waiter);
    if (this.#freshest === waiter) this.#freshest = undefined;
    this.size--;
    if (wasFirst && !this.#admitting) this.#setAlarm(now);
  }

  /** The time of the next turn may have changed. */
  reschedule(now: number): void {
    if (!this.#admitting && this.size > 0) this.#setAlarm(now);
  }

  /** Asks every waiting call whether it still wants to wait. */
  reconsider(now: number): void {
    for (const lane of this.lanes.all) {
      if (lane.stayed !== undefined) continue;
      lane.stayed = 0;
      for (const waiter of [...lane.retries.toArray(), ...lane.firstTries.toArray()]) {
        if (isQueued(waiter)) waiter.reconsider(now);
        if (isQueued(waiter)) lane.stayed++;
      }
      lane.stayed = undefined;
    }
  }

  /** Starts as many waiting calls as may go. */
  admit(now: number): void {
    if (this.#admitting || this.size === 0) return;
    this.#admitting = true;
    for (let waiter = this.#next(now); waiter; waiter = this.#next(now)) waiter.admit(now);
    this.#admitting = false;
    this.#setAlarm(now);
  }

  onAlarm(now: number): void {
    this.admit(now);
  }

  /** The first of each queue. */
  #heads(): Waiter[] {
    const heads: Waiter[] = [];
    for (const { firstTries, retries } of this.lanes.all) {
      if (firstTries.first) heads.push(firstTries.first);
      if (retries.first) heads.push(retries.first);
    }
    return heads;
  }

  #next(now: number): Waiter | undefined {
    // A probe that has failed before may fail for reasons of its own.
    const probe = this.#entrance.breaker.state !== "closed" && this.#freshest;
    if (probe && this.#admitsAt(probe, now) <= now) return probe;
    let next: Waiter | undefined;
    for (const head of this.#heads())
      if ((!next || precedes(head, next)) && this.#admitsAt(head, now) <= now) next = head;
    return next;
  }

  #setAlarm(now: number): void {
    this.#alarm.set(
      this.#heads().reduce((at, head) => Math.min(at, this.#admitsAt(head, now)), Infinity),
      now,
    );
  }

  /** A call may pass one in another lane only while that one is held by a limit that the two do not share. */
  #wouldOvertake(waiter: Waiter, now: number): boolean {
    if (this.lanes.all.length < 2) return false;
    const own = this.lanes.for(waiter.target.limits);
    const turn = { priority: waiter.priority, round: this.rounds.peek(waiter), arrival: waiter.arrival };
    return this.lanes.all.some((lane) => {
      const ahead = lane.firstTries.first;
      if (lane === own || !ahead || !precedes(ahead, turn)) return false;
      return this.lanes.hasRoom(lane.limits) && !this.#entrance.pacer?.holdsApart(ahead.target, waiter.target, now);
    });
  }

  /** `Infinity` where only the start or the end of another attempt can make room. */
  #admitsAt(waiter: Waiter, now: number): number {
    if (!this.lanes.hasRoom(waiter.target.limits) || this.#wouldOvertake(waiter, now)) return Infinity;
    return this.#entrance.opensAt(waiter, now);
  }
}
