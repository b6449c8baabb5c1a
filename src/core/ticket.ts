import type { CallTerms } from "./job.js";
import type { Queued } from "./queue.js";
import type { Target } from "./target.js";

/** A call, as a queue sees it. */
export interface Waiter {
  /** It is this ticket's turn: the call must leave every queue and start an attempt. */
  admit(ticket: Ticket, now: number): void;
  /** The target has gone down: the call should think again about waiting for it. */
  reconsider(now: number): void;
}

/** One call's standing with one target. A call may queue with several tickets; the first admitted wins. */
export class Ticket<T extends Target = Target> implements Queued<Ticket> {
  readonly waiter: Waiter;
  readonly target: T;
  /** The same call's ticket for its next target. */
  readonly sibling: Ticket<T> | undefined;
  readonly priority: number;
  arrival: number;
  isQueued = false;
  ahead: Ticket | undefined;
  behind: Ticket | undefined;

  failures = 0;
  /** The end of this call's own backoff. */
  notBefore: number | undefined;
  /** What the next attempt takes from the retry bucket. */
  retryCost = 0;
  /** The call has somewhere else to go. */
  hasBackup = false;
  /** `preferred` targets are worth a short wait; `passed` ones serve when no preferred one can. */
  standing: "preferred" | "passed" | "ruledOut" = "preferred";

  /** A ticket for each of the call's targets. Returns the first. */
  static chain<T extends Target>(waiter: Waiter, terms: CallTerms<T>, priority: number, arrival: number): Ticket<T> {
    const { targets, firstRank = 0 } = terms;
    let ticket: Ticket<T> | undefined;
    for (let index = targets.length - 1; index >= 0; index--) {
      ticket = new Ticket(waiter, targets[index] as T, priority, arrival, ticket);
      if (ticket.target.rank < firstRank) ticket.standing = "passed";
    }
    return ticket as Ticket<T>;
  }

  constructor(waiter: Waiter, target: T, priority: number, arrival: number, sibling: Ticket<T> | undefined) {
    this.waiter = waiter;
    this.target = target;
    this.sibling = sibling;
    this.priority = priority;
    this.arrival = arrival;
  }
}
