import { addUsage, NO_USAGE } from "../../apis/usage.js";
import type { Call } from "../../core/loop/call.js";
import type { Ending } from "../../core/loop/outcome.js";
import { callOutcome, summarize } from "../../core/loop/records.js";
import { toUsd } from "../../spend/unit-prices.js";
import { fields, numberIn } from "../../util/json.js";
import type { CallContext } from "../call-context.js";
import type { LlmAttempt, LlmOutcome } from "../outcome.js";
import type { Inference } from "../request.js";
import type { RoutePlan } from "../routing/router.js";
import type { LlmTarget } from "../routing/target.js";
import type { AttemptRecord, CallRecord, RequestParameters } from "./records.js";

/** The record of a call that has just ended. `source` is the attempt whose answer or error the caller got. */
export function callRecord(
  { id, request, plan, delivery, drafts, continuation }: CallContext,
  { attempts, startedAt, clock }: Call<LlmTarget, LlmOutcome>,
  ending: Ending,
  source: LlmAttempt | undefined,
  reason: string | undefined,
): CallRecord {
  const { inference, controls } = request;
  const outcome = callOutcome(ending, source?.outcome);
  const facts = source?.outcome?.facts;
  const firstToAnswer = continuation?.isUnderWay ? attempts.find(({ contentAt }) => contentAt !== undefined) : source;
  const contentAt = firstToAnswer?.contentAt;
  const durationMs = clock.now() - startedAt;
  return {
    id,
    startedAt: Date.now() - durationMs,
    outcome,
    target: (source?.target ?? (plan.targets[0] as LlmTarget)).name,
    fellBackFrom: outcome === "ok" && source?.target.rank ? firstChoice(plan) : undefined,
    api: inference?.api.name ?? "other",
    stream: inference?.stream ?? false,
    tenant: controls.tenant,
    requestedModel: inference?.model,
    parameters: inference && parametersOf(inference),
    responseId: facts?.id,
    model: facts?.model,
    status: delivery.status,
    reason,
    stopReason: facts?.stopReason,
    usage: addUsage(outcome === "ok" ? continuation?.usage : undefined, source?.outcome?.bill?.usage) ?? NO_USAGE,
    costUsd: costOf(attempts),
    estimated: attempts.some((attempt) => attempt.outcome?.bill?.estimated),
    firstContentMs: contentAt === undefined ? undefined : contentAt - startedAt,
    durationMs,
    attempts: attempts.map((attempt) => attemptRecord(attempt, startedAt)),
    skipped: (drafts ?? plan).skipped,
    dropped: source?.outcome?.dropped ?? [],
  };
}

/** The head of the route, even if it had to be skipped. */
function firstChoice({ targets, skipped }: RoutePlan): string | undefined {
  return targets[0]?.rank === 0 ? targets[0].name : skipped[0]?.target;
}

export function attemptRecord(attempt: LlmAttempt, callStartedAt: number): AttemptRecord {
  const { requestId, bill } = attempt.outcome ?? {};
  const costUsd = costOf([attempt]);
  const { target, verdict, reason, status, offsetMs, waitMs, durationMs } = summarize(attempt, callStartedAt);
  const { usage, estimated = false } = bill ?? {};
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
    usage,
    costUsd,
    estimated,
  };
}

function parametersOf({ body }: Inference): RequestParameters {
  const set = body.generationConfig ? fields(body.generationConfig) : body;
  return {
    maxTokens: numberIn(set.max_tokens ?? set.max_completion_tokens ?? set.max_output_tokens ?? set.maxOutputTokens),
    temperature: numberIn(set.temperature),
    topP: numberIn(set.top_p ?? set.topP),
  };
}

export function costOf(attempts: readonly LlmAttempt[]): number | null {
  let nanos = 0;
  for (const { outcome, target } of attempts) {
    if (!target.api || outcome?.bill?.nanos === null) return null;
    nanos += outcome?.bill?.nanos ?? 0;
  }
  return toUsd(nanos);
}
