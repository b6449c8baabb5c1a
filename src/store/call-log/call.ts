// A call as the log keeps it. The dashboard's page imports these types, so this file imports nothing.

/**
 * How a call ended.
 * - `direct`: answered at its first attempt, by its first choice, or from the cache.
 * - `retried`, `switched`: rescued, by another attempt or by a lesser target.
 * - `failed`: lost to providers or to us.
 * - `refused`: the request was at fault, or over its budget or its key's rate.
 * - `aborted`: the caller left.
 */
export type Fate = "direct" | "retried" | "switched" | "failed" | "refused" | "aborted";

export const FATES: readonly Fate[] = ["direct", "retried", "switched", "failed", "refused", "aborted"];

/** What a search may ask for. */
export const OUTCOMES = {
  ok: ["direct", "retried", "switched"],
  rescued: ["retried", "switched"],
  unanswered: ["failed", "refused", "aborted"],
  failed: ["failed"],
  refused: ["refused"],
  aborted: ["aborted"],
} as const satisfies Record<string, readonly Fate[]>;

export type OutcomeName = keyof typeof OUTCOMES;

export interface LoggedAttempt {
  /** Counts from 1. */
  readonly number: number;
  readonly target: string;
  readonly verdict: "ok" | "transient" | "throttled" | "unusable" | "unfit" | "caller";
  readonly reason: string | undefined;
  readonly status: number | undefined;
  readonly requestId: string | undefined;
  readonly offsetMs: number;
  readonly durationMs: number;
  readonly hedge: boolean;
  readonly costUsd: number | null;
  readonly estimated: boolean;
}

export interface LoggedWait {
  readonly cause: string;
  readonly target: string;
  readonly offsetMs: number;
  readonly durationMs: number;
}

export interface LoggedCall {
  readonly id: string;
  /** Milliseconds since the epoch. */
  readonly startedAt: number;
  readonly outcome: "ok" | "failed" | "aborted";
  readonly fate: Fate;
  /** What it was rescued from, or lost to. */
  readonly cause: string | undefined;
  readonly status: number | undefined;
  readonly tenant: string;
  /** The name of the gateway key. */
  readonly keyName: string | undefined;
  readonly tags: Readonly<Record<string, string>> | undefined;
  /** As it was asked for. */
  readonly model: string | undefined;
  readonly route: string | undefined;
  readonly target: string;
  readonly fellBackFrom: string | undefined;
  readonly movedBecause: string | undefined;
  readonly api: string;
  readonly stream: boolean;
  readonly cache: "hit" | "miss" | "stale" | undefined;
  readonly savedUsd: number | undefined;
  readonly durationMs: number;
  readonly firstContentMs: number | undefined;
  readonly inputTokens: number;
  readonly cachedTokens: number;
  readonly outputTokens: number;
  readonly costUsd: number | null;
  readonly estimated: boolean;
  readonly attemptCount: number;
  /** Of a very long call, only the first and the last few. Likewise its waits. */
  readonly attempts: readonly LoggedAttempt[];
  readonly waits: readonly LoggedWait[];
  readonly skipped: readonly { readonly target: string; readonly reason: string }[];
}

/** A call must match all that is given. */
export interface CallFilter {
  readonly tenant?: string | undefined;
  /** `name=value`. */
  readonly tag?: string | undefined;
  readonly model?: string | undefined;
  /** One that the call ended at or tried. */
  readonly target?: string | undefined;
  readonly outcome?: OutcomeName | undefined;
  /** When it started, in milliseconds since the epoch: from the first, and before the second. */
  readonly from?: number | undefined;
  readonly to?: number | undefined;
  /** The `next` of the page before. */
  readonly before?: string | undefined;
}

export interface CallPage {
  /** The latest to start first. */
  readonly calls: readonly LoggedCall[];
  /** Present where there may be more. */
  readonly next: string | undefined;
}
