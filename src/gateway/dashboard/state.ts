// The JSON that the page is drawn from. The page imports these types, so this file imports only others like them.

import type { Fate } from "../../store/call-log/call.js";

export type * from "../../store/call-log/call.js";

export type RangeName = "1m" | "5m" | "1h" | "24h";

/** Of the calls that ended in a stretch of time. */
export interface Sums extends Readonly<Record<Fate, number>> {
  readonly costUsd: number;
  /** Of the response cache. A stale answer is a hit. */
  readonly cacheHits: number;
  readonly cacheMisses: number;
  readonly savedUsd: number;
  /** Those that providers read, and the part of them that they had in their prompt caches. */
  readonly inputTokens: number;
  readonly cachedTokens: number;
}

export interface Tally extends Sums {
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
  readonly failedFrom: readonly Cause[];
  readonly refusedFor: readonly Cause[];
}

/** Leaving out those that say nothing of the target: callers' faults and aborts. */
export type AttemptCounts = [ok: number, failed: number, throttled: number];

/**
 * - `pending`: it has calls, and none of its attempts has ended in the last minute.
 * - `idle`: it has had no attempt in the last minute, whatever its breaker last learned.
 * - `unknown`: a model that no route names, and that its provider does not have.
 */
export type Condition =
  | ("unusable" | "down" | "silent" | "slow" | "refusing" | "rejected" | "paused" | "degraded" | "throttled")
  | ("pending" | "healthy" | "idle" | "unknown");

export interface TargetView {
  readonly name: string;
  readonly condition: Condition;
  /** Of its latest failure. */
  readonly reason: string | undefined;
  readonly running: number;
  readonly queued: number;
  /** How much longer it has asked everyone to wait. */
  readonly pausedMs: number;
  /** Of the running attempts with no answer begun: how many are far past its usual time, and the oldest one's age. */
  readonly overdue: number;
  readonly longestMs: number;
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

export interface RouteView {
  readonly name: string;
  readonly targets: readonly {
    readonly name: string;
    readonly isBackup: boolean;
    readonly isEnabled: boolean;
    /** How many of the route's calls have been checked against it, and how many of those it could not have taken. */
    readonly checked: number;
    readonly blocked: number;
    /** Present if that was so lately. */
    readonly obstacle: { readonly reason: string; readonly remedy: string } | undefined;
  }[];
}

export interface BudgetView {
  readonly name: string;
  readonly per: "day" | "month" | "total";
  readonly scope: "everyone" | "each" | "named";
  /** Absent for a budget that everyone shares, or that each tenant has and none has used. */
  readonly tenant: string | undefined;
  readonly soft: boolean;
  readonly limitUsd: number;
  readonly spentUsd: number;
  readonly reservedUsd: number;
  readonly remainingUsd: number;
  /** Calls of this gateway that wait for its money. */
  readonly waiting: number;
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
  readonly timeZone: string;
  /** When the first budget's sum, or else the day's, began again within the last day, and what it had reached. */
  readonly reset: { readonly at: number; readonly fromUsd: number } | undefined;
  /** Those that everyone shares, then the fullest. */
  readonly budgets: readonly BudgetView[];
  readonly budgetCount: number;
  /** Absent until every tenant's row has been read once. */
  readonly breakdown:
    | {
        readonly failedUsd: number;
        readonly unpriced: number;
        readonly byModel: readonly Spender[];
        readonly byTenant: readonly Spender[];
      }
    | undefined;
}

export interface AlertView {
  readonly severity: "critical" | "warning";
  readonly message: string;
  readonly since: number;
}

export interface GatewayView {
  /** As `host:pid`. */
  readonly name: string;
  /** Its calls that have not ended, and those of them that have no attempt running. */
  readonly open: number;
  readonly waiting: number;
  /** Calls that it has had to leave out of the call log, and whether it is failing to write there now. */
  readonly unlogged: number;
  readonly isLogBehind: boolean;
}

export interface DashboardState {
  readonly now: number;
  readonly startedAt: number;
  readonly hasKeys: boolean;
  /** The log has some, from whichever gateway and however long ago. */
  readonly hasCalls: boolean;
  /** The store does not answer, so calls and targets are this process's alone. */
  readonly isAlone: boolean;
  /** This one first. */
  readonly gateways: readonly GatewayView[];
  /** Those with a backup that is blocked first. */
  readonly routes: readonly RouteView[];
  readonly routeCount: number;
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
}
