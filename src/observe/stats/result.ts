import type { AttemptRecord, CallRecord } from "../../llm/record/records.js";
import type { CallResult } from "./rolling.js";

/** What we refuse, with no attempt, because of the request itself or its sender's budget. */
const REFUSED_REQUESTS = new Set([
  "bad_header",
  "bad_request",
  "no_target",
  "unknown_model",
  "budget_exceeded",
  "thread_not_found",
]);

/** How a call counts towards the service's health. `undefined` for an abort, or a fault that was the caller's own. */
export function resultOf({ outcome, attempts, fellBackFrom, reason = "" }: CallRecord): CallResult | undefined {
  if (outcome === "ok") return fellBackFrom || (attempts.length > 1 && attempts.some(hasFailed)) ? "rescued" : "ok";
  if (outcome === "aborted") return undefined;
  if (attempts.length === 0 || reason === "thread_not_found") return REFUSED_REQUESTS.has(reason) ? undefined : "error";
  const isCallers = isCallersDoing(attempts.at(-1) as AttemptRecord);
  return isCallers || attempts.every(({ verdict }) => verdict === "unfit") ? undefined : "error";
}

/** A deadline is the caller's own, but it is how a provider that hangs shows itself. */
export const isCallersDoing = ({ verdict, reason }: AttemptRecord): boolean =>
  verdict === "caller" && reason !== "deadline";

const hasFailed = ({ verdict, reason }: AttemptRecord) => verdict !== "ok" && reason !== "lost_race";
