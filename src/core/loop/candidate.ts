import type { Waiter } from "../gate/waiter.js";
import type { Target } from "../target.js";

export interface CandidateOwner<T extends Target> {
  admit(candidate: Candidate<T>, now: number): void;
  reconsider(now: number): void;
}

/** How one call stands with one target. A call may queue as several candidates; the first admitted wins. */
export class Candidate<T extends Target = Target> implements Waiter {
  readonly target: T;
  readonly priority: number;
  arrival: number;
  heapIndex = -1;
  failures = 0;
  retryCost = 0;
  hasBackup = false;
  /** The end of this call's own backoff. */
  notBefore: number | undefined;
  /** `preferred` targets are worth a short wait; `passed` ones serve when no preferred one can. */
  standing: "preferred" | "passed" | "ruledOut" = "preferred";

  readonly #owner: CandidateOwner<T>;

  constructor(owner: CandidateOwner<T>, target: T, priority: number, arrival: number) {
    this.#owner = owner;
    this.target = target;
    this.priority = priority;
    this.arrival = arrival;
  }

  admit(now: number): void {
    this.#owner.admit(this, now);
  }

  reconsider(now: number): void {
    this.#owner.reconsider(now);
  }
}
