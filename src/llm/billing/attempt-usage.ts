import { likelyTokens, promptSize } from "../../apis/prompt-size.js";
import type { Usage } from "../../apis/usage.js";
import { NO_USAGE } from "../../apis/usage.js";
import type { TargetRequest } from "../attempt/target-requests.js";
import type { LlmOutcome } from "../outcome.js";

/**
 * What an attempt used.
 * - `none`: the provider did no work.
 * - `reported`: the provider's final count.
 * - `estimated`: its count as far as that went, and our guess for the rest.
 * - `unknown`: we never learned, and it may have done everything that was asked.
 */
export type AttemptUsage =
  { readonly basis: "none" | "unknown" } | { readonly basis: "reported" | "estimated"; readonly usage: Usage };

export function usageOf(outcome: LlmOutcome, worded: TargetRequest, isStream: boolean): AttemptUsage {
  const { verdict, facts, reply, outputSeen = 0 } = outcome;
  // Some servers fill in zeros where they do not count.
  const usage = facts?.usage?.inputTokens || facts?.usage?.outputTokens ? facts.usage : undefined;
  if (facts?.goesOn) return { basis: "unknown" };
  // An answer that could not be translated was still whole, and an error before any output leaves nothing to guess.
  const isFinal = verdict === "ok" || facts?.stopReason !== undefined || (reply !== undefined && outputSeen === 0);
  if (usage && isFinal) return { basis: "reported", usage };
  if (outcome.verdict !== "ok" && !facts?.stopReason) {
    if (reply ? outputSeen === 0 : !outcome.billed) return { basis: "none" };
    if (!isStream) return { basis: "unknown" };
  }
  return {
    basis: "estimated",
    usage: {
      ...(usage ?? NO_USAGE),
      inputTokens: usage?.inputTokens || likelyTokens(promptSize(worded.body, worded.source)),
      outputTokens: Math.max(usage?.outputTokens ?? 0, Math.ceil(outputSeen)),
    },
  };
}
