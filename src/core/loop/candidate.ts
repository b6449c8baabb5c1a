import type { AnswerKind } from "../evidence/history.js";
import type { Waiter } from "../gate/waiter.js";
import type { Target } from "../target.js";

export interface CandidateOwner<T extends Target> {
  admit(candidate: Candidate<T>, now: number): void;
  reconsider(now: number): void;
}

/** What all the candidates of one call have in common. */
export interface Applicant {
  readonly priority: number;
  readonly arrival: number;
  readonly tenant: string | undefined;
  /** Absent for a call that can have no rival, and so makes a poor probe of a target that is ill. */
  readonly probeKind: AnswerKind | undefined;
}

/** How one call stands with one target. A call may queue as several candidates; the first admitted wins. */
export class Candidate<T extends Target = Target> implements Waiter {
  readonly target: T;
  readonly priority: number;
  readonly tenant: string | undefined;
  readonly probeKind: AnswerKind | undefined;
  round: number | undefined;
  arrival: number;
  heapIndex = -1;
  failures = 0;
  /** Those of the failures that were answers, which the call turned down. */
  rejections = 0;
  lastFailure: string | undefined;
  failingSince: number | undefined;
  retryCost = 0;
  hasBackup = false;
  /** The end of this call's own backoff. */
  notBefore: number | undefined;
  /** A wait that the target asked of this call, which ends early if a later call is answered. */
  advice: { readonly givenAt: number; readonly until: number } | undefined;
  /** `preferred` targets are worth a short wait; `passed` ones serve when no preferred one can. */
  standing: "preferred" | "passed" | "ruledOut" = "preferred";

  readonly #owner: CandidateOwner<T>;

  constructor(owner: CandidateOwner<T>, target: T, { priority, arrival, tenant, probeKind }: Applicant) {
    this.#owner = owner;
    this.target = target;
    this.priority = priority;
    this.arrival = arrival;
    this.tenant = tenant;
    this.probeKind = probeKind;
  }

  admit(now: number): void {
    this.#owner.admit(this, now);
  }

  reconsider(now: number): void {
    this.#owner.reconsider(now);
  }
}
