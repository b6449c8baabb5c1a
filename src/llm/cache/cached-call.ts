import type { CacheSettings } from "../../config/defaults.js";
import { explain } from "../../core/errors.js";
import type { HttpHead } from "../../transport/transport.js";
import { Followers } from "../../util/abort.js";
import { Alarm, type AlarmOwner } from "../../util/alarm.js";
import type { Clock } from "../../util/clock.js";
import { type MaybePromise, whenDone } from "../../util/maybe-promise.js";
import { ON_WORKERS } from "../../util/runtime.js";
import { currentScope } from "../../util/scope.js";
import { Checks } from "../checks/checks.js";
import type { Responder } from "../delivery/responder.js";
import type { CallHandle, Handler } from "../handler.js";
import { type LlmFailure, ownFailure } from "../outcome.js";
import type { LlmRequest } from "../request.js";
import type { GateRegistry } from "../routing/gate-registry.js";
import type { RoutePlan } from "../routing/plan.js";
import { CacheDelivery, type RecordEnd } from "./cache-delivery.js";
import { type CachedAnswer, cachedAnswer } from "./cached-answer.js";
import { cacheKey } from "./key.js";
import type { ResponseCache } from "./response-cache.js";
import type { Member, SharedCall, SharedResult } from "./shared-call.js";
import { checksAlike, failsAlike, type SharedCalls } from "./shared-calls.js";
import { isOutage, StaleTimer } from "./stale-timer.js";

/** After so many shared calls that gave it nothing, a call makes its own. */
const MOST_JOINS = 2;

export interface CacheParts {
  readonly clock: Clock;
  readonly gates: GateRegistry;
  readonly cache: ResponseCache;
  readonly sharedCalls: SharedCalls;
  readonly next: Handler;
}

/** One call that asks the cache. It takes a stored answer, else joins an identical call, else leads one. */
export class CachedCall implements CallHandle, Member, AlarmOwner {
  readonly request: LlmRequest;
  readonly plan: RoutePlan;
  readonly clock: Clock;
  readonly deadline: number;
  key = "";
  isLive = false;

  readonly #parts: CacheParts;
  readonly #caller: CacheDelivery;
  readonly #checks: Checks | undefined;
  readonly #scope = currentScope();
  readonly #alarm = new Alarm(this);
  #shared: SharedCall | undefined;
  #joins = 0;
  #stale: CachedAnswer | undefined;
  #staleTimer: StaleTimer | undefined;

  constructor(request: LlmRequest, plan: RoutePlan, responder: Responder, parts: CacheParts) {
    this.request = request;
    this.plan = plan;
    this.clock = parts.clock;
    this.#parts = parts;
    this.#caller = new CacheDelivery(request, plan, responder, parts.clock);
    this.#checks = Checks.of(plan.settings.checks, request.inference);
    this.deadline = this.#caller.startedAt + (request.controls.timeoutMs ?? plan.targets[0].callTimeoutMs ?? Infinity);
  }

