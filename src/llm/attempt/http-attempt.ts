import { requestIdIn } from "../../apis/headers.js";
import type { AnswerFacts, Vendor } from "../../apis/wire-api.js";
import { explain } from "../../core/errors.js";
import type { Work } from "../../core/loop/attempt.js";
import { type Interruption, interrupted } from "../../core/loop/outcome.js";
import type { Exchange, HttpHead, Receiver, Transport } from "../../transport/transport.js";
import { Alarm, type AlarmOwner } from "../../util/alarm.js";
import type { Clock } from "../../util/clock.js";
import { withFields } from "../../util/json.js";
import { whenDone } from "../../util/maybe-promise.js";
import { type Activity, OutputTiming } from "../billing/output-timing.js";
import { type Answer, type LlmAttempt, type LlmFailure, type LlmOutcome, ownFailure } from "../outcome.js";
import type { BodyReader, BodySink } from "../response/body-reader.js";
import type { AnsweredOrigins } from "../routing/answered-origins.js";
import { countedOf } from "../routing/rate-load.js";
import { networkFailure } from "./network-failure.js";
import { inspect, type Metered, type Outgoing, type Stages } from "./stages.js";

/** How long a body may take to end once its meaning is known. Ending by itself keeps its connection fit for reuse. */
const LINGER_MS = 1000;
/** A request that fails after this long was probably being worked on. */
const PROBABLY_RUNNING_MS = 10_000;

/** Where the body of an attempt's response goes. */
export interface AnswerSink {
  /** The answer has begun, although none of it may be written yet. */
  begun(from: HttpAttempt, head: HttpHead): void;
  /** From here on the caller has this attempt's response, and no other can replace it. */
  commit(from: HttpAttempt, head: HttpHead): void;
  /** Returns false when the caller is behind. */
  write(chunk: Uint8Array): boolean;
}

export interface AttemptParts {
  readonly transport: Transport;
  readonly origins: AnsweredOrigins;
  /** Whose headers to expect, for a request that passes through unread. */
  readonly vendor: Vendor;
  readonly stages: Stages;
  readonly sink: AnswerSink;
  selectReader(outgoing: Outgoing, head: HttpHead, sink: BodySink): BodyReader;
}

/** Sends one prepared request, reads its response, and takes that through the inspect and settle stages. */
export class HttpAttempt implements Work<LlmOutcome>, Receiver, BodySink, AlarmOwner, Metered {
  readonly attempt: LlmAttempt;
  readonly outgoing: Outgoing;
  readonly clock: Clock;
  readonly #parts: AttemptParts;
  readonly #timing: OutputTiming;
  #exchange: Exchange | undefined;
  #head: HttpHead | undefined;
  #reader: BodyReader | undefined;
  /** What the response came to. From then on the connection has no more say. */
  #result: LlmOutcome | undefined;
  #linger: Alarm | undefined;
  /** What has come while the attempt is held. */
  #held: Uint8Array[] | undefined;
  #isCommitted = false;
  #callerIsBehind = false;

  constructor(attempt: LlmAttempt, outgoing: Outgoing, parts: AttemptParts) {
    this.attempt = attempt;
    this.outgoing = outgoing;
    this.clock = attempt.clock;
    this.#parts = parts;
    this.#timing = new OutputTiming(this.clock.now());
  }

  get outputTokens(): number | undefined {
    return this.#reader?.outputSeen;
  }

  get activity(): Activity {
    return this.#timing.activity(this.#head !== undefined, this.clock.now());
  }

  get metIllness(): boolean {
    return this.attempt.target.gate.evidence.wasIllSince(this.attempt.permit.startedAt);
  }

  get facts(): AnswerFacts | undefined {
    return this.#reader?.facts?.();
  }

