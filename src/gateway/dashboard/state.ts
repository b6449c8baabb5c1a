// The JSON that the page is drawn from. The page imports these types, so this file imports nothing.

export type RangeName = "1m" | "5m" | "1h" | "24h";

/**
 * How a call ended.
 * - `direct`: answered at its first attempt, by its first choice.
 * - `retried`, `switched`: rescued, by another attempt or by a lesser target.
 * - `failed`: lost to providers or to us.
 * - `refused`: the request was at fault, or over its budget.
 * - `aborted`: the caller left.
 */
export type Fate = "direct" | "retried" | "switched" | "failed" | "refused" | "aborted";

/** The calls that ended in a stretch of time. */
export interface Tally extends Readonly<Record<Fate, number>> {
  readonly costUsd: number;
  /** To the first content of answered calls, within 5%. */
  readonly p50Ms: number | null;
  readonly p95Ms: number | null;
}

export interface Cause {
  readonly reason: string;
  readonly calls: number;
}

export interface Period {
  /** When the first step begins. Every time here is in milliseconds since the epoch. */
  readonly from: number;
  readonly stepMs: number;
  /** Oldest first. The last is still filling. */
  readonly steps: readonly Tally[];
  readonly total: Tally;
  /** The commonest first. */
  readonly rescuedFrom: readonly Cause[];
  readonly lostTo: readonly Cause[];
}

/** Leaving out those that say nothing of the target: callers' faults and aborts. */
export type AttemptCounts = [ok: number, failed: number, throttled: number];

export interface TargetView {
  readonly name: string;
  /** `idle` has had no attempt in the last minute, whatever its breaker last learned. */
  readonly condition: "unusable" | "down" | "degraded" | "throttled" | "healthy" | "idle";
  /** Of its latest failure. */
  readonly reason: string | undefined;
  readonly running: number;
  readonly queued: number;
  readonly limits: readonly {
    readonly unit: "requests" | "inputTokens" | "outputTokens" | "tokens";
    readonly perMinute: number;
    readonly source: "set" | "headers" | "search";
  }[];
  /** Over `statsWindowMs`. */
  readonly p95Ms: number | null;
  /** One for each step of the period. */
  readonly steps: readonly AttemptCounts[];
}

export interface AttemptView {
  /** Counts from 1. */
  readonly number: number;
  readonly target: string;
  readonly verdict: "ok" | "transient" | "throttled" | "unusable" | "unfit" | "caller";
  readonly reason: string | undefined;
  readonly status: number | undefined;
  readonly offsetMs: number;
  readonly waitMs: number;
  readonly durationMs: number;
  readonly hedge: boolean;
}

export interface CallView {
  readonly id: string;
  readonly startedAt: number;
  readonly fate: Fate;
  /** What it was rescued from, or lost to. */
  readonly cause: string | undefined;
  readonly status: number | undefined;
  readonly tenant: string;
  readonly model: string | undefined;
  readonly target: string;
  readonly fellBackFrom: string | undefined;
  readonly api: string;
  readonly stream: boolean;
  readonly durationMs: number;
  readonly firstContentMs: number | undefined;
  readonly inputTokens: number;
  readonly outputTokens: number;
  readonly costUsd: number | null;
  readonly estimated: boolean;
  readonly attemptCount: number;
  /** Of a very long call, only the first and the last few. */
  readonly attempts: readonly AttemptView[];
  readonly skipped: readonly { readonly target: string; readonly reason: string }[];
}

export interface BudgetView {
  readonly name: string;
  /** Absent for a budget that everyone shares. */
  readonly tenant: string | undefined;
  readonly soft: boolean;
  readonly limitUsd: number;
  readonly spentUsd: number;
  readonly share: number;
  readonly resetsAt: number | undefined;
}

export interface Spender {
  readonly name: string;
  readonly spentUsd: number;
}

/** Today's, from the store, and so of every process that shares it. */
export interface SpendView {
  readonly spentUsd: number;
  readonly failedUsd: number;
  readonly unpriced: number;
  /** Those that everyone shares, then the fullest. */
  readonly budgets: readonly BudgetView[];
  readonly budgetCount: number;
  readonly byModel: readonly Spender[];
  readonly byTenant: readonly Spender[];
}

export interface AlertView {
  readonly severity: "critical" | "warning";
  readonly message: string;
  readonly since: number;
}

export type CallFilter = "all" | "rescued" | "unanswered";

export interface DashboardState {
  readonly now: number;
  readonly startedAt: number;
  readonly routes: readonly string[];
  readonly lastMinute: Tally;
  readonly period: Period;
  /** The sickest first. */
  readonly targets: readonly TargetView[];
  readonly targetCount: number;
  readonly statsWindowMs: number;
  /** The critical first. */
  readonly alerts: readonly AlertView[];
  readonly alertCount: number;
  /** `null` while the store does not answer. */
  readonly spend: SpendView | null;
  /** The latest to end first. */
  readonly calls: Readonly<Record<CallFilter, readonly CallView[]>>;
}
