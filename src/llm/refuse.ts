import type { PlainError } from "../apis/wire-api.js";
import type { Clock } from "../util/clock.js";
import { Delivery } from "./delivery/delivery.js";
import type { Responder } from "./delivery/responder.js";
import { type CallHandle, ENDED_CALL } from "./handler.js";
import { callRecord } from "./record/recording.js";
import type { LlmRequest } from "./request.js";
import type { RoutePlan } from "./routing/plan.js";

/** Ends a call that is to reach no target: with an error in its caller's API, and a record like any other. */
export function refuse(
  request: LlmRequest,
  plan: RoutePlan,
  error: PlainError,
  responder: Responder,
  clock: Clock,
): CallHandle {
  const delivery = new Delivery(request, responder, clock);
  delivery.fail(error, { target: plan.targets[0], attempts: 0, costUsd: 0 });
  responder.finish?.(callRecord(request, plan, { outcome: "failed", status: error.status, reason: error.code }, clock));
  return ENDED_CALL;
}
