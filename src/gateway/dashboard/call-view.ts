import type { AttemptRecord, CallRecord } from "../../llm/record/records.js";
import { resultOf } from "../../observe/stats/result.js";
import { abridge } from "./abridge.js";
import type { AttemptView, CallView, Fate } from "./state.js";

/** Of a longer call, this many of the first attempts are kept, and as many of the last. */
const ATTEMPTS_AT_EACH_END = 10;

/** Copies what the page shows, field by field, so that nothing added to a record reaches it unnoticed. */
export function callView(record: CallRecord): CallView {
  const { requestedModel, fellBackFrom, usage } = record;
  const fate = fateOf(record);
  const attempts = record.attempts.map(attemptView);
  const surplus = attempts.length - 2 * ATTEMPTS_AT_EACH_END;
  if (surplus > 0) attempts.splice(ATTEMPTS_AT_EACH_END, surplus);
  return {
    id: record.id,
    startedAt: record.startedAt,
    fate,
    cause: fate === "retried" || fate === "switched" ? firstTrouble(record) : record.reason,
    status: record.status,
    tenant: abridge(record.tenant),
    model: requestedModel && abridge(requestedModel),
    target: abridge(record.target),
    fellBackFrom: fellBackFrom && abridge(fellBackFrom),
    api: record.api,
    stream: record.stream,
    durationMs: record.durationMs,
    firstContentMs: record.firstContentMs,
    inputTokens: usage.inputTokens,
    outputTokens: usage.outputTokens,
    costUsd: record.costUsd,
    estimated: record.estimated,
    attemptCount: record.attempts.length,
    attempts,
    skipped: record.skipped.map(({ target, reason }) => ({ target: abridge(target), reason: abridge(reason) })),
  };
}

function attemptView(attempt: AttemptRecord, index: number): AttemptView {
  const { target, verdict, reason, status, offsetMs, waitMs, durationMs, hedge } = attempt;
  return { number: index + 1, target: abridge(target), verdict, reason, status, offsetMs, waitMs, durationMs, hedge };
}

/** Agrees with `stats()` and the alerts on what is a rescue and what is a failure. */
function fateOf(record: CallRecord): Fate {
  switch (resultOf(record)) {
    case "ok":
      return "direct";
    case "rescued":
      return record.fellBackFrom ? "switched" : "retried";
    case "error":
      return "failed";
    default:
      return record.outcome === "aborted" ? "aborted" : "refused";
  }
}

/** A call can be rescued with no failed attempt, when its first choice was passed over. */
function firstTrouble({ attempts }: CallRecord): string {
  const troubled = attempts.find(({ verdict }) => verdict !== "ok");
  return troubled ? (troubled.reason ?? troubled.verdict) : "first_choice_unavailable";
}
