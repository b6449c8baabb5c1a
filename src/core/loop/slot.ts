import type { Clock } from "../../util/clock.js";
import type { Symptom } from "../evidence/history.js";
import type { Permit } from "../gate/permit.js";
import type { Target } from "../target.js";
import type { Candidate } from "./candidate.js";

/** A call's slot at a target, which becomes an attempt if its preparation says so. */
export interface Slot<T extends Target> {
  readonly candidate: Candidate<T>;
  readonly permit: Permit;
  /** How long the call waited for it. */
  readonly waitMs: number;
  /** It is for a rival to another attempt. */
  readonly isHedge: boolean;
  /** It is for an experiment on an attempt that departed in this way. */
  readonly symptom: Symptom | undefined;
  /** Why it is at a lesser target than the call's first. */
  readonly movedBecause: string | undefined;
}

/** Takes a slot, for a call whose best target is `first`. A `rival` is a hedge, or an experiment on that symptom. */
export function takeSlot<T extends Target>(
  candidate: Candidate<T>,
  first: Candidate<T>,
  rival: Symptom | "hedge" | undefined,
  waitingSince: number,
  now: number,
): Slot<T> {
  return {
    candidate,
    movedBecause: candidate.target.rank > first.target.rank ? (rival ?? whyPassed(first, now)) : undefined,
    permit: candidate.target.gate.enter(candidate, now),
    waitMs: rival ? 0 : now - waitingSince,
    isHedge: rival !== undefined,
    symptom: rival === "hedge" ? undefined : rival,
  };
}

function whyPassed({ target: { gate }, standing, lastFailure }: Candidate, now: number): string {
  if (lastFailure) return gate.evidence.symptom ?? lastFailure;
  if (standing !== "preferred") return standing === "passed" ? "sdk_retry" : "skipped";
  const health = gate.health(now);
  if (health === "closed") return gate.paused.until > now ? "paused" : "busy";
  return health === "open" || health === "half-open" ? "circuit_open" : health;
}

const NONE: readonly never[] = [];

/** The slots that a call holds while their attempts are being prepared. */
export class PendingSlots<T extends Target> {
  #slots: readonly Slot<T>[] = NONE;

  get size(): number {
    return this.#slots.length;
  }

  get first(): Slot<T> | undefined {
    return this.#slots[0];
  }

  add(slot: Slot<T>): void {
    this.#slots = this.size === 0 ? [slot] : [...this.#slots, slot];
  }

  /** Returns whether the call still wanted it. */
  remove(slot: Slot<T>): boolean {
    if (!this.#slots.includes(slot)) return false;
    this.#slots = this.size === 1 ? NONE : this.#slots.filter((other) => other !== slot);
    return true;
  }

  /** Gives them all back. */
  cancel(clock: Clock): void {
    const cancelled = this.#slots;
    this.#slots = NONE;
    for (const { candidate, permit } of cancelled) {
      const now = clock.now();
      candidate.target.gate.release(permit, now);
      candidate.target.gate.waiting.admit(now);
    }
  }
}
