import { likelyTokens, promptSize } from "../../apis/prompt-size.js";
import { NO_USAGE } from "../../apis/usage.js";
import type { PlainError } from "../../apis/wire-api.js";
import type { Allowance } from "../../config/defaults.js";
import { messageOf } from "../../core/errors.js";
import type { Ledger } from "../../spend/ledger.js";
import { cost, toUsd, worstCost } from "../../spend/unit-prices.js";
import { type TargetRequest, TargetRequests } from "../attempt/target-requests.js";
import type { LlmRequest } from "../request.js";
import { noTarget } from "../routing/no-target.js";
import type { RoutePlan } from "../routing/plan.js";
import { AttemptPricing } from "./attempt-cost.js";
import { worstCaseOf } from "./worst-case.js";

const USUAL_OUTPUT_TOKENS = 500;

/** The amounts are `null` where the price is unknown. */
export type Quote =
  | { readonly target: string; readonly likelyUsd: number | null; readonly mostUsd: number | null }
  | { readonly error: PlainError };

/** Where a request would go, and what one attempt there would cost. */
export function quote(request: LlmRequest, plan: RoutePlan, ledger: Ledger, allowance: Allowance): Quote {
  const { inference } = request;
  if (plan.problem || !inference) return { error: plan.problem ?? noTarget(plan.skipped) };
  const requests = new TargetRequests(request, plan);
  const skipped = [...plan.skipped];
  for (const target of plan.targets) {
    let worded: TargetRequest;
    try {
      worded = requests.for(target);
    } catch (error) {
      skipped.push({ target: target.name, reason: messageOf(error) });
      continue;
    }
    const prices = inference.api.isFree ? null : new AttemptPricing(ledger, target, worded).asked();
    if (!prices) return { target: target.name, likelyUsd: null, mostUsd: null };
    const bounds = worstCaseOf(worded, allowance);
    const inputTokens = likelyTokens(promptSize(worded.body, worded.source));
    const usage = { ...NO_USAGE, inputTokens, outputTokens: Math.min(bounds.outputTokens, USUAL_OUTPUT_TOKENS) };
    return { target: target.name, likelyUsd: toUsd(cost(prices, usage)), mostUsd: toUsd(worstCost(prices, bounds)) };
  }
  return { error: noTarget(skipped) };
}
