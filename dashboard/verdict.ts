import { answered, concluded, rescued, type Tone } from "./fates.js";
import { count, counted, sum, words } from "./format.js";
import type { DashboardState, TargetView } from "./state.js";

export interface Verdict {
  readonly tone: Tone;
  readonly headline: string;
  readonly detail: string;
}

/** Past this share of the last minute's calls, losses are the headline. */
const NOTABLE_SHARE = 0.02;
const AILMENTS: Partial<Record<TargetView["condition"], string>> = {
  unusable: "is unusable",
  down: "is down",
  degraded: "is failing some attempts",
  throttled: "is rate-limiting",
};

export const isSick = ({ condition }: TargetView) => condition in AILMENTS;

/** Whether calls are getting through, judged by the last minute whatever range is shown. */
export function verdictOf({ lastMinute, targets }: Pick<DashboardState, "lastMinute" | "targets">): Verdict {
  const sick = targets.filter(isSick);
  const [tone, headline] = judge(lastMinute, targets);
  const { failed, refused, aborted } = lastMinute;
  const waiting = sum(targets.map(({ queued }) => queued));
  const outcomes = [
    answered(lastMinute) > 0 && `${count(answered(lastMinute))} answered`,
    rescued(lastMinute) > 0 && `${count(rescued(lastMinute))} of them rescued`,
    failed > 0 && `${count(failed)} failed`,
    refused > 0 && `${count(refused)} refused`,
    aborted > 0 && `${count(aborted)} abandoned`,
  ].filter(Boolean);
  const sentences = [
    sick[0] && `${sick[0].name} ${AILMENTS[sick[0].condition]}${sick[0].reason ? ` (${words(sick[0].reason)})` : ""}.`,
    sick.length > 1 && `${counted(sick.length - 1, "more target")} in trouble.`,
    waiting > 0 && `${count(waiting)} waiting now.`,
    outcomes.length > 0 ? `In the last minute: ${outcomes.join(", ")}.` : "No call has ended in the last minute.",
  ];
  return { tone, headline, detail: sentences.filter(Boolean).join(" ") };
}

function judge(calls: DashboardState["lastMinute"], targets: readonly TargetView[]): [Tone, string] {
  const total = concluded(calls);
  if (calls.failed > total / 2) return ["bad", "Calls are failing"];
  if (calls.refused > total / 2) return ["bad", "Calls are being refused"];
  if (calls.failed > NOTABLE_SHARE * total) return ["warn", "Some calls are failing"];
  if (targets.some(({ condition, queued }) => condition === "down" && queued > 0))
    return ["warn", "Calls are waiting out an outage"];
  if (calls.refused > 5 * NOTABLE_SHARE * total) return ["warn", "Some calls are being refused"];
  if (calls.aborted > total) return ["warn", "Callers are giving up"];
  if (total === 0) return ["quiet", targets.some(({ running }) => running > 0) ? "Calls are under way" : "All quiet"];
  return targets.some(isSick)
    ? ["rescue", "Calls are getting through, despite trouble"]
    : ["good", "Calls are getting through"];
}
