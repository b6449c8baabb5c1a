import { maxOutputOf } from "../../apis/billing/output-caps.js";
import { likelyTokens, promptSize } from "../../apis/prompt-size.js";
import type { Usage } from "../../apis/usage.js";
import { NO_USAGE } from "../../apis/usage.js";
import type { Progress } from "../attempt/stages.js";
import type { TargetRequest } from "../attempt/target-requests.js";
import type { LlmOutcome } from "../outcome.js";
import type { UsageHistory } from "./usage-history.js";

/**
 * What an attempt used.
 * - `none`: no model did any work.
 * - `reported`: the provider's final count.
 * - `estimated`: its count as far as that went, and our guess for the rest.
 * - `unknown`: the work goes on out of our sight, and may come to everything that was asked.
 */
export type AttemptUsage =
  { readonly basis: "none" | "unknown" } | { readonly basis: "reported" | "estimated"; readonly usage: Usage };

export function usageOf(
  outcome: LlmOutcome,
  worded: TargetRequest,
  progress: Progress,
  history: UsageHistory,
  isStream: boolean,
): AttemptUsage {
  const { verdict, facts, reply, outputSeen = 0 } = outcome;
  // Some servers fill in zeros where they do not count.
  const usage = facts?.usage?.inputTokens || facts?.usage?.outputTokens ? facts.usage : undefined;
  if (facts?.goesOn) return { basis: "unknown" };
  // An answer that could not be translated was still whole.
  const isWhole = verdict === "ok" || facts?.stopReason !== undefined;
  // An error may come after long hidden reasoning, but one that comes at once leaves nothing to guess.
  const hadBegun = outputSeen > 0 || (isStream && facts?.id !== undefined && progress.activity.quietMs > 0);
  const isRefusal = reply !== undefined && !hadBegun;
  if (usage && (isWhole || isRefusal)) return { basis: "reported", usage };
  if (!isWhole && !usage && !hadBegun && (isRefusal || !mayBeBilled(outcome))) return { basis: "none" };
  const made = isWhole ? Math.ceil(outputSeen) : unfinishedOutput(worded, progress, history, isStream);
  const input = usage?.inputTokens ? usage : likelyInput(likelyTokens(promptSize(worded.body, worded.source)), history);
  const outputTokens = Math.max(usage?.outputTokens ?? 0, Math.ceil(outputSeen), made);
  return { basis: "estimated", usage: { ...input, outputTokens } };
}

export function likelyInput(inputTokens: number, { cachedShare }: UsageHistory): Usage {
  return { ...NO_USAGE, inputTokens, cacheReadTokens: Math.floor(inputTokens * cachedShare) };
}

function mayBeBilled(outcome: LlmOutcome): boolean {
  return outcome.verdict !== "ok" && outcome.billed === true && !outcome.isForeign;
}

/** What a model made for an attempt whose end we never saw. */
function unfinishedOutput(
  { api, body, model }: TargetRequest,
  { activity, metIllness }: Progress,
  history: UsageHistory,
  isStream: boolean,
): number {
  const { outputCap = maxOutputOf(model) ?? Infinity, choices } = api.demand(body, model);
  const usual = history.usualOutput;
  const byTheClock = history.madeDuring(activity);
  // A stream stops when it is closed, while an unstreamed request may run to its end.
  const ifWell = isStream ? (activity.hasHead ? byTheClock : usual) : Math.max(usual, byTheClock);
  return Math.min(outputCap * choices, metIllness ? Math.min(usual, ifWell) : ifWell);
}
