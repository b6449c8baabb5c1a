import { answered, concluded, rescued, type Tone } from "./fates.js";
import { count, counted, duration, sum, words } from "./format.js";
import type { BudgetView, Condition, DashboardState, TargetView } from "./state.js";

export interface Verdict {
  readonly tone: Tone;
  readonly headline: string;
  readonly detail: string;
}

type Facts = Pick<DashboardState, "lastMinute" | "targets" | "gateways" | "spend">;

/** Past this share of the last minute's calls, losses are the headline. */
const NOTABLE_SHARE = 0.02;
const AILMENTS: Partial<Record<Condition, string>> = {
  unusable: "is unusable",
  down: "is down",
  silent: "is not answering",
  slow: "is far slower than usual",
  refusing: "is refusing good requests",
  rejected: "is giving answers that are rejected",
  paused: "has paused all calls",
  degraded: "is failing some attempts",
  throttled: "is rate-limiting",
};

export const isSick = ({ condition }: TargetView) => condition in AILMENTS;

/** What is known of a sick target's trouble, in a few words. */
export function symptomOf({ condition, reason, pausedMs, longestMs }: TargetView): string | undefined {
  if (condition === "paused") return `${duration(pausedMs)} more`;
  if (condition === "silent") return longestMs > 0 ? `waited for ${duration(longestMs)}` : undefined;
  return condition === "slow" ? undefined : reason && words(reason);
}

const isSpent = ({ share, soft, scope }: BudgetView) => share >= 1 && !soft && scope === "everyone";

/** Whether calls are getting through, judged by now and the last minute, whatever range is shown. */
export function verdictOf(facts: Facts): Verdict {
  const { lastMinute, targets, gateways, spend } = facts;
  const [worst, ...others] = targets.filter(isSick);
  const symptom = worst && symptomOf(worst);
  const spent = spend?.budgets.find(isSpent);
  const [tone, headline] = judge(facts);
  const { failed, refused, aborted } = lastMinute;
  const waiting = sum(gateways.map(({ waiting }) => waiting));
  const running = sum(gateways.map(({ open }) => open)) - waiting;
  const now = [running > 0 && `${count(running)} running`, waiting > 0 && `${count(waiting)} waiting`].filter(Boolean);
  const outcomes = [
    answered(lastMinute) > 0 && `${count(answered(lastMinute))} answered`,
    rescued(lastMinute) > 0 && `${count(rescued(lastMinute))} of them rescued`,
    failed > 0 && `${count(failed)} failed`,
    refused > 0 && `${count(refused)} refused`,
    aborted > 0 && `${count(aborted)} abandoned`,
  ].filter(Boolean);
  const sentences = [
    worst && `${worst.name} ${AILMENTS[worst.condition]}${symptom ? ` (${symptom})` : ""}.`,
    others.length > 0 && `${counted(others.length, "more target")} in trouble.`,
    spent && `Nothing is left of "${spent.name}".`,
    now.length > 0 && `Now: ${now.join(", ")}.`,
    outcomes.length > 0 ? `In the last minute: ${outcomes.join(", ")}.` : "No call has ended in the last minute.",
  ];
  return { tone, headline, detail: sentences.filter(Boolean).join(" ") };
}

/** An outage comes before refusals, which may be only one caller's mistake. */
function judge({ lastMinute: calls, targets, gateways, spend }: Facts): [Tone, string] {
  const sick = targets.filter(isSick);
  const served = answered(calls) + calls.failed;
  const total = concluded(calls);
  const waiting = sum(gateways.map(({ waiting }) => waiting));
  if (calls.failed > served / 2) return ["bad", "Calls are failing"];
  if (sick.some(({ condition, running }) => condition === "silent" && running > 0))
    return [sum(sick.map(({ overdue }) => overdue)) > answered(calls) ? "bad" : "warn", "Calls are hanging"];
  if (calls.failed > NOTABLE_SHARE * served) return ["warn", "Some calls are failing"];
  // A call that sits out a wait of its own is in no target's queue.
  if (waiting > 0 && sick.some(({ condition }) => condition === "paused"))
    return ["warn", "Calls are waiting out a pause"];
  if (sick.some(({ condition, queued }) => condition === "down" && queued > 0))
    return ["warn", "Calls are waiting out an outage"];
  if (spend?.budgets.some(isSpent)) return ["bad", "The budget is spent"];
  if (sick.length > 0 && answered(calls) === 0) return ["warn", "No call is getting through"];
  if (spend?.budgets.some(({ waiting }) => waiting > 0)) return ["warn", "Calls are waiting for a budget"];
  if (calls.refused > total / 2 && sick.length === 0) return ["bad", "Calls are being refused"];
  if (calls.refused > 5 * NOTABLE_SHARE * total && sick.length === 0) return ["warn", "Some calls are being refused"];
  if (calls.aborted > total) return ["warn", "Callers are giving up"];
  if (waiting > answered(calls)) return ["warn", "Calls are waiting"];
  if (total === 0) return ["quiet", gateways.some(({ open }) => open > 0) ? "Calls are under way" : "All quiet"];
  if (sick.length === 0) return ["good", "Calls are getting through"];
  return [calls.refused > 5 * NOTABLE_SHARE * total ? "warn" : "rescue", "Calls are getting through, despite trouble"];
}
