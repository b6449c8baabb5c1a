import type { AnswerFacts } from "../../apis/wire-api.js";
import type { Gate } from "../../core/gate/gate.js";
import type { Target } from "../../core/target.js";
import type { RecentTexts } from "../../util/lookup/recent-texts.js";
import type { UsageHistory } from "../billing/usage-history.js";
import type { PlannedTarget } from "./planned-target.js";

/** All that has been learned about one address, credential and model. */
export interface TargetState {
  /** What people call it. Several credentials may share a name. */
  readonly name: string;
  readonly gate: Gate;
  /** It refused a stream that asked for usage, and answered the same stream without that. */
  refusesUsageRequest: boolean;
  /** Its last answer under a budget. An account's settings or an alias may make it dearer than its request says. */
  lastAnswer: AnswerFacts | undefined;
  readonly usage: UsageHistory;
  /** For a host that wants it back: the reasoning before each tool call, by the tenant and the call's id. */
  reasoning?: RecentTexts;
  /** The histories that it took only without their signatures, by the tenant and the end of their `signatureTrail`. */
  refusedHistories?: RecentTexts;
}

/** A planned target, joined to what is known about it. */
export interface LlmTarget extends PlannedTarget, Omit<Target, "weight"> {
  readonly state: TargetState;
}