  get attemptCount(): number {
    const { leads, ownRecord } = this.#caller;
    return ownRecord?.attempts.length ?? (leads ? (this.#shared?.call?.attemptCount ?? 0) : 0);
  }

  get isAttempting(): boolean {
    return this.#shared?.call?.isAttempting ?? false;
  }

  start(): void {
    const { signal, delivery, startedAt } = this.#caller;
    if (signal?.aborted) this.abort(signal.reason);
    this.#after(
      () => cacheKey(this.request, this.plan),
      (key) => {
        this.key = key;
        if (this.request.controls.cache === "refresh") this.#lead();
        else
          this.#after(
            () => this.#parts.cache.get(key),
            (stored) => this.#take(stored),
          );
      },
    );
    // Most hits are over by now.
    if (this.#caller.isOver) return;
    if (signal) Followers.of(signal).add(this);
    if (this.request.inference?.stream) delivery.keepAlive();
    this.#alarm.set(this.deadline, startedAt);
  }

  resume(): void {
    this.#shared?.call?.resume();
  }

  abort(reason: unknown): void {
    this.#end(() => {
      this.#caller.delivery.abandon(reason);
      return { outcome: "aborted", reason: undefined };
    }, reason);
  }

  onAlarm(): void {
    // A call that is its leader's alone ends now too, and knows better why.
    if (this.#shared?.leader === this && this.#shared.size === 1) return;
    this.#staleOr(() => this.#fail(ownFailure("deadline", explain({ kind: "deadline" }))));
  }

  opened(head: HttpHead): void {
    this.#staleTimer?.clear();
    if (this.isLive) this.#caller.openLive(head);
    else this.#caller.delivery.openInTime();
  }

  write(chunk: Uint8Array): boolean {
    return this.#caller.isOver || this.#caller.content(chunk);
  }

  ended(result: SharedResult): void {
    const { leader } = this.#shared as SharedCall;
    this.#shared = undefined;
    if (this.#caller.leads) this.#caller.ledToEnd(result.record);
    this.#goOn(() => this.#takeResult(result, leader));
  }

  #take(stored: CachedAnswer | undefined): void {
    const { ttlMs, keepMs } = this.plan.settings.cache as CacheSettings;
    const ageMs = stored ? Math.max(0, this.clock.wallTime() - stored.madeAt) : Infinity;
    if (stored && ageMs < ttlMs) this.#offer(stored, "hit", () => this.#join());
    else {
      if (stored && ageMs < keepMs) this.#keepInReserve(stored);
      this.#join();
    }
  }

  #keepInReserve(stale: CachedAnswer): void {
    const { clock, gates } = this.#parts;
    const [call, onDue] = [() => this.#shared?.call, () => this.#staleOr(() => {})];
    this.#stale = stale;
    this.#staleTimer = new StaleTimer({ clock, gates, plan: this.plan, tookMs: stale.tookMs, call, onDue });
  }

  #join(): void {
    const shared = this.#joins++ < MOST_JOINS ? this.#parts.sharedCalls.find(this) : undefined;
    if (this.clock.now() >= this.deadline) this.onAlarm();
    else if (shared) this.#follow(shared);
    else this.#lead();
  }

  #follow(shared: SharedCall): void {
    this.#shared = shared;
    this.#caller.mark = "hit";
    // On Workers the leader may take the call with it, and this one must then be free to start again.
    this.isLive = !ON_WORKERS && checksAlike(this, shared.leader) && !this.#checks?.holdsStream;
    shared.join(this);
  }

  #lead(): void {
    this.#shared = this.#parts.sharedCalls.create(this);
    this.#caller.lead();
    this.isLive = true;
    this.#shared.start((responder) => this.#parts.next(this.request, responder));
  }

  #takeResult(result: SharedResult, leader: Member): void {
    const { record, reply, error } = result;
    const { hasStream, leads } = this.#caller;
    const relay = () => this.#end(() => this.#caller.relay(result));
    if (hasStream) relay();
    else if (!leads && record.outcome === "ok" && reply)
      this.#offer(cachedAnswer(record, reply, this.clock.wallTime()), "hit", () => this.#join());
    else if (!leads && (error || !failsAlike(record, leader, this))) this.#join();
    else if (isOutage(record.reason)) this.#staleOr(relay);
    else relay();
  }

  #staleOr(otherwise: () => void): void {
    if (this.#stale && !this.#caller.hasBegun) this.#offer(this.#stale, "stale", otherwise);
    else otherwise();
  }

  /** Gives the caller another call's answer, if it passes this call's own checks. */
  #offer(answer: CachedAnswer, mark: "hit" | "stale", otherwise: () => void): void {
    this.#after(
      () => this.#checks?.judge(answer),
      (failure) => {
        if (failure?.final) this.#fail(failure);
        else if (failure || (mark === "stale" && this.#caller.hasBegun)) otherwise();
        else this.#end(() => this.#caller.replay(answer, mark, this.attemptCount));
      },
    );
  }

  #fail(failure: LlmFailure): void {
    this.#end(() => this.#caller.failWith(failure, this.attemptCount));
  }

  /** Runs a step that may wait, and then the next. */
  #after<Value>(step: () => MaybePromise<Value>, next: (value: Value) => void): void {
    whenDone(step, (value) => this.#goOn(() => next(value)), this.#crash);
  }

  /** In the caller's own context, unless the call has ended meanwhile. */
  #goOn(step: () => void): void {
    this.#scope.runInAsyncScope(
      () =>
        whenDone(
          () => this.#caller.isOver || step(),
          () => {},
          this.#crash,
        ),
      undefined,
    );
  }

  readonly #crash = (error: unknown) =>
    this.#fail(ownFailure("internal_error", explain({ kind: "internal_error", error })));

  /** Only the first ending counts. */
  #end(deliver: () => RecordEnd, reason?: unknown): void {
    const { isOver, signal } = this.#caller;
    if (isOver) return;
    this.#alarm.clear();
    this.#staleTimer?.clear();
    if (signal) Followers.of(signal).remove(this);
    this.#caller.conclude(deliver);
    this.#shared?.leave(this, reason);
  }
}
