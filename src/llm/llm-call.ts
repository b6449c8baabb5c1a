import { Call } from "../core/call.js";
import type { Job } from "../core/job.js";
import type { Ending } from "../core/outcome.js";
import { callOutcome } from "../core/records.js";
import { Delivery, type Responder } from "./delivery.js";
import type { EngineParts } from "./engine.js";
import { HttpWork, type LlmAttempt } from "./http-work.js";
import { lastWord } from "./last-word.js";
import type { LlmOutcome } from "./outcome.js";
import { attemptRecord, NO_USAGE } from "./records.js";
import type { LlmRequest } from "./request.js";
import type { Itinerary, LlmTarget } from "./router.js";
import { waitLimitMs } from "./timeouts.js";

/** One request, from the door that took it to the record of what happened. */
export class LlmCall implements Job<LlmTarget, LlmOutcome> {
  readonly #id = crypto.randomUUID();
  readonly #request: LlmRequest;
  readonly #itinerary: Itinerary;
  readonly #first: LlmTarget;
  readonly #parts: EngineParts;
  readonly #delivery: Delivery;
  readonly #call: Call<LlmTarget, LlmOutcome>;
  #work: HttpWork | undefined;

  constructor(request: LlmRequest, responder: Responder, signal: AbortSignal | undefined, parts: EngineParts) {
    const { clock, retry, router } = parts;
    const { controls, sdk } = request;
    this.#request = request;
    this.#parts = parts;
    this.#itinerary = router.plan(request);
    const { targets } = this.#itinerary;
    this.#first = targets[0] as LlmTarget;
    this.#delivery = new Delivery(this.#id, request, responder, clock, targets.length === 1);
    const terms = {
      clock,
      retry,
      targets,
      timeoutMs: controls.timeoutMs ?? this.#first.callTimeoutMs ?? Infinity,
      waitLimitMs: waitLimitMs(request),
      // An SDK retries when its own timeout has ended an attempt, so that target has had its turn.
      firstRank: targets[sdk.retries % targets.length]?.rank,
    };
    this.#call = new Call(this, terms, signal, controls.priority);
  }

  start(): void {
    const { problem } = this.#request.controls;
    if (problem === undefined) {
      this.#call.start();
      return;
    }
    this.#delivery.fail({ status: 400, code: "bad_header", message: problem }, { target: this.#first, number: 0 });
    this.#record({ kind: "settled" }, undefined, "bad_header");
  }

  /** The caller has read what was written, and wants more. */
  resume(): void {
    this.#work?.resume();
  }

  abort(reason: unknown): void {
    this.#call.abort(reason);
  }

  work(attempt: LlmAttempt): HttpWork {
    this.#work = new HttpWork(attempt, this.#request, this.#delivery, this.#parts);
    return this.#work;
  }

  attemptEnded(attempt: LlmAttempt): void {
    const { events } = this.#parts;
    if (events.wants("attempt"))
      events.emit("attempt", { ...attemptRecord(attempt), callId: this.#id, attempt: attempt.number });
  }

  finish(ending: Ending): void {
    const { attempts } = this.#call;
    const last = attempts.at(-1);
    if (ending.kind === "abort") {
      this.#delivery.abandon(ending.reason);
      this.#record(ending, last);
    } else if (last?.outcome?.verdict === "ok") {
      this.#delivery.succeed(last.outcome.reply, last);
      this.#record(ending, last);
    } else {
      const { failure, reason, attempt, retryAfterMs } = lastWord(attempts, ending);
      this.#delivery.fail(failure, { target: attempt?.target ?? this.#first, number: attempts.length }, retryAfterMs);
      this.#record(ending, attempt, reason);
    }
  }

  #record(ending: Ending, source: LlmAttempt | undefined, reason?: string): void {
    const { events, clock } = this.#parts;
    if (!events.wants("call")) return;
    const { attempts, startedAt } = this.#call;
    const { inference, controls } = this.#request;
    const facts = source?.outcome?.facts;
    events.emit("call", {
      id: this.#id,
      outcome: callOutcome(ending, source?.outcome),
      target: (source?.target ?? this.#first).name,
      api: inference?.api.name ?? "other",
      stream: inference?.stream ?? false,
      tenant: controls.tenant,
      requestedModel: inference?.model,
      model: facts?.model,
      status: this.#delivery.status,
      reason,
      stopReason: facts?.stopReason,
      usage: facts?.usage ?? NO_USAGE,
      firstContentMs: source?.contentAt === undefined ? undefined : source.contentAt - startedAt,
      durationMs: clock.now() - startedAt,
      attempts: attempts.map(attemptRecord),
      skipped: this.#itinerary.skipped,
    });
  }
}
