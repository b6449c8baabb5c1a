import { codecOf } from "../apis/codecs.js";
import type { PlainError } from "../apis/wire-api.js";
import { Call } from "../core/loop/call.js";
import type { Job } from "../core/loop/job.js";
import type { Ending } from "../core/loop/outcome.js";
import { toUsd } from "../spend/unit-prices.js";
import { HttpAttempt } from "./attempt/http-attempt.js";
import { tellFleet } from "./attempt/preflight.js";
import { TargetRequests } from "./attempt/target-requests.js";
import { CallBilling } from "./billing/call-billing.js";
import { UNMETERED } from "./billing/money-errors.js";
import type { CallContext } from "./call-context.js";
import { Delivery, type Responder, type Source } from "./delivery/delivery.js";
import { finalError } from "./delivery/final-error.js";
import type { EngineParts } from "./engine.js";
import type { LlmAttempt, LlmOutcome } from "./outcome.js";
import { attemptRecord, callRecord, costOf } from "./record/recording.js";
import type { CallRecord, EngineEvents } from "./record/records.js";
import { TRANSCRIPT, Transcript } from "./record/transcript.js";
import type { LlmRequest } from "./request.js";
import { Continuation } from "./response/continuation.js";
import { noTarget } from "./routing/no-target.js";
import type { RoutePlan } from "./routing/router.js";
import type { LlmTarget } from "./routing/target.js";
import { waitLimitMs } from "./routing/timeouts.js";

export type Quote =
  | { readonly target: string; readonly likelyUsd: number | null; readonly mostUsd: number | null }
  | { readonly error: PlainError };

const SETTLED: Ending = { kind: "settled" };

/** One request, from the door that took it to the record of what happened. */
export class LlmCall implements Job<LlmTarget, LlmOutcome>, CallContext {
  readonly id = crypto.randomUUID();
  readonly request: LlmRequest;
  readonly parts: EngineParts;
  readonly plan: RoutePlan;
  readonly delivery: Delivery;
  readonly drafts: TargetRequests | undefined;
  readonly continuation: Continuation | undefined;
  readonly billing: CallBilling | undefined;
  committedAttempt: HttpAttempt | undefined;
  /** Once the call has finished. */
  record: CallRecord | undefined;

  readonly #first: LlmTarget;
  /** Sent in place of an outage's error, so that the caller comes back with a request that can fall back. */
  readonly #replay: PlainError | undefined;
  /** Absent unless content is being captured. */
  readonly #transcript: Transcript | undefined;
  readonly #call: Call<LlmTarget, LlmOutcome>;

  constructor(request: LlmRequest, responder: Responder, signal: AbortSignal | undefined, parts: EngineParts) {
    const { clock, retry, router, hedging } = parts;
    const { controls, sdk, inference } = request;
    this.request = request;
    this.parts = parts;
    this.plan = router.plan(request);
    const { targets } = this.plan;
    this.#first = targets[0] as LlmTarget;
    this.#transcript = parts.events.wants(TRANSCRIPT) ? new Transcript(request, targets, responder) : undefined;
    this.delivery = new Delivery(this.id, request, this.#transcript ?? responder, clock, targets.length === 1);
    this.drafts = inference && new TargetRequests(request, inference, this.plan);
    const codec = parts.recover === "continue" && inference?.stream ? codecOf(inference.api) : undefined;
    this.continuation = codec && inference && new Continuation(codec, inference.body);
    const retryFunding = () => this.#call.reconsider(clock.now());
    this.billing = (inference ? !inference.api.isFree : request.passThroughOutput)
      ? new CallBilling(this.id, request, parts, retryFunding)
      : undefined;
    this.#replay = replayRequest(request, this.plan);
    const terms = {
      clock,
      retry: this.#replay ? { ...retry, maxAttempts: 2, maxWaitMs: retry.switchAfterMs } : retry,
      targets,
      timeoutMs: controls.timeoutMs ?? this.#first.callTimeoutMs ?? Infinity,
      waitLimitMs: waitLimitMs(request),
      // An SDK retries when its own timeout has ended an attempt, so that target has had its turn.
      firstRank: targets[sdk.retries % targets.length]?.rank,
      hedging:
        hedging && inference && request.mayResend(true) ? hedging[inference.stream ? "stream" : "whole"] : undefined,
    };
    this.#call = new Call(this, terms, signal, controls.priority);
  }

  get attemptCount(): number {
    return this.#call.attempts.length;
  }

  /** Whether an attempt is under way, as against waiting for its turn or for a retry. */
  get isAttempting(): boolean {
    return this.#call.attempts.some(({ outcome }) => !outcome);
  }

  start(): void {
    const problem = this.#problem();
    if (problem) this.#refuse(problem);
    else this.#call.start();
  }

  /** Where the call would go and what it would cost there, in place of starting it. */
  quote(): Quote {
    const error = this.#problem();
    const target = error ? undefined : this.plan.targets.find((target) => this.suits(target));
    const draft = target && this.drafts?.for(target);
    if (!target || !draft) return { error: error ?? noTarget(this.drafts?.skipped ?? []) };
    const price = this.billing?.quote(target, draft);
    return {
      target: target.name,
      likelyUsd: price ? toUsd(price.likely) : null,
      mostUsd: price ? toUsd(price.most) : null,
    };
  }

  /** The caller has read what was written, and wants more. */
  resume(): void {
    this.committedAttempt?.resume();
  }

  abort(reason: unknown): void {
    this.#call.abort(reason);
  }

  suits(target: LlmTarget): boolean {
    return !this.drafts || this.drafts.for(target) !== undefined;
  }

  work(attempt: LlmAttempt): HttpAttempt {
    return new HttpAttempt(attempt, this);
  }

  attemptEnded(attempt: LlmAttempt): void {
    tellFleet(attempt, this);
    if (this.parts.events.wants("attempt"))
      this.#emit("attempt", {
        ...attemptRecord(attempt, this.#call.startedAt),
        callId: this.id,
        attempt: attempt.number,
      });
  }

