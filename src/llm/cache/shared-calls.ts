import { inspectorOf } from "../../apis/wire-api.js";
import type { CacheSettings } from "../../config/defaults.js";
import { traitsOf } from "../../core/reasons.js";
import type { Clock } from "../../util/clock.js";
import type { CallRecord } from "../record/records.js";
import type { RoutePlan } from "../routing/plan.js";
import { cachedAnswer } from "./cached-answer.js";
import { firstChoices } from "./key.js";
import type { ResponseCache } from "./response-cache.js";
import { type Member, SharedCall, type SharedResult } from "./shared-call.js";

/** The calls in flight that others may join, and which of their answers are kept. */
export class SharedCalls {
  readonly #cache: ResponseCache;
  readonly #clock: Clock;
  readonly #open = new Map<string, SharedCall>();

  constructor(cache: ResponseCache, clock: Clock) {
    this.#cache = cache;
    this.#clock = clock;
  }

  /** One that would serve this member no worse than a call of its own. */
  find(member: Member): SharedCall | undefined {
    const shared = shares(member) ? this.#open.get(nameOf(member)) : undefined;
    const isQueuedBehind =
      shared &&
      !shared.call?.isAttempting &&
      shared.leader.request.controls.priority < member.request.controls.priority;
    return isQueuedBehind ? undefined : shared;
  }

  create(leader: Member): SharedCall {
    const name = nameOf(leader);
    const shared = new SharedCall(leader, {
      largestBytes: this.#cache.largestAnswerBytes,
      onClosed: () => this.#open.get(name) === shared && this.#open.delete(name),
      onResult: (result) => this.#keep(leader, result),
    });
    if (shares(leader)) this.#open.set(name, shared);
    return shared;
  }

  #keep({ key, plan }: Member, { record, reply }: SharedResult): void {
    if (!reply || reply.body.length > this.#cache.largestAnswerBytes || !isWorthKeeping(record, plan)) return;
    const { keepMs } = plan.settings.cache as CacheSettings;
    this.#cache.put(key, cachedAnswer(record, reply, this.#clock.wallTime()), keepMs);
  }
}

export const checksAlike = (a: Member, b: Member): boolean => a.plan.settings.checks === b.plan.settings.checks;

/** Whether a member's own call would have failed as its leader's did, and not for the leader's patience, money or checks. */
export function failsAlike({ outcome, reason, attempts }: CallRecord, leader: Member, member: Member): boolean {
  if (outcome !== "failed" || attempts.length === 0 || reason === "deadline" || reason === "check_error") return false;
  if (traitsOf(reason).isRejection) return checksAlike(leader, member);
  return !reason?.startsWith("budget_") && leader.request.sdk.timeoutMs >= member.request.sdk.timeoutMs;
}

/** With a `ttl` of 0, every call wants an answer of its own. */
const shares = ({ plan }: Member) => plan.settings.cache?.ttlMs !== 0;

/** Calls share only if they would wait and recover alike. Deadlines and checks may differ, as each keeps its own. */
function nameOf({ key, request, plan: { settings } }: Member): string {
  const { firstContent, idle, attempt } = request.client?.timeouts ?? {};
  const { retry, recover, hedge } = settings;
  return `${key} ${[request.controls.fallback, recover, hedge, firstContent, idle, attempt, Object.values(retry)]}`;
}

/** Not an empty answer, a backup's, one that may have been joined from two, or one that its provider gave up on. */
function isWorthKeeping({ status, target, stream, stopReason, attempts }: CallRecord, plan: RoutePlan): boolean {
  const mayBeJoined = stream && plan.settings.recover === "continue" && attempts.length > 1;
  const api = firstChoices(plan).find(({ name }) => name === target)?.api;
  if (!api || status !== 200 || mayBeJoined || !attempts.some(({ verdict }) => verdict === "ok")) return false;
  const inspector = inspectorOf(api);
  return !inspector || stopReason === undefined || inspector.stopOf(stopReason) !== undefined;
}
