import type { HttpHead } from "../../transport/transport.js";
import type { Clock } from "../../util/clock.js";
import { Delivery } from "../delivery/delivery.js";
import { ForwardingResponder, type Responder } from "../delivery/responder.js";
import { callRecord } from "../record/recording.js";
import type { CallRecord } from "../record/records.js";
import type { LlmRequest } from "../request.js";
import type { RoutePlan } from "../routing/plan.js";
import { type CachedAnswer, headOf, sharedHead } from "./cached-answer.js";
import type { SharedResult } from "./shared-call.js";

/** What a call's record says, over what its own attempts would have it say. */
export type RecordEnd = Pick<CallRecord, "outcome"> & Partial<CallRecord>;

/** The responder of a call that asks the cache. It marks the response and the record with how that went. */
export class CacheDelivery extends ForwardingResponder {
  mark: NonNullable<CallRecord["cache"]> = "miss";
  readonly delivery: Delivery;
  readonly startedAt: number;
  readonly #request: LlmRequest;
  readonly #plan: RoutePlan;
  #firstContentMs: number | undefined;

  constructor(request: LlmRequest, plan: RoutePlan, next: Responder, clock: Clock) {
    super(next);
    this.delivery = new Delivery(request, this, clock);
    this.startedAt = clock.now();
    this.#request = request;
    this.#plan = plan;
  }

  /** The caller has been given a status, which nothing can change. */
  get hasBegun(): boolean {
    return this.delivery.status !== undefined;
  }

  override send(head: HttpHead, body: Uint8Array): void {
    head.headers["x-stormjib-cache"] = this.mark;
    super.send(head, body);
  }

  override open(head: HttpHead): void {
    head.headers["x-stormjib-cache"] = this.mark;
    super.open(head);
  }

  content(chunk: Uint8Array): boolean {
    this.#firstContentMs ??= this.#elapsedMs;
    return this.delivery.write(chunk);
  }

  /** Gives an answer that another call paid for. */
  replay(answer: CachedAnswer, mark: "hit" | "stale", attempts: number): RecordEnd {
    const { delivery } = this;
    const head = headOf(answer, delivery.clock.wallTime());
    const provenance = {
      target: { name: answer.target },
      attempts,
      dropped: answer.dropped,
      costUsd: attempts ? null : 0,
    };
    this.mark = mark;
    this.#firstContentMs = this.#elapsedMs;
    if (this.#request.inference?.stream) {
      delivery.open(head, provenance);
      delivery.write(new Uint8Array(answer.body));
      delivery.succeed(undefined);
    } else delivery.succeed({ head, body: answer.body }, provenance);
    return this.answeredWith(answer);
  }

  answeredWith({ target, model, responseId, stopReason, dropped, costUsd }: Omit<CachedAnswer, "body">): RecordEnd {
    const savedUsd = this.mark === "hit" ? costUsd : undefined;
    const firstContentMs = this.#firstContentMs;
    return {
      outcome: "ok",
      reason: undefined,
      target,
      model,
      responseId,
      stopReason,
      dropped,
      savedUsd,
      firstContentMs,
    };
  }

  /** Gives the end of a shared call. If the caller `hasStream`, that is all that it lacks. */
  relay({ record, reply, error }: SharedResult, hasStream: boolean, isOwn: boolean): void {
    const { delivery } = this;
    const given = reply && (isOwn ? reply : { head: sharedHead(reply.head), body: reply.body });
    if (record.outcome !== "ok") this.mark = "miss";
    if (given && !hasStream && record.outcome !== "ok") delivery.fail(given);
    else if (error) delivery.cut(error);
    else {
      if (given && !hasStream && this.hasBegun) delivery.write(given.body);
      delivery.succeed(this.hasBegun ? undefined : given);
    }
  }

  /** Fixes the time and the status of a call whose caller has had all that it will. */
  conclude(ending: RecordEnd): RecordEnd {
    if (ending.outcome !== "ok") this.mark = "miss";
    return { ...ending, cache: this.mark, status: this.delivery.status, durationMs: this.#elapsedMs };
  }

  /** `own` is the record of the attempts that this call made, which it began `waitedMs` after its start. */
  report(ending: RecordEnd, own: CallRecord | undefined, waitedMs: number): void {
    const { startedAt, delivery } = this;
    const bare = { outcome: ending.outcome, status: ending.status, startedAt };
    const record = own ? delayed(own, waitedMs) : callRecord(this.#request, this.#plan, bare, delivery.clock);
    this.finish({ ...record, ...ending });
  }

  get #elapsedMs(): number {
    return this.delivery.clock.now() - this.startedAt;
  }
}

function delayed(record: CallRecord, ms: number): CallRecord {
  const { startedAt, firstContentMs, attempts } = record;
  return {
    ...record,
    startedAt: startedAt - ms,
    firstContentMs: firstContentMs === undefined ? undefined : firstContentMs + ms,
    attempts: attempts.map((attempt) => ({ ...attempt, offsetMs: attempt.offsetMs + ms })),
  };
}
