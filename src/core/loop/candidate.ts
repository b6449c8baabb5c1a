import type { Queued } from "../gate/queue.js";
import type { Target } from "../target.js";
import type { CallTerms } from "./job.js";

/** A call, as a queue sees it. */
export interface Waiter {
  /** It is this candidate's turn: the call must leave every queue and start an attempt. */
  admit(candidate: Candidate, now: number): void;
  /** The target has gone down: the call should think again about waiting for it. */
  reconsider(now: number): void;
}

/** One call's standing with one target. A call may queue with several candidates; the first admitted wins. */
export class Candidate<T extends Target = Target> implements Queued<Candidate> {
  readonly waiter: Waiter;
  readonly target: T;
  /** The same call's candidate for its next target. */
  readonly sibling: Candidate<T> | undefined;
  readonly priority: number;
  arrival: number;
  isQueued = false;
  ahead: Candidate | undefined;
  behind: Candidate | undefined;

  failures = 0;
  /** The end of this call's own backoff. */
  notBefore: number | undefined;
  /** What the next attempt takes from the retry bucket. */
  retryCost = 0;
  /** The call has somewhere else to go. */
  hasBackup = false;
  /** `preferred` targets are worth a short wait; `passed` ones serve when no preferred one can. */
  standing: "preferred" | "passed" | "ruledOut" = "preferred";

  /** A candidate for each of the call's targets. Returns the first. */
  static chain<T extends Target>(waiter: Waiter, terms: CallTerms<T>, priority: number, arrival: number): Candidate<T> {
    const { targets, firstRank = 0 } = terms;
    let candidate: Candidate<T> | undefined;
    for (let index = targets.length - 1; index >= 0; index--) {
      candidate = new Candidate(waiter, targets[index] as T, priority, arrival, candidate);
      if (candidate.target.rank < firstRank) candidate.standing = "passed";
    }
    return candidate as Candidate<T>;
  }

  constructor(waiter: Waiter, target: T, priority: number, arrival: number, sibling: Candidate<T> | undefined) {
    this.waiter = waiter;
    this.target = target;
    this.sibling = sibling;
    this.priority = priority;
    this.arrival = arrival;
  }
}
