import { FAULTS } from "../../src/testing/types.js";
import { DIALECTS } from "./dialects.js";

/** What a run must have met for its silence to mean anything. */
const MUST_MEET = [
  ...["fetch", "gateway"].flatMap((door) => ["ok", "failed", "aborted"].map((outcome) => `${door} ${outcome}`)),
  ...DIALECTS.flatMap(({ name }) => [`${name} whole`, `${name} streamed`, `translated from ${name}`]),
  ...FAULTS.map((fault) => `fault ${fault}`),
  "fault error",
  "fell back",
  "hedged",
  "continued",
  "broke after content",
  "read slowly",
  "budget_exceeded",
  ...["hit", "stale"].map((mark) => `cache ${mark}`),
  ...["accept", "refusal", "truncated", "loop"].map((check) => `rejected_${check}`),
  "exact",
  "estimated",
];

function featuresOf({ door, dialect, stream, heard, served, readPauseMs, records: [record] }) {
  if (!record) return ["left before arriving"];
  const winner = record.attempts.find(({ verdict }) => verdict === "ok");
  const winning = winner && served.find(({ id }) => id === winner.requestId);
  return [
    `${door} ${record.outcome}`,
    record.estimated ? "estimated" : "exact",
    record.outcome === "failed" && record.reason,
    winner && `${dialect.name} ${stream ? "streamed" : "whole"}`,
    winner && winner.api !== dialect.name && `translated from ${winner.api}`,
    winner && readPauseMs > 0 && "read slowly",
    winning?.request.raw.includes("word0x") && "continued",
    record.cache && `cache ${record.cache}`,
    ...record.attempts.map(({ reason }) => reason?.startsWith("rejected_") && reason),
    record.fellBackFrom && "fell back",
    record.attempts.some(({ hedge }) => hedge) && "hedged",
    record.outcome === "failed" && heard.status === 200 && "broke after content",
    ...served.flatMap(({ reply }) => ["requests", reply.error ? "fault error" : reply.fault && `fault ${reply.fault}`]),
  ].filter(Boolean);
}

export function tally() {
  const counts = {};
  return {
    counts,
    add(call) {
      for (const feature of featuresOf(call)) counts[feature] = (counts[feature] ?? 0) + 1;
    },
    unmet: () => MUST_MEET.filter((feature) => !counts[feature]),
  };
}
