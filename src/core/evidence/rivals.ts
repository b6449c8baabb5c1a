import type { Candidate } from "../loop/candidate.js";
import { bestFirst } from "../loop/pool-rules.js";
import { canStart } from "../loop/select-target.js";
import type { Target } from "../target.js";
import type { Observation } from "./observation.js";

/** Where one call can send a rival. */
export class Rivals<T extends Target> {
  readonly #candidates: readonly Candidate<T>[];
  readonly #observations: readonly Observation<T>[];
  readonly #maxAttempts: number;

  /** `observations` is the call's own list, which grows with its attempts. */
  constructor(candidates: readonly Candidate<T>[], observations: readonly Observation<T>[], maxAttempts: number) {
    this.#candidates = candidates;
    this.#observations = observations;
    this.#maxAttempts = maxAttempts;
  }

  hasWellOther(now: number): boolean {
    return this.#free.some(({ target }) => target.gate.isWell(now));
  }

  /** Another target that is well, or failing that for a silent attempt, a better one that is due a probe, or its own. */
  for({ attempt, symptom }: Observation<T>, now: number): Candidate<T> | undefined {
    const sent = this.#observations.filter(({ attempt }) => attempt.isHedge).length;
    if (this.#observations.length >= this.#maxAttempts || sent >= this.#maxAttempts / 2) return undefined;
    const free = this.#free;
    const well = free.filter(({ target }) => target.gate.isWell(now)).sort(bestFirst);
    if (well.length > 0 || symptom !== "silent") return well.find((other) => canStart(other, now));
    // Where every call is stuck at a backup, nothing else would find that a better target is back.
    const dueForProbe = free.filter(
      ({ target: { rank, gate }, probeKind }) =>
        rank < attempt.target.rank && gate.unusableUntil <= now && !gate.evidence.turnsAway(probeKind, now),
    );
    return [...dueForProbe, attempt.candidate].find((each) => each.standing !== "ruledOut" && canStart(each, now));
  }

  /** The targets that the call may still use, and has no attempt running at. */
  get #free(): Candidate<T>[] {
    const isBusyWith = (candidate: Candidate<T>) =>
      this.#observations.some(({ attempt }) => attempt.candidate === candidate && !attempt.outcome);
    return this.#candidates.filter((other) => other.standing !== "ruledOut" && !isBusyWith(other));
  }
}
