import { flexField } from "../../apis/flex.js";
import type { SettleStage } from "./stages.js";
import type { TargetRequests } from "./target-requests.js";

/**
 * The flex tier runs on spare capacity, and turns a request away unbilled when there is none. That says nothing about
 * the standard tier, so the target is neither paused nor slowed, and is asked again at once without the tier.
 */
export const fallBackFromFlex =
  (requests: TargetRequests): SettleStage =>
  (outcome, { target, worded, permit }, { isCommitted }) => {
    if (outcome.reason !== "rate_limited" && outcome.reason !== "overloaded") return outcome;
    // The account's own limit is used up. That is waited for, since paying double would not lift it.
    if (permit.pace?.drained) return outcome;
    const field = worded && !isCommitted && flexField(worded.body);
    if (!field) return outcome;
    requests.drop(target, field);
    return { ...outcome, verdict: "unfit", amended: true, retryAfterMs: undefined };
  };
