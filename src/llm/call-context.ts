import type { HttpAttempt } from "./attempt/http-attempt.js";
import type { TargetRequests } from "./attempt/target-requests.js";
import type { CallBilling } from "./billing/call-billing.js";
import type { Delivery } from "./delivery/delivery.js";
import type { EngineParts } from "./engine.js";
import type { LlmRequest } from "./request.js";
import type { Continuation } from "./response/continuation.js";
import type { RoutePlan } from "./routing/router.js";

/** What the attempts of one call share. */
export interface CallContext {
  readonly id: string;
  readonly request: LlmRequest;
  readonly parts: EngineParts;
  readonly plan: RoutePlan;
  readonly delivery: Delivery;
  /** Absent for a request that passes through unread. */
  readonly drafts: TargetRequests | undefined;
  /** Absent unless a broken stream may be continued. */
  readonly continuation: Continuation | undefined;
  readonly billing: CallBilling | undefined;
  readonly attemptCount: number;
  /** The latest attempt that the caller has heard from. */
  committedAttempt: HttpAttempt | undefined;
}