  finish(ending: Ending): void {
    const { attempts, last } = this.#call;
    this.billing?.close();
    if (ending.kind === "abort") {
      this.delivery.abandon(ending.reason);
      this.#record(ending, last);
    } else if (last?.outcome?.verdict === "ok") {
      if (this.request.passThroughOutput) this.billing?.countUnpriced(last.target.name);
      this.delivery.succeed(last.outcome.reply, this.#source(last));
      this.#record(ending, last);
    } else if (!last && ending.kind === "settled") {
      this.#refuse(this.billing?.refusal ?? noTarget(this.drafts?.skipped ?? []));
    } else if (
      this.#replay &&
      this.delivery.status === undefined &&
      ending.kind !== "deadline" &&
      last?.outcome?.verdict !== "caller"
    ) {
      this.#refuse(this.#replay);
    } else {
      const isDecisive =
        last?.outcome?.final === "call" || (ending.kind === "settled" && last?.outcome?.verdict === "caller");
      const { failure, reason, attempt, retryAfterMs } = finalError(
        attempts,
        this.committedAttempt?.attempt ?? (isDecisive ? last : undefined),
        ending,
      );
      this.delivery.fail(failure, this.#source(attempt), retryAfterMs);
      this.#record(ending, attempt, reason);
    }
  }

  #problem(): PlainError | undefined {
    const message = this.request.controls.problem;
    if (message !== undefined) return { status: 400, code: "bad_header", message };
    return (
      this.plan.problem ??
      (this.request.passThroughOutput === "text" && this.billing?.isBudgeted ? UNMETERED : undefined)
    );
  }

  #refuse(error: PlainError): void {
    this.delivery.fail(error, this.#source(undefined));
    this.#record(SETTLED, undefined, error.code);
  }

  #source(attempt: LlmAttempt | undefined): Source {
    return {
      target: attempt?.target ?? this.#first,
      number: this.attemptCount,
      dropped: attempt?.outcome?.dropped,
      costUsd: costOf(this.#call.attempts),
    };
  }

  #record(ending: Ending, source: LlmAttempt | undefined, reason?: string): void {
    this.record = callRecord(this, this.#call, ending, source, reason);
    if (this.#transcript) this.#emit(TRANSCRIPT, { record: this.record, transcript: this.#transcript });
    if (this.parts.events.wants("call")) this.#emit("call", this.record);
  }

  #emit<Name extends keyof EngineEvents>(name: Name, event: EngineEvents[Name]): void {
    this.#call.scope.runInAsyncScope(() => this.parts.events.emit(name, event), undefined);
  }
}

/** For a conversation that one target stores, on a route with others: the error that makes an SDK send all of it. */
function replayRequest({ inference }: LlmRequest, { targets, skipped }: RoutePlan): PlainError | undefined {
  const error = targets.length + skipped.length > 1 ? inference?.api.replayRequest?.(inference.body) : undefined;
  const message = "The target that holds this conversation is down. Send its whole history, which a backup can serve.";
  return error && { ...error, message };
}
