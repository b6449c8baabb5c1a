import type { JsonObject } from "../../../util/json.js";
import { BUDGETS, type Effort } from "../../neutral/effort.js";
import type { ClaudeTraits } from "./models.js";

export interface ThinkingConstraints {
  readonly maxTokens: number;
  readonly forcesTool: boolean;
  /** The last turn answers tool calls. With a budget, Claude then wants its own thinking before those calls. */
  readonly inToolLoop: boolean;
}

/** The `thinking` setting that gets this effort from this model, or `undefined` where none would be accepted. */
export function thinkingFor(effort: Effort, model: ClaudeTraits, request: ThinkingConstraints): JsonObject | undefined {
  if (effort === "none") return model.mustThink ? undefined : { type: "disabled" };
  if (request.forcesTool) return undefined;
  if (model.thinking[0] === "adaptive") return { type: "adaptive" };
  const budget = Math.min(BUDGETS[effort], Math.floor(request.maxTokens / 2));
  return budget < BUDGETS.minimal || request.inToolLoop ? undefined : { type: "enabled", budget_tokens: budget };
}
