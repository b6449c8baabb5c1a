import type { CallPage, LoggedCall } from "../../store/call-log/call.js";
import { type Column, table } from "../table.js";
import { printable, type Terminal } from "../terminal.js";

const FATES = {
  direct: "answered",
  retried: "retried",
  switched: "fell back",
  failed: "failed",
  refused: "refused",
  aborted: "abandoned",
};

const timeOf = (at: number) => new Date(at).toISOString();
const ms = (length: number) => `${Math.round(length)} ms`;
const costOf = ({ costUsd, estimated }: Pick<LoggedCall, "costUsd" | "estimated">) =>
  costUsd === null ? "unpriced" : `${estimated ? "≈" : ""}$${costUsd.toFixed(6)}`;

const CALL_COLUMNS: readonly Column<LoggedCall>[] = [
  { heading: "Started", cell: ({ startedAt }) => timeOf(startedAt) },
  { heading: "Id", cell: ({ id }) => id },
  { heading: "Outcome", cell: ({ fate }) => FATES[fate] },
  { heading: "Cause", cell: ({ cause = "" }) => cause },
  { heading: "Tenant", cell: ({ tenant }) => tenant },
  { heading: "Target", cell: ({ target }) => target },
  { heading: "Attempts", isFigure: true, cell: ({ attemptCount }) => String(attemptCount) },
  { heading: "Took", isFigure: true, cell: ({ durationMs }) => ms(durationMs) },
  { heading: "Cost", isFigure: true, cell: costOf },
];

export function callList({ calls, next }: CallPage, terminal: Terminal): string[] {
  const more = next === undefined ? [] : ["", `For older ones, add --before ${next}`];
  return [...(calls.length > 0 ? table(CALL_COLUMNS, calls, terminal) : ["No call matches."]), ...more];
}

interface Step {
  readonly offsetMs: number;
  readonly durationMs: number;
  readonly target: string;
  readonly step: string;
  readonly result: string;
  readonly cost?: string;
  readonly requestId?: string | undefined;
}

const STEP_COLUMNS: readonly Column<Step>[] = [
  { heading: "At", isFigure: true, cell: ({ offsetMs }) => ms(offsetMs) },
  { heading: "Step", cell: ({ step }) => step },
  { heading: "Target", cell: ({ target }) => target },
  { heading: "Result", cell: ({ result }) => result },
  { heading: "Took", isFigure: true, cell: ({ durationMs }) => ms(durationMs) },
  { heading: "Cost", isFigure: true, cell: ({ cost = "" }) => cost },
  { heading: "Provider's request id", isWhole: true, cell: ({ requestId = "" }) => requestId },
];

export function callDetails(call: LoggedCall, terminal: Terminal): string[] {
  const { fate, status, cause, tags = {}, inputTokens, cachedTokens, outputTokens, attempts, attemptCount } = call;
  const facts = {
    Call: call.id,
    Started: timeOf(call.startedAt),
    Outcome: [FATES[fate], status && `(${status})`].filter(Boolean).join(" "),
    Cause: cause,
    Tenant: call.tenant,
    Key: call.keyName,
    Tags: Object.entries(tags)
      .map((tag) => tag.join("="))
      .join(", "),
    Model: call.model,
    Target: call.target,
    Cache: call.cache,
    Took: ms(call.durationMs),
    Tokens: `${inputTokens} in (${cachedTokens} from the prompt cache), ${outputTokens} out`,
    Cost: costOf(call),
  };
  const steps: Step[] = [
    ...call.waits.map((wait) => ({ ...wait, step: "wait", result: wait.cause })),
    ...attempts.map((attempt) => ({
      ...attempt,
      step: `attempt ${attempt.number}${attempt.hedge ? ", a rival" : ""}`,
      result: [attempt.status, attempt.reason ?? attempt.verdict].filter(Boolean).join(" "),
      cost: costOf(attempt),
    })),
  ].sort((a, b) => a.offsetMs - b.offsetMs);
  return [
    ...Object.entries(facts).flatMap(([name, value]) => (value ? printable(name.padEnd(9) + value) : [])),
    ...call.skipped.map(({ target, reason }) => printable(`Skipped  ${target}: ${reason}`)),
    "",
    ...(steps.length > 0 ? table(STEP_COLUMNS, steps, terminal) : ["Nothing was sent to a provider."]),
    ...(attemptCount > attempts.length ? [`${attemptCount - attempts.length} more attempts were not kept.`] : []),
  ];
}
