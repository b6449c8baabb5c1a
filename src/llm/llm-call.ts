import type { Allowance } from "../config/defaults.js";
import { messageOf } from "../core/errors.js";
import type { Permit } from "../core/gate/permit.js";
import { Call } from "../core/loop/call.js";
import type { Job, Preparation } from "../core/loop/job.js";
import type { Ending } from "../core/loop/outcome.js";
import { REASONS } from "../core/reasons.js";
import type { Ledger } from "../spend/ledger.js";
import type { Fleet } from "../store/fleet.js";
import type { HttpHead, Transport } from "../transport/transport.js";
import type { Emitter } from "../util/emitter.js";
import { withFields } from "../util/json.js";
import type { MaybePromise } from "../util/maybe-promise.js";
import { type AnswerSink, type AttemptParts, HttpAttempt } from "./attempt/http-attempt.js";
import { stagesFor } from "./attempt/pipeline.js";
import { type PreflightOwner, preflight } from "./attempt/preflight.js";
import type { Outgoing } from "./attempt/stages.js";
import { TargetRequests } from "./attempt/target-requests.js";
import { type Billing, CallBilling } from "./billing/call-billing.js";
import { PassThroughBilling } from "./billing/pass-through.js";
import { callTerms, replayError, type SharedState } from "./call-terms.js";
import { Checks } from "./checks/checks.js";
import { Delivery, type Provenance } from "./delivery/delivery.js";
import { type FinalError, finalError } from "./delivery/final-error.js";
import { namingOtherTargets } from "./delivery/other-targets.js";
import type { Responder } from "./delivery/responder.js";
import type { EngineEvents } from "./events.js";
import type { CallHandle } from "./handler.js";
import type { LlmAttempt, LlmFailure, LlmOutcome } from "./outcome.js";
import { attemptRecord, type CallEnd, callRecord, costOf } from "./record/recording.js";
import type { CallRecord } from "./record/records.js";
import type { LlmRequest } from "./request.js";
import { Continuation } from "./response/continuation.js";
import { selectReader } from "./response/select-reader.js";
import type { AnsweredOrigins } from "./routing/answered-origins.js";
import { noTarget } from "./routing/no-target.js";
import type { RoutePlan, Skipped } from "./routing/plan.js";
import type { LlmTarget } from "./routing/target.js";

/** What all the calls of one engine share. */
export interface CallServices extends SharedState {
  readonly transport: Transport;
  readonly origins: AnsweredOrigins;
  readonly ledger: Ledger;
  readonly allowance: Allowance;
  readonly fleet: Fleet | undefined;
  readonly events: Emitter<EngineEvents>;
}

type Delivered = Pick<CallEnd, "outcome" | "source" | "reason">;

/** One planned request, as a job for the loop. It joins the parts of a call, none of which knows it. */
export class LlmCall implements CallHandle, Job<LlmTarget, LlmOutcome>, PreflightOwner, AnswerSink {
  readonly #request: LlmRequest;
  readonly #plan: RoutePlan;
  readonly #responder: Responder;
  readonly #events: Emitter<EngineEvents>;
  readonly #delivery: Delivery;
  /** Absent for a request that passes through unread. */
  readonly #requests: TargetRequests | undefined;
  /** Absent unless a broken stream may be continued. */
  readonly #continuation: Continuation | undefined;
  readonly #billing: Billing | undefined;
  readonly #checks: Checks | undefined;
  readonly #attemptParts: AttemptParts;
  readonly #call: Call<LlmTarget, LlmOutcome>;
  #skipped: readonly Skipped[];
  /** The latest attempt whose bytes the caller has. */
  #committedAttempt: HttpAttempt | undefined;

