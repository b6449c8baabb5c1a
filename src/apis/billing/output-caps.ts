import { traitsOf as claudeTraits } from "../anthropic/codec/models.js";
import { traitsOf as geminiTraits } from "../gemini/codec/models.js";
import { gptMaxOutput } from "../openai/codec/models.js";

const REACHED_CAP = /^(max_tokens|max_output_tokens|length|incomplete)$/i;

/** The most that a model can write in one answer, where that is known. */
export function maxOutputOf(model: string): number | undefined {
  const name = model.slice(model.lastIndexOf("/") + 1);
  const most = claudeTraits(name)?.maxOutput ?? geminiTraits(name)?.maxOutput ?? gptMaxOutput(name);
  return most === Infinity ? undefined : most;
}

/** Whether a stop reason, in any API's words, says that the answer ran into its cap. */
export const reachedCap = (stopReason: string | undefined): boolean => REACHED_CAP.test(stopReason ?? "");

/** An answer's stop reason, given those of its choices: one that was cut speaks for all. */
export const stopReasonAmong = (reasons: readonly (string | undefined)[]) => reasons.find(reachedCap) ?? reasons[0];
