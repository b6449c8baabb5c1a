import type { PlainError } from "../../apis/wire-api.js";
import { messageOf } from "../../core/errors.js";
import { formatUsd } from "../../spend/budgets.js";
import type { Funding } from "../../spend/ledger.js";
import { priceLine } from "../../spend/prices.js";
import type { Nanos } from "../../store/store.js";
import type { TargetRequest } from "../attempt/target-requests.js";

/** The most that a call could cost, and what that is made of. */
export interface Exposure {
  readonly nanos: Nanos;
  readonly forInput: Nanos;
  readonly outputTokens: number;
}

export function overBudget(
  { budget, left, resetsAt }: Extract<Funding, { kind: "over" }>,
  { nanos, forInput, outputTokens }: Exposure,
  { api, body, model }: TargetRequest,
  tenant: string,
): PlainError {
  const whose = budget.scope === "each" ? ` (${tenant})` : "";
  const resets = resetsAt ? `It resets at ${resetsAt.toISOString()}.` : "It does not reset.";
  let message = `The budget "${budget.name}"${whose} has ${formatUsd(left)} left, and this call could cost ${formatUsd(nanos)}. ${resets}`;
  const { capName, choices } = api.demand(body, model);
  const fittingCap = Math.floor(((left - forInput) / (nanos - forInput)) * (outputTokens / choices));
  if (fittingCap >= 1 && fittingCap < Infinity)
    message += ` It would fit with ${capName} set to ${fittingCap} or less.`;
  return { status: 402, code: "budget_exceeded", message };
}

export const UNMETERED: PlainError = {
  status: 402,
  code: "unknown_price",
  message: "This endpoint generates text that cannot be metered, so it cannot be called under a budget.",
};

export function unpriced({ api, body, model }: TargetRequest): PlainError {
  const { tier } = api.demand(body, model);
  const key = tier ? `${model}@${tier}` : model;
  const message = `The price of ${JSON.stringify(key)} is unknown, so it cannot be called under a budget. Add ${priceLine(key)}`;
  return { status: 402, code: "unknown_price", message };
}

export function storeDown(error: unknown): PlainError {
  const message = `The budget cannot be checked, because its store is unavailable: ${messageOf(error)}`;
  return { status: 503, code: "store_unavailable", message };
}