  constructor(request: LlmRequest, plan: RoutePlan, responder: Responder, services: CallServices) {
    const { clock, transport, origins, ledger, allowance, fleet, events } = services;
    const { inference, controls, vendor } = request;
    const { recover } = plan.settings;
    const requests = inference && new TargetRequests(request, plan);
    const billing = request.mayCost
      ? new (inference ? CallBilling : PassThroughBilling)(request, ledger, allowance)
      : undefined;
    const continuation = recover === "continue" && inference?.stream ? Continuation.of(inference) : undefined;
    const checks = Checks.of(plan.settings.checks, inference);
    const readerTerms = { request, buffering: recover === "buffer", continuation, checks };
    const continueAfter = (failure: LlmFailure) => this.#continueAfter(failure);
    this.#request = request;
    this.#plan = plan;
    this.#responder = responder;
    this.#events = events;
    this.#delivery = new Delivery(request, responder, clock);
    this.#requests = requests;
    this.#continuation = continuation;
    this.#billing = billing;
    this.#checks = checks;
    this.#skipped = plan.skipped;
    this.#attemptParts = {
      transport,
      origins,
      vendor,
      stages: stagesFor({ request, clock, fleet, requests, billing, checks, continueAfter }),
      sink: this,
      selectReader: (outgoing, head, sink) => selectReader(readerTerms, outgoing, head, sink),
    };
    this.#call = new Call(this, callTerms(request, plan, services), responder.signal, controls.priority);
  }

  get attemptCount(): number {
    return this.#call.attempts.length;
  }

  get isAttempting(): boolean {
    return this.#call.attempts.some(({ outcome }) => !outcome);
  }

  start(): void {
    if (this.#request.inference?.stream && !this.#responder.isRelay) this.#delivery.keepAlive();
    this.#call.start();
  }

  resume(): void {
    this.#committedAttempt?.resume();
  }

  abort(reason: unknown): void {
    this.#call.abort(reason);
  }

  moveDeadline(at: number): void {
    this.#call.moveDeadline(at);
  }

  suits(target: LlmTarget): boolean {
    try {
      this.#requests?.for(target);
      return true;
    } catch (error) {
      this.skip(target, messageOf(error));
      return false;
    }
  }

  skip(target: LlmTarget, reason: string): void {
    this.#skipped = [...this.#skipped, { target: target.name, reason }];
  }

  prepare(target: LlmTarget, permit: Permit): MaybePromise<Preparation<LlmTarget, LlmOutcome>> {
    const { http } = this.#request;
    const outgoing = { target, permit, http, worded: undefined, key: "", meter: undefined, releases: [] };
    return preflight(this.#attemptParts.stages.prepare, outgoing, this);
  }

  send(attempt: LlmAttempt, outgoing: Outgoing): HttpAttempt {
    return new HttpAttempt(attempt, outgoing, this.#attemptParts);
  }

  begun(from: HttpAttempt, head: HttpHead): void {
    if (this.#checks?.holdsStream) this.#delivery.openInTime();
    else if (this.#plan.settings.recover === "buffer")
      this.#delivery.openEarly(head, this.#plan.targets.length === 1 ? this.#provenanceSoFar(from) : undefined);
  }

  commit(from: HttpAttempt, head: HttpHead): void {
    this.#committedAttempt = from;
    this.#delivery.open(head, this.#provenanceSoFar(from));
  }

  write(chunk: Uint8Array): boolean {
    this.#continuation?.sent(chunk);
    return this.#delivery.write(chunk);
  }

  attemptEnded(attempt: LlmAttempt): void {
    if (!this.#events.wants("attempt")) return;
    const { startedAt, scope } = this.#call;
    const event = withFields(attemptRecord(attempt, startedAt), { callId: this.#request.id, attempt: attempt.number });
    scope.runInAsyncScope(() => this.#events.emit("attempt", event), undefined);
  }

  finish(ending: Ending): void {
    try {
      this.#billing?.account.close();
      const record = this.#record(this.#deliver(ending));
      this.#responder.finish?.(record);
    } catch (error) {
      // The loop must not be unwound, and the caller must not be left waiting.
      this.#responder.abandon(error);
    }
  }

  #record({ outcome, source, reason }: Delivered): CallRecord {
    const { attempts, waits, startedAt, clock } = this.#call;
    const { status } = this.#delivery;
    const end = {
      outcome,
      source,
      reason,
      status,
      startedAt,
      attempts,
      waits,
      skipped: this.#skipped,
      continuation: this.#continuation,
    };
    return callRecord(this.#request, this.#plan, end, clock);
  }

  #deliver(ending: Ending): Delivered {
    const { last } = this.#call;
    if (ending.kind === "abort") {
      this.#delivery.abandon(ending.reason);
      return { outcome: "aborted", source: last };
    }
    const source = last?.outcome?.verdict === "ok" ? last : this.#lastEmpty();
    if (source) {
      this.#succeed(source);
      return { outcome: "ok", source };
    }
    const { failure, reason, attempt, retryAfterMs } = this.#finalError(ending);
    this.#delivery.fail(failure, this.#provenance(attempt), retryAfterMs);
    return { outcome: "failed", source: attempt, reason };
  }

  /** Where no try did better, an empty answer is the answer. */
  #lastEmpty(): LlmAttempt | undefined {
    return this.#committedAttempt
      ? undefined
      : this.#call.attempts.findLast(({ outcome }) => outcome?.reason === "empty");
  }

  #succeed(source: LlmAttempt): void {
    const reply = source.outcome?.reply;
    const provenance = this.#provenance(source);
    const isOpen = this.#delivery.status !== undefined;
    if (reply && isOpen) this.#delivery.write(reply.body);
    this.#delivery.succeed(isOpen ? undefined : reply, provenance);
  }

  #finalError(ending: Exclude<Ending, { kind: "abort" }>): FinalError {
    const { attempts, last } = this.#call;
    const isCallersDoing = ending.kind === "deadline" || last?.outcome?.verdict === "caller";
    let own = isCallersDoing || this.#delivery.status ? undefined : replayError(this.#request, this.#plan);
    if (!last && ending.kind === "settled") own = noTarget(this.#skipped);
    if (ending.kind !== "internal_error") own = this.#billing?.account.obstacle(last !== undefined) ?? own;
    if (own) return { failure: own, reason: own.code };
    const error = finalError(attempts, last, this.#committedAttempt?.attempt, ending);
    return this.#committedAttempt ? error : namingOtherTargets(error, attempts, this.#skipped, this.#request.vendor);
  }

  #continueAfter(failure: LlmFailure): boolean {
    // What the caller has is the start of the bad answer.
    if (REASONS[failure.reason].isRejection) return false;
    const patch = this.#continuation?.patchForRest(failure.cost?.usage);
    if (!patch) return false;
    this.#requests?.rebase(patch);
    return true;
  }

  #provenanceSoFar({ outgoing: { target, worded } }: HttpAttempt): Provenance {
    return { target, attempts: this.attemptCount, dropped: worded?.dropped };
  }

  #provenance(attempt: LlmAttempt | undefined): Provenance {
    return {
      target: attempt?.target ?? this.#plan.targets[0],
      attempts: this.attemptCount,
      dropped: attempt?.outcome?.dropped,
      costUsd: costOf(this.#call.attempts),
    };
  }
}
