import type { AnswerKind } from "../evidence/history.js";
import { nextArrival } from "../gate/turn-order.js";
import type { Waiter } from "../gate/waiter.js";
import type { Target } from "../target.js";

export interface CandidateOwner<T extends Target> {
  admit(candidate: Candidate<T>, now: number): void;
  reconsider(now: number): void;
}

/** What all the candidates of one call have in common. */
interface CallTraits {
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

  constructor(owner: CandidateOwner<T>, target: T, { priority, arrival, tenant, probeKind }: CallTraits) {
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

/** The part of a call's terms that its candidates are made from. */
interface CandidateTerms<T extends Target> {
  readonly targets: readonly T[];
  readonly firstRank?: number | undefined;
  readonly tenant?: string | undefined;
  readonly experiments?: { readonly kind: AnswerKind; readonly allowsRivals: boolean } | undefined;
}

/** A call's candidates, in order of rank. */
export function candidatesFor<T extends Target>(
  owner: CandidateOwner<T>,
  { targets, firstRank = 0, tenant, experiments }: CandidateTerms<T>,
  priority: number,
): Candidate<T>[] {
  const probeKind = experiments?.allowsRivals ? experiments.kind : undefined;
  const traits = { priority, arrival: nextArrival(), tenant, probeKind };
  const candidates = targets.map((target) => new Candidate(owner, target, traits));
  for (const candidate of candidates) if (candidate.target.rank < firstRank) candidate.standing = "passed";
  return candidates;
}
