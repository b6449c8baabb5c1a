import { addUsage, cachedShare, NO_USAGE } from "../../apis/usage.js";
import { summarize } from "../../core/loop/records.js";
import { toUsd } from "../../spend/unit-prices.js";
import type { Clock } from "../../util/clock.js";
import type { LlmAttempt } from "../outcome.js";
import type { LlmRequest } from "../request.js";
import type { Continuation } from "../response/continuation.js";
import type { RoutePlan, Skipped } from "../routing/plan.js";
import type { AttemptRecord, CallRecord } from "./records.js";

/** How a call ended. One that reached no target leaves out the rest. */
export interface CallEnd {
  readonly outcome: CallRecord["outcome"];
  /** The one that the caller got. */
  readonly status: number | undefined;
  readonly reason?: string | undefined;
  /** On the clock. */
  readonly startedAt?: number;
  readonly attempts?: readonly LlmAttempt[];
  readonly waits?: CallRecord["waits"];
  /** The attempt whose answer or error the caller got. */
  readonly source?: LlmAttempt | undefined;
  readonly skipped?: readonly Skipped[];
  readonly continuation?: Pick<Continuation, "isUnderWay" | "usage"> | undefined;
}

/** The record of a call that has just ended. */
export function callRecord(request: LlmRequest, plan: RoutePlan, end: CallEnd, clock: Clock): CallRecord {
  const now = clock.now();
  const { id, inference, controls } = request;
  const { outcome, status, reason, startedAt = now, attempts = [], source, skipped = plan.skipped, continuation } = end;
  const facts = source?.outcome?.facts;
  const firstToAnswer = continuation?.isUnderWay ? attempts.find(({ contentAt }) => contentAt !== undefined) : source;
  const contentAt = firstToAnswer?.contentAt;
  const durationMs = now - startedAt;
  const fellBack = outcome === "ok" && source?.target.rank;
  const usage = addUsage(outcome === "ok" ? continuation?.usage : undefined, source?.outcome?.cost?.usage) ?? NO_USAGE;
  return {
    id,
    startedAt: clock.wallTime() - durationMs,
    outcome,
    target: (source?.target ?? plan.targets[0]).name,
    fellBackFrom: fellBack ? firstChoice(plan) : undefined,
    movedBecause: fellBack ? (source?.movedBecause ?? "skipped") : undefined,
    api: inference?.api.name ?? "other",
    stream: inference?.stream ?? false,
    tenant: controls.tenant,
    tags: controls.tags,
    requestedModel: inference?.model,
    route: plan.route?.name,
    parameters: inference?.api.parameters(inference.body),
    responseId: facts?.id,
    model: facts?.model,
    status,
    reason,
    stopReason: facts?.stopReason,
    usage,
    cachedShare: cachedShare(usage),
    costUsd: costOf(attempts),
    estimated: attempts.some((attempt) => attempt.outcome?.cost?.estimated),
    firstContentMs: contentAt === undefined ? undefined : contentAt - startedAt,
    durationMs,
    attempts: attempts.map((attempt) => attemptRecord(attempt, startedAt)),
    waits: end.waits ?? [],
    skipped,
    dropped: source?.outcome?.dropped ?? [],
  };
}

/** The head of the route, even if it had to be skipped. */
function firstChoice({ targets: [first], skipped }: RoutePlan): string | undefined {
  return first.rank === 0 ? first.name : skipped[0]?.target;
}

export function attemptRecord(attempt: LlmAttempt, callStartedAt: number): AttemptRecord {
  const { requestId, cost } = attempt.outcome ?? {};
  const { target, verdict, reason, status, offsetMs, waitMs, durationMs } = summarize(attempt, callStartedAt);
  return {
    target,
    verdict,
    reason,
    status,
    offsetMs,
    waitMs,
    durationMs,
    origin: attempt.target.origin,
    api: attempt.target.api?.name ?? "other",
    requestId,
    hedge: attempt.isHedge,
    experiment: attempt.symptom,
    usage: cost?.usage,
    costUsd: costOf([attempt]),
    estimated: cost?.estimated ?? false,
  };
}

export function costOf(attempts: readonly LlmAttempt[]): number | null {
  let nanos = 0;
  for (const { outcome, target } of attempts) {
    if ((!target.api && !outcome?.cost) || outcome?.cost?.nanos === null) return null;
    nanos += outcome?.cost?.nanos ?? 0;
  }
  return toUsd(nanos);
}
