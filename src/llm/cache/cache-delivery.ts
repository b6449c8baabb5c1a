import type { HttpHead } from "../../transport/transport.js";
import type { Clock } from "../../util/clock.js";
import { Delivery } from "../delivery/delivery.js";
import { ForwardingResponder, type Responder } from "../delivery/responder.js";
import type { LlmFailure } from "../outcome.js";
import { callRecord } from "../record/recording.js";
import type { CallRecord } from "../record/records.js";
import type { LlmRequest } from "../request.js";
import type { RoutePlan } from "../routing/plan.js";
import { type CachedAnswer, headOf, type Origin, originOf, sharedHead } from "./cached-answer.js";
import { delayed } from "./late-record.js";
import type { SharedResult } from "./shared-call.js";

/** What a call's record says, over what its own attempts would have it say. */
export type RecordEnd = Pick<CallRecord, "outcome"> & Partial<CallRecord>;

/** The responder of a call that asks the cache. It marks the response and the record with how that went. */
export class CacheDelivery extends ForwardingResponder {
  mark: NonNullable<CallRecord["cache"]> = "miss";
  isOver = false;
  /** The caller is reading a shared call's stream, which nothing can replace. */
  hasStream = false;
  /** Of the attempts that it led. */
  ownRecord: CallRecord | undefined;
  readonly delivery: Delivery;
  readonly startedAt: number;
  readonly #request: LlmRequest;
  readonly #plan: RoutePlan;
  #firstContentMs: number | undefined;
  #ledAt: number | undefined;
  #ending: RecordEnd | undefined;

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

  get leads(): boolean {
    return this.#ledAt !== undefined;
  }

  override send(head: HttpHead, body: Uint8Array): void {
    head.headers["x-stormjib-cache"] = this.mark;
    super.send(head, body);
  }

  override open(head: HttpHead): void {
    head.headers["x-stormjib-cache"] = this.mark;
    super.open(head);
  }

  /** Opens the stream of a shared call, as that comes. */
  openLive(head: HttpHead): void {
    this.hasStream = true;
    this.delivery.open(this.leads ? { ...head, headers: { ...head.headers } } : sharedHead(head));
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
    return this.#answeredWith(answer);
  }

  #answeredWith({ target, model, responseId, stopReason, dropped, costUsd }: Origin): RecordEnd {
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

  /** Gives all of a shared call that the caller has not had. */
  relay({ record, reply, error }: SharedResult): RecordEnd {
    const { delivery, hasStream } = this;
    const { outcome, reason, target } = record;
    const given = reply && (this.leads ? reply : { head: sharedHead(reply.head), body: reply.body });
    if (outcome !== "ok") this.mark = "miss";
    if (given && !hasStream && outcome !== "ok") delivery.fail(given);
    else if (error) delivery.cut(error);
    else {
      if (given && !hasStream && this.hasBegun) delivery.write(given.body);
      delivery.succeed(this.hasBegun ? undefined : given);
    }
    return outcome === "ok" && !this.leads ? this.#answeredWith(originOf(record)) : { outcome, reason, target };
  }

  failWith({ reason, error }: LlmFailure, attempts: number): RecordEnd {
    this.mark = "miss";
    if (error) this.delivery.fail(error, { target: this.#plan.targets[0], attempts });
    return { outcome: "failed", reason };
  }

  /** From now on the call makes attempts of its own, so its record waits for theirs. */
  lead(): void {
    this.mark = "miss";
    this.#ledAt = this.delivery.clock.now();
  }

  /** The attempts that it led have ended, which may be after its caller has left. */
  ledToEnd(record: CallRecord): void {
    this.ownRecord = record;
    this.#report();
  }

  /** `deliver` gives the caller the last that it will get. */
  conclude(deliver: () => RecordEnd): void {
    this.isOver = true;
    const ending = deliver();
    const cache = ending.outcome === "ok" ? this.mark : "miss";
    this.#ending = { ...ending, cache, status: this.delivery.status, durationMs: this.#elapsedMs };
    this.#report();
  }

  #report(): void {
    const { startedAt, delivery, ownRecord } = this;
    const ending = this.#ending;
    if (!ending || (this.leads && !ownRecord)) return;
    const { outcome, status } = ending;
    const record = ownRecord
      ? delayed(ownRecord, (this.#ledAt ?? startedAt) - startedAt)
      : callRecord(this.#request, this.#plan, { outcome, status, startedAt }, delivery.clock);
    this.finish({ ...record, ...ending });
  }

  get #elapsedMs(): number {
    return this.delivery.clock.now() - this.startedAt;
  }
}
