import type { Work } from "../../core/loop/attempt.js";
import type { Preparation } from "../../core/loop/job.js";
import { andThen, type MaybePromise } from "../../util/maybe-promise.js";
import type { LlmAttempt, LlmFailure, LlmOutcome } from "../outcome.js";
import type { LlmTarget } from "../routing/target.js";
import { type Halt, type Outgoing, type PrepareStage, prepare } from "./stages.js";

export interface PreflightOwner {
  send(attempt: LlmAttempt, outgoing: Outgoing): Work<LlmOutcome>;
  skip(target: LlmTarget, reason: string): void;
}

/** Runs the prepare stages. Unless the request is then sent, all that they took is given back, even if one throws. */
export function preflight(
  stages: readonly PrepareStage[],
  outgoing: Outgoing,
  owner: PreflightOwner,
): MaybePromise<Preparation<LlmTarget, LlmOutcome>> {
  const discard = () => {
    for (const release of outgoing.releases.splice(0)) release();
  };
  const rethrow = (error: unknown): never => {
    discard();
    throw error;
  };
  const decide = (halt: Halt | undefined): Preparation<LlmTarget, LlmOutcome> => {
    if (!halt) return { kind: "ready", work: (attempt) => owner.send(attempt, outgoing), discard };
    discard();
    if (halt.kind === "fail") return { kind: "ready", work: (attempt) => failing(attempt, halt.failure) };
    if (halt.kind === "skip") owner.skip(outgoing.target, halt.reason);
    return halt;
  };
  try {
    const decided = andThen(prepare(stages, outgoing), decide);
    return decided instanceof Promise ? decided.catch(rethrow) : decided;
  } catch (error) {
    return rethrow(error);
  }
}

function failing(attempt: LlmAttempt, failure: LlmFailure): Work<LlmOutcome> {
  return { start: () => attempt.settle(failure), stop: () => failure };
}
