import { cannotCarry } from "./codec.js";

/** Least first. */
const EFFORTS = ["none", "minimal", "low", "medium", "high", "xhigh", "max"] as const;
export type Effort = (typeof EFFORTS)[number];

/** The thinking budget for each effort, in the range that every model with a budget accepts. */
export const BUDGETS: Readonly<Record<Effort, number>> = {
  none: 0,
  minimal: 1024,
  low: 2048,
  medium: 8192,
  high: 16_384,
  xhigh: 24_576,
  max: 24_576,
};

export const effortNamed = (name: unknown): Effort | undefined => EFFORTS.find((effort) => effort === name);

export function readEffort(name: unknown, place: string): Effort | undefined {
  return name == null ? undefined : (effortNamed(name) ?? cannotCarry(`this value of ${place}`));
}

export function effortOfBudget(tokens: number): Effort {
  if (tokens === 0) return "none";
  if (tokens < BUDGETS.medium / 2) return "low";
  return tokens < BUDGETS.high ? "medium" : "high";
}

/** The least effort on offer that is at least the one wanted, else the greatest. `offered` is in order. */
export function nearestEffort(wanted: Effort, offered: readonly Effort[]): Effort | undefined {
  return offered.find((effort) => EFFORTS.indexOf(effort) >= EFFORTS.indexOf(wanted)) ?? offered.at(-1);
}
