import type { AnswerFacts } from "../../apis/wire-api.js";
import type { Permit } from "../../core/gate/permit.js";
import type { NotReady } from "../../core/loop/job.js";
import type { HttpRequest } from "../../transport/transport.js";
import { andThen, type MaybePromise } from "../../util/maybe-promise.js";
import type { Activity } from "../billing/output-timing.js";
import type { Answer, LlmFailure, LlmOutcome } from "../outcome.js";
import type { LlmTarget } from "../routing/target.js";
import type { TargetRequest } from "./target-requests.js";

/** An attempt, as its meter sees it. */
export interface Metered {
  readonly activity: Activity;
  /** Its target is known to be ill, so its silence is not taken for work. */
  readonly metIllness: boolean;
  readonly facts: AnswerFacts | undefined;
  halt(failure: LlmFailure): void;
}

/** Sees that an attempt uses no more money than it has. */
export interface AttemptMeter {
  watch(attempt: Metered): void;
  /** More of its response has come. */
  progressed(): void;
}

/** What an attempt is to send, as the prepare stages fill it in. */
export interface Outgoing {
  readonly target: LlmTarget;
  readonly permit: Permit;
  /** Absent for a request that passes through unread. */
  worded: TargetRequest | undefined;
  /** The key or token, which may be empty. */
  key: string;
  /** Present where money is reserved for it. */
  meter: AttemptMeter | undefined;
  http: HttpRequest;
  /** What gives back all that was taken for it, should it never be sent. */
  readonly releases: (() => void)[];
}

/** Why a request is not to be sent. With `fail` the target is at fault, which counts as an attempt. */
export type Halt =
  | Extract<NotReady, { kind: "wait" }>
  | { readonly kind: "skip"; readonly reason: string }
  | { readonly kind: "fail"; readonly failure: LlmFailure };

/** How an attempt stood when it ended, beyond what its response said. */
export interface Progress {
  /** The caller has been sent some of its answer. */
  readonly isCommitted: boolean;
  /** The provider may have run the request. */
  readonly mayHaveRun: boolean;
  /** Its target was shown to be ill while it ran, so it probably did little or none of the work. */
  readonly metIllness: boolean;
  readonly activity: Activity;
}

/** Does its part of `outgoing`, and returns nothing unless the request must not go. */
export type PrepareStage = (outgoing: Outgoing) => MaybePromise<Halt | undefined>;
/** Passes a whole answer, changes it, or turns it into a failure. */
export type InspectStage = (answer: Answer, outgoing: Outgoing) => MaybePromise<LlmOutcome>;
/** Acts on how an attempt ended, and may add to its outcome. It runs for every request that was sent, and cannot wait. */
export type SettleStage = (outcome: LlmOutcome, outgoing: Outgoing, progress: Progress) => LlmOutcome;

export interface Stages {
  readonly prepare: readonly PrepareStage[];
  readonly inspect: readonly InspectStage[];
  readonly settle: readonly SettleStage[];
}

/** Runs the stages in order until one halts. */
export function prepare(stages: readonly PrepareStage[], outgoing: Outgoing): MaybePromise<Halt | undefined> {
  return stages.reduce<MaybePromise<Halt | undefined>>(
    (before, stage) => andThen(before, (halt) => halt ?? stage(outgoing)),
    undefined,
  );
}

/** Runs the stages in order until one finds a failure. */
export function inspect(stages: readonly InspectStage[], answer: Answer, outgoing: Outgoing): MaybePromise<LlmOutcome> {
  return stages.reduce<MaybePromise<LlmOutcome>>(
    (before, stage) => andThen(before, (outcome) => (outcome.verdict === "ok" ? stage(outcome, outgoing) : outcome)),
    answer,
  );
}
