import type { AttemptRecord, CallRecord } from "../llm/record/records.js";
import { hasWildcard } from "../llm/routing/route-table.js";
import { resultOf } from "../observe/stats/result.js";
import type { Fate, LoggedAttempt, LoggedCall } from "../store/call-log/call.js";
import { abridge } from "./abridge.js";

/** Of a longer call, this many of the first attempts and waits are kept, and as many of the last. */
const KEPT_AT_EACH_END = 15;

/** Copies what the log keeps, field by field, so that nothing added to a record reaches it unnoticed. */
export function loggedCall(record: CallRecord, keyName?: string): LoggedCall {
  const { requestedModel, fellBackFrom, firstContentMs, usage, tags } = record;
  const fate = fateOf(record);
  return {
    id: record.id,
    startedAt: Math.round(record.startedAt),
    outcome: record.outcome,
    fate,
    cause: fate === "retried" || fate === "switched" ? firstTrouble(record) : record.reason,
    status: record.status,
    tenant: record.tenant,
    keyName,
    tags: Object.keys(tags).length > 0 ? tags : undefined,
    model: requestedModel && abridge(requestedModel),
    route: record.route,
    target: abridge(record.target),
    fellBackFrom: fellBackFrom && abridge(fellBackFrom),
    movedBecause: record.movedBecause,
    api: record.api,
    stream: record.stream,
    cache: record.cache,
    savedUsd: record.savedUsd ?? undefined,
    durationMs: tenths(record.durationMs),
    firstContentMs: firstContentMs && tenths(firstContentMs),
    inputTokens: usage.inputTokens,
    cachedTokens: usage.cacheReadTokens,
    outputTokens: usage.outputTokens,
    costUsd: record.costUsd,
    estimated: record.estimated,
    attemptCount: record.attempts.length,
    attempts: ends(record.attempts.map(loggedAttempt)),
    waits: ends(record.waits).map(({ cause, target, offsetMs, durationMs }) => ({
      cause,
      target: abridge(target),
      offsetMs: tenths(offsetMs),
      durationMs: tenths(durationMs),
    })),
    skipped: ends(record.skipped).map(({ target, reason }) => ({ target: abridge(target), reason: abridge(reason) })),
  };
}

const tenths = (ms: number) => Math.round(10 * ms) / 10;
const ends = <Item>(all: readonly Item[]) =>
  all.length > 2 * KEPT_AT_EACH_END ? [...all.slice(0, KEPT_AT_EACH_END), ...all.slice(-KEPT_AT_EACH_END)] : all;

function loggedAttempt(attempt: AttemptRecord, index: number): LoggedAttempt {
  const { target, verdict, reason, status, requestId, hedge, costUsd, estimated } = attempt;
  return {
    number: index + 1,
    target: abridge(target),
    verdict,
    reason,
    status,
    requestId: requestId && abridge(requestId),
    offsetMs: tenths(attempt.offsetMs),
    durationMs: tenths(attempt.durationMs),
    hedge,
    costUsd,
    estimated,
  };
}

/** The caller chose the model, and its provider has none of that name. */
const isMistyped = ({ reason, route }: CallRecord) => reason === "unknown_model" && (!route || hasWildcard(route));

function fateOf(record: CallRecord): Fate {
  switch (resultOf(record)) {
    case "ok":
      return "direct";
    case "rescued":
      return record.fellBackFrom ? "switched" : "retried";
    case "error":
      return isMistyped(record) ? "refused" : "failed";
    default:
      return record.outcome === "aborted" ? "aborted" : "refused";
  }
}

/** A call can be rescued with no failed attempt, when its first choice was passed over. */
function firstTrouble({ attempts, movedBecause }: CallRecord): string {
  const troubled = attempts.find(({ verdict, reason }) => verdict !== "ok" && reason !== "lost_race");
  return troubled ? (troubled.reason ?? troubled.verdict) : (movedBecause ?? "first_choice_unavailable");
}
