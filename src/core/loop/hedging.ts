import type { AnswerKind } from "../evidence/history.js";
import type { Target } from "../target.js";
import type { Candidate } from "./candidate.js";
import { canStart } from "./select-target.js";

/** One hedge for every twenty calls is 5%. */
const CALLS_PER_HEDGE = 20;
const MOST_SAVED_HEDGES = 20;
/** A target that throttled anyone this recently has no room for spare attempts. */
const THROTTLE_MEMORY_MS = 5000;
/** Clear of the 90th percentile, so that ordinary spread uses no budget. */
const SLOW_OVER_P90 = 1.25;
const FEWEST_SAMPLES = 20;

/** Keeps hedges within their share of calls. The first is an advance, so that a process with few calls gets one. */
export class HedgeBudget {
  #credit = CALLS_PER_HEDGE;
  #advance = CALLS_PER_HEDGE;

  earn(): void {
    if (this.#advance > 0) this.#advance--;
    else this.#credit = Math.min(this.#credit + 1, MOST_SAVED_HEDGES * CALLS_PER_HEDGE);
  }

  take(): boolean {
    if (this.#credit < CALLS_PER_HEDGE) return false;
    this.#credit -= CALLS_PER_HEDGE;
    return true;
  }
}

/** When one kind of call gets a rival attempt, and where. */
export class Hedging {
  readonly budget: HedgeBudget;
  readonly #setDelayMs: number | undefined;
  readonly #kind: AnswerKind;

  constructor(budget: HedgeBudget, setDelayMs: number | undefined, kind: AnswerKind = "whole") {
    this.budget = budget;
    this.#setDelayMs = setDelayMs;
    this.#kind = kind;
  }

  delayMs({ gate }: Target): number {
    const { waitMs } = gate.evidence.history(this.#kind);
    return this.#setDelayMs ?? (waitMs.count < FEWEST_SAMPLES ? Infinity : SLOW_OVER_P90 * waitMs.at(0.9));
  }

  /** A healthy target with room to spare: another if there is one, else the slow attempt's own. */
  rivalFor<T extends Target>(
    slow: Candidate<T>,
    candidates: readonly Candidate<T>[],
    now: number,
  ): Candidate<T> | undefined {
    const rival = [...candidates.filter((other) => other !== slow), slow].find((candidate) => {
      const { gate } = candidate.target;
      const isWell = gate.isWell(now) && gate.throttledAt < now - THROTTLE_MEMORY_MS;
      return isWell && candidate.standing !== "ruledOut" && canStart(candidate, now);
    });
    return rival && this.budget.take() ? rival : undefined;
  }
}
