import type { JsonObject } from "../../../util/json.js";
import { BUDGETS, type Effort } from "../../neutral/effort.js";
import type { DroppedSettings } from "../../neutral/fit-settings.js";

export interface GeminiTraits {
  readonly maxOutput: number;
  /** The values of `thinkingLevel`. With none, thinking is set by a budget. */
  readonly levels: readonly Effort[];
  /** The least `thinkingBudget`, or `undefined` for a model that does not think. */
  readonly leastBudget: number | undefined;
  readonly mostBudget: number;
  /** It takes functions beside JSON output, and beside a web search. */
  readonly mixesTools: boolean;
  readonly prefill: boolean;
}

const V2: GeminiTraits = {
  maxOutput: 65_536,
  levels: [],
  leastBudget: 0,
  mostBudget: 24_576,
  mixesTools: false,
  prefill: true,
};
const V3: GeminiTraits = { ...V2, levels: ["low", "medium", "high"], leastBudget: 128, mixesTools: true };
const FLASH: GeminiTraits = { ...V3, levels: ["minimal", ...V3.levels], leastBudget: 0 };

/** The first row that matches applies. */
const MODELS: readonly (readonly [RegExp, GeminiTraits])[] = [
  [/gemini-(1|2\.0)/, { ...V2, maxOutput: 8192, leastBudget: undefined }],
  [/gemini-2\.5-pro/, { ...V2, leastBudget: 128, mostBudget: 32_768 }],
  [/gemini-2/, V2],
  [/gemini-3-pro/, { ...V3, levels: ["low", "high"] }],
  [/gemini-3\.5-flash-lite/, { ...FLASH, leastBudget: 128, prefill: false }],
  [/gemini-3\.6-flash/, { ...FLASH, prefill: false }],
  [/gemini-3(\.[1-5])?-flash/, FLASH],
  [/gemini-3(\.[1-5])?-/, V3],
  [/gemini-4-(hydrogen|neon)/, { ...V3, levels: [...V3.levels, "xhigh"], prefill: false }],
  [/gemini-\d/, { ...V3, prefill: false }],
];

/** An alias such as `gemini-flash-latest` may stand for any recent model, and all of those take a budget. */
export const UNKNOWN_MODEL: GeminiTraits = { ...V3, levels: [] };

export const traitsOf = (model: string): GeminiTraits | undefined => MODELS.find(([name]) => name.test(model))?.[1];

export function thinkingConfigFor(
  effort: Effort,
  model: GeminiTraits,
  dropped: DroppedSettings,
): JsonObject | undefined {
  if (model.levels.length > 0 || model.leastBudget === undefined) {
    const level = dropped.effort(effort, model.levels);
    return level && { thinkingLevel: level.toUpperCase() };
  }
  return {
    thinkingBudget: dropped.noteChange("effort", BUDGETS[effort], Math.max(BUDGETS[effort], model.leastBudget)),
  };
}
