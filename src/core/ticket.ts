import type { HeapItem } from "./heap.js";
import type { Target } from "./target.js";

/** A call, as a queue sees it. */
export interface Waiter {
  /** It is this ticket's turn: the call must leave every queue and start an attempt. */
  admit(ticket: Ticket, now: number): void;
  /** The target has gone down: the call should think again about waiting for it. */
  reconsider(now: number): void;
}

/** One call's standing with one target. A call may queue with several tickets; the first admitted wins. */
export class Ticket<T extends Target = Target> implements HeapItem {
  readonly waiter: Waiter;
  readonly target: T;
  readonly priority: number;
  /** Breaks ties in priority: lower goes first. */
  arrival: number;
  heapIndex = -1;

  failures = 0;
  /** The end of this call's own backoff. */
  notBefore = 0;
  /** What the next attempt takes from the retry bucket. */
  retryCost = 0;
  /** The call has somewhere else to go. */
  hasBackup = false;
  /** `preferred` targets are worth a short wait; `passed` ones serve when no preferred one can. */
  standing: "preferred" | "passed" | "ruledOut" = "preferred";

  constructor(waiter: Waiter, target: T, priority: number, arrival: number) {
    this.waiter = waiter;
    this.target = target;
    this.priority = priority;
    this.arrival = arrival;
  }
}

export function precedes(a: Ticket, b: Ticket): boolean {
  return a.priority === b.priority ? a.arrival < b.arrival : a.priority > b.priority;
}
