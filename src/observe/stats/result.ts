import { traitsOf } from "../../core/reasons.js";
import type { AttemptRecord, CallRecord } from "../../llm/record/records.js";
import type { CallResult } from "./rolling.js";

/** How a call counts towards the service's health. `undefined` for an abort, or a fault that was the caller's own. */
export function resultOf({ outcome, attempts, fellBackFrom, reason, cache }: CallRecord): CallResult | undefined {
  if (cache === "stale") return "rescued";
  if (outcome === "ok") return fellBackFrom || (attempts.length > 1 && attempts.some(hasFailed)) ? "rescued" : "ok";
  if (outcome === "aborted") return undefined;
  if (reason === "internal_error") return "error";
  // It shared another call's failure, and has no attempts of its own to go by.
  const { verdict, isServiceFault } = traitsOf(reason);
  if (cache && attempts.length === 0 && (verdict === "caller" || verdict === "unfit") && !isServiceFault)
    return undefined;
  if (attempts.length === 0 || reason === "thread_not_found")
    return traitsOf(reason).isRequestFault ? undefined : "error";
  const isCallers = isCallersDoing(attempts.at(-1) as AttemptRecord);
  return isCallers || attempts.every(({ verdict }) => verdict === "unfit") ? undefined : "error";
}

export const isCallersDoing = ({ verdict, reason }: AttemptRecord): boolean =>
  verdict === "caller" && !traitsOf(reason).isServiceFault;

const hasFailed = ({ verdict, reason }: AttemptRecord) => verdict !== "ok" && reason !== "lost_race";