  /** Ends it for a reason of our own, unless its answer is already whole. */
  halt(failure: LlmFailure): void {
    this.#read(() => {
      const outcome = this.#reader?.cut(failure) ?? failure;
      this.#hangUp(outcome);
      return outcome;
    });
  }

  start(): void {
    this.outgoing.meter?.watch(this);
    try {
      this.#exchange = this.#parts.transport.exchange(this.outgoing.http, this);
      this.#exchange.send();
    } catch (error) {
      this.onError(error);
    }
  }

  stop(interruption: Interruption): LlmOutcome {
    const cause = failureOf(interruption);
    const isBeingInspected = this.#result?.verdict === "ok";
    let outcome: LlmOutcome = { ...cause, facts: this.#result?.facts, outputSeen: this.#result?.outputSeen };
    try {
      if (!isBeingInspected && interruption.kind !== "internal_error") outcome = this.#reader?.cut(cause) ?? cause;
    } finally {
      this.#hangUp(outcome);
    }
    this.#result = outcome;
    return this.#settle(outcome);
  }

  release(): void {
    const held = this.#held ?? [];
    this.#held = undefined;
    if (this.attempt.outputAt !== undefined) this.content();
    for (const chunk of held) this.write(chunk);
  }

  /** The caller has caught up. */
  resume(): void {
    if (!this.#callerIsBehind) return;
    this.#callerIsBehind = false;
    this.attempt.heard();
    this.#exchange?.resume();
  }

  onSent(): void {
    this.attempt.sent();
  }

  onHead(head: HttpHead): void {
    const { target, permit } = this.attempt;
    this.#head = head;
    this.#parts.origins.add(target.origin);
    this.attempt.heard();
    this.#read(() => {
      const readings = (target.api ?? this.#parts).vendor.limitsIn(head.headers);
      this.#reader = this.#parts.selectReader(this.outgoing, head, this);
      if (readings.length > 0) target.gate.limitsRead(permit, readings, this.clock.now());
      return undefined;
    });
  }

  onData(chunk: Uint8Array): boolean {
    if (this.#result) return true;
    this.attempt.heard();
    this.#read(() => {
      const outcome = this.#reader?.data(chunk);
      this.#timing.saw(this.outputTokens ?? 0, this.clock.now());
      if (outcome) this.#hangUp(outcome);
      else this.outgoing.meter?.progressed();
      return outcome;
    });
    if (this.#result || !this.#callerIsBehind) return true;
    this.attempt.suspendIdle();
    return false;
  }

  onEnd(): void {
    this.#read(() => this.#reader?.end());
    this.#linger?.clear();
  }

  onError(error: unknown): void {
    const { origin } = this.attempt.target;
    this.#exchange?.abort();
    this.#read(() => {
      const cause = networkFailure(error, origin, this.#head !== undefined, this.#parts.origins.has(origin));
      return this.#reader?.cut(cause) ?? cause;
    });
    this.#linger?.clear();
  }

  content(): void {
    this.attempt.content();
    if (!this.attempt.outcome && !this.attempt.isHeld) this.#parts.sink.begun(this, this.#head as HttpHead);
  }

  commit(): void {
    if (this.#isCommitted) return;
    this.#isCommitted = true;
    this.attempt.release();
    this.attempt.content();
    this.#parts.sink.commit(this, this.#head as HttpHead);
  }

  write(chunk: Uint8Array): void {
    if (this.attempt.isHeld) {
      this.#held ??= [];
      this.#held.push(chunk);
      return;
    }
    this.commit();
    this.#callerIsBehind = !this.#parts.sink.write(chunk);
  }

  closing(): void {
    if (this.#linger) return;
    const now = this.clock.now();
    this.#linger = new Alarm(this);
    this.#linger.set(now + LINGER_MS, now);
  }

  onAlarm(): void {
    this.#exchange?.abort();
    this.#read(() => this.#reader?.cut(failureOf({ kind: "timeout", timeout: "idle", afterMs: LINGER_MS })));
  }

  /** Runs a step of reading the response, and concludes the attempt if that gives its outcome. */
  #read(step: () => LlmOutcome | undefined): void {
    if (this.#result) return;
    const { attempt } = this;
    whenDone(
      () => {
        const outcome = step();
        if (!outcome || this.#result) return undefined;
        this.#result = outcome;
        return outcome.verdict === "ok" ? this.#inspect(outcome) : outcome;
      },
      (outcome) => outcome && !attempt.outcome && attempt.settle(this.#settle(outcome)),
      (error) => attempt.crash(error),
    );
  }

  #inspect(answer: Answer) {
    // The provider has nothing more to say, however long the stages take.
    this.attempt.suspendIdle();
    return inspect(this.#parts.stages.inspect, answer, this.outgoing);
  }

  /** For an attempt that ends while its connection is still open. */
  #hangUp({ verdict }: LlmOutcome): void {
    if (verdict === "ok") this.closing();
    else {
      this.#linger?.clear();
      this.#exchange?.abort();
    }
  }

  /** Adds to an outcome what the reader could not know, and takes it through the settle stages. */
  #settle(outcome: LlmOutcome): LlmOutcome {
    const { worded, permit } = this.outgoing;
    if (outcome.verdict === "ok") this.attempt.release();
    const head = this.#head;
    const about = { status: head?.status, requestId: head && requestIdIn(head.headers), dropped: worded?.dropped };
    const mayHaveRun = outcome.verdict === "ok" || !outcome.refused || this.#exchange?.wasActedOn === true;
    const wasSlow = mayHaveRun && this.clock.now() - permit.startedAt >= PROBABLY_RUNNING_MS;
    const usage = outcome.facts?.usage;
    const described: LlmOutcome =
      outcome.verdict === "ok"
        ? withFields(outcome, { used: usage && worded && countedOf(usage, worded.api.vendor), ...about })
        : { ...outcome, ...about, billed: outcome.billed || wasSlow };
    const { metIllness, activity } = this;
    const progress = { isCommitted: this.#isCommitted, mayHaveRun, metIllness, activity };
    return this.#parts.stages.settle.reduce((before, stage) => stage(before, this.outgoing, progress), described);
  }
}

function failureOf(interruption: Interruption): LlmFailure {
  const { error } = ownFailure(
    interruption.kind === "internal_error" ? "internal_error" : "timeout",
    explain(interruption),
  );
  return { ...interrupted(interruption), error };
}
