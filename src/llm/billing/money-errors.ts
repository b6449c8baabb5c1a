import type { PlainError } from "../../apis/wire-api.js";
import { messageOf } from "../../core/errors.js";
import { type Budget, formatUsd } from "../../spend/budgets.js";
import type { Grant } from "../../spend/funds/ask.js";
import type { Ledger, Spent } from "../../spend/ledger.js";
import { priceLine } from "../../spend/prices.js";
import type { Nanos } from "../../store/store.js";
import { type LlmFailure, ownFailure } from "../outcome.js";
import type { Exposure } from "./exposure.js";

const named = ({ name, scope }: Budget, tenant: string) => `"${name}"${scope === "each" ? ` (${tenant})` : ""}`;
const reset = ({ resetsAt }: Spent) => (resetsAt ? `It resets at ${resetsAt.toISOString()}.` : "It does not reset.");

export function overBudget(spent: Spent, needed: Nanos, tenant: string, exposure?: Exposure): PlainError {
  const { budget, left } = spent;
  let message = `The budget ${named(budget, tenant)} has ${formatUsd(left)} left, and this call could cost ${formatUsd(needed)}. ${reset(spent)}`;
  const fittingCap = exposure ? Math.floor(exposure.outputWithin(left) / exposure.demand.choices) : 0;
  if (fittingCap > Math.max(0, exposure?.demand.thinkingTokens ?? 0) && fittingCap < Infinity)
    message += ` It would fit with ${exposure?.demand.capName} set to ${fittingCap} or less.`;
  return { status: 402, code: "budget_exceeded", message };
}

export function waitedForMoney(budget: Budget, tenant: string): PlainError {
  const message = `The call ran out of time while it waited for money: other calls had reserved what is left of the budget ${named(budget, tenant)}.`;
  return { status: 504, code: "budget_timeout", message };
}

/** For a stream that has used up its money, and can get no more. */
export function ranOut(ledger: Ledger, grant: Exclude<Grant, { kind: "held" }>, tenant: string): LlmFailure {
  // Its target is not at fault, even where the store is.
  const ours = { verdict: "caller", billed: true } as const;
  if (grant.kind === "unavailable")
    return { ...ownFailure("store_unavailable", storeDown(grant.error).message), ...ours };
  const spent = ledger.describe(grant);
  const message = `The budget ${named(spent.budget, tenant)} ran out before the answer was complete. ${reset(spent)}`;
  return { ...ownFailure("budget_exceeded", message), ...ours };
}

/** For an answer that ran into a cap of ours. The same target is asked again, with more room if there is money for it. */
export function cutByOurCap(cap: number): LlmFailure {
  const message = `The answer needs more than the ${cap} tokens that the budget had room for.`;
  return { ...ownFailure("budget_exceeded", message), verdict: "unfit", amended: true, billed: true };
}

export function unmetered(pathname: string, { name }: Budget): PlainError {
  const message = `What ${pathname.slice(0, 200)} costs cannot be metered, so it cannot be called under a budget. To let such requests through uncounted, set allowUnmetered: true on the budget "${name}".`;
  return { status: 402, code: "unknown_price", message };
}

export function unpriced(model: string, tier: string | undefined): PlainError {
  const key = tier ? `${model}@${tier}` : model;
  const message = `The price of ${JSON.stringify(key)} is unknown, so it cannot be called under a budget. Add ${priceLine(key)}`;
  return { status: 402, code: "unknown_price", message };
}

export function storeDown(error: unknown): PlainError {
  const message = `The budget cannot be checked, because its store is unavailable: ${messageOf(error)}`;
  return { status: 503, code: "store_unavailable", message };
}
