import { flexField } from "../apis/flex.js";
import type { PlainError } from "../apis/wire-api.js";
import { type HedgeBudget, Hedging } from "../core/loop/hedging.js";
import type { CallTerms } from "../core/loop/job.js";
import type { Clock } from "../util/clock.js";
import { withFields } from "../util/json.js";
import { mayEstimateCount } from "./layers/count-estimate.js";
import type { LlmRequest } from "./request.js";
import type { Affinity } from "./routing/affinity.js";
import type { GateRegistry } from "./routing/gate-registry.js";
import type { RoutePlan } from "./routing/plan.js";
import { loadOf } from "./routing/rate-load.js";
import type { LlmTarget } from "./routing/target.js";
import { keepsSdkTimeout, tryLimitMs, waitLimitMs } from "./routing/timeouts.js";

/** The state that calls share. */
export interface SharedState {
  readonly clock: Clock;
  readonly gates: GateRegistry;
  readonly hedgeBudget: HedgeBudget;
  readonly affinity: Affinity;
}

/** A plan as the loop takes it, with each target joined to what is known about it. */
export function callTerms(
  request: LlmRequest,
  plan: RoutePlan,
  { clock, gates, hedgeBudget, affinity }: SharedState,
): CallTerms<LlmTarget> {
  const { controls, sdk, inference } = request;
  const { retry, hedge, experiments } = plan.settings;
  const distances = affinity.distances(request, plan.targets);
  const targets = plan.targets.map((planned, index): LlmTarget => {
    const state = gates.for(planned.identity, planned.name);
    const load = inference && planned.api && loadOf(inference, planned.api);
    return withFields(planned, { state, gate: state.gate, load, distance: distances?.[index] });
  });
  const mayRepeat = inference !== undefined && request.mayResend(true);
  const kind = inference?.stream ? "stream" : "whole";
  const timeoutMs = controls.timeoutMs ?? plan.targets[0].callTimeoutMs ?? Infinity;
  const isCustomers = plan.targets.some((target) => target.isCustomers);
  // The flex tier is slow by design, and so has no place in a target's history.
  const isComparable = inference !== undefined && flexField(inference.body) === undefined;
  const allowsRivals = experiments && mayRepeat && controls.fallback && !isCustomers;
  const hasQuickWayOut = replayError(request, plan) !== undefined || mayEstimateCount(request, plan);
  return {
    clock,
    retry: hasQuickWayOut
      ? { ...retry, maxAttempts: Math.max(2, targets.length), maxWaitMs: retry.switchAfterMs, isMaxWaitSet: true }
      : retry,
    targets,
    timeoutMs,
    waitLimitMs: waitLimitMs(request),
    renewsWaitLimit: keepsSdkTimeout(request),
    tenant: controls.tenant,
    experiments: isComparable
      ? { kind, timeLimitMs: Math.min(timeoutMs, tryLimitMs(request)), allowsRivals }
      : undefined,
    // An SDK retries when its own timeout has ended an attempt, so that target has had its turn.
    firstRank: targets[sdk.retries % targets.length]?.rank,
    hedging:
      mayRepeat && hedge !== false ? new Hedging(hedgeBudget, hedge === true ? undefined : hedge, kind) : undefined,
  };
}

/**
 * For a conversation that one target stores, on a route with others: the error that makes an SDK send all of it. It is
 * given in place of an outage's, so that the caller comes back with a request that can fall back.
 */
export function replayError({ inference }: LlmRequest, { targets, skipped }: RoutePlan): PlainError | undefined {
  const error = targets.length + skipped.length > 1 ? inference?.api.replayRequest?.(inference.body) : undefined;
  const message = "The target that holds this conversation is down. Send its whole history, which a backup can serve.";
  return error && { ...error, message };
}
