import type { Continuation } from "./continuation.js";
import type { Delivery } from "./delivery.js";
import type { Drafts } from "./drafts.js";
import type { EngineParts } from "./engine.js";
import type { HttpWork } from "./http-work.js";
import type { LlmRequest } from "./request.js";
import type { Itinerary } from "./router.js";
import type { Tab } from "./tab.js";

/** What the attempts of one call share. */
export interface CallContext {
  readonly id: string;
  readonly request: LlmRequest;
  readonly parts: EngineParts;
  readonly itinerary: Itinerary;
  readonly delivery: Delivery;
  /** Absent for a request that passes through unread. */
  readonly drafts: Drafts | undefined;
  /** Absent unless a broken stream may be continued. */
  readonly continuation: Continuation | undefined;
  readonly tab: Tab | undefined;
  readonly attemptCount: number;
  /** The latest attempt that the caller has heard from. */
  speaker: HttpWork | undefined;
}
