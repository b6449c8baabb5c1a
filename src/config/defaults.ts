import type { BreakerSettings, LimitSettings, RetrySettings } from "../core/settings.js";
import { type Accept, CHECK_NAMES, type CheckName } from "./call-options.js";
import { parseDuration } from "./duration.js";
import { narrowest } from "./narrowest.js";
import type { GatewayOptions } from "./options.js";
import type { CallConfig, Config, GuardConfig } from "./schema.js";

export const DEFAULT_TENANT = "default";
export const DEFAULT_FIRST_CONTENT_MS = 30 * 60_000;
export const DEFAULT_IDLE_MS = 5 * 60_000;
/** How long a stream is held before it gets headers, and then a keep-alive, to show proxies that it lives. */
export const KEEP_ALIVE_MS = 15_000;

export function retrySettings(retry: Config["retry"] = {}): RetrySettings {
  const { maxBilled = 3 } = retry;
  return {
    maxAttempts: retry.maxAttempts ?? 12,
    maxBilled,
    maxRejected: maxBilled,
    baseDelayMs: retry.baseDelay ?? 250,
    maxDelayMs: retry.maxDelay ?? Math.max(10_000, retry.baseDelay ?? 0),
    maxWaitMs: retry.maxWait ?? 60_000,
    isMaxWaitSet: retry.maxWait !== undefined,
    switchAfterMs: retry.switchAfter ?? 2000,
  };
}

/** What holds for a call, whichever of its targets it is at. */
export interface CallSettings {
  readonly retry: RetrySettings;
  readonly recover: "fail" | "buffer" | "continue";
  /** A delay in milliseconds, or `true` for a learned one. */
  readonly hedge: boolean | number;
  readonly experiments: boolean;
  readonly cache: CacheSettings | undefined;
  readonly checks: CheckSettings | undefined;
}

/** Both are ages of an answer. Between the two it is stale. */
export interface CacheSettings {
  readonly ttlMs: number;
  readonly keepMs: number;
}

export interface CheckSettings {
  /** In the order in which they run, so that a cause is named before its effects. */
  readonly reject: readonly CheckName[];
  readonly accept: Accept | undefined;
}

/** From the widest layer to the narrowest. */
export function callSettings(config: Config, ...layers: readonly (CallConfig | undefined)[]): CallSettings {
  const { retry: given, stream, hedge = false, cache, reject = [], accept } = narrowest<CallConfig>(config, ...layers);
  const recover = stream?.recover ?? "fail";
  const retry = retrySettings(given);
  return {
    // Recovering from a cut stream is the point of the other modes, so it gets more room.
    retry: recover === "fail" ? retry : { ...retry, maxBilled: 2 * retry.maxBilled },
    recover,
    hedge,
    experiments: config.experiments ?? true,
    cache: cache ? cacheSettings(cache) : undefined,
    checks:
      reject.length > 0 || accept ? { reject: CHECK_NAMES.filter((name) => reject.includes(name)), accept } : undefined,
  };
}

function cacheSettings({ ttl = 3_600_000, staleIfError = 0 }): CacheSettings | undefined {
  return ttl + staleIfError > 0 ? { ttlMs: ttl, keepMs: ttl + staleIfError } : undefined;
}

export interface TargetSettings {
  /** Only those that the user set: what the defaults are depends on the call. */
  readonly timeouts: NonNullable<GuardConfig["timeouts"]>;
  readonly breaker: BreakerSettings;
  readonly limits: LimitSettings;
}

/** From the widest layer to the narrowest. */
export function targetSettings(...layers: readonly GuardConfig[]): TargetSettings {
  const { timeouts = {}, breaker = {}, limits = {} } = narrowest(...layers);
  const { failures, cooldown, probes = 3, successes = 1, whenOpen = "wait" } = breaker;
  const { concurrency = Infinity, queue = 100_000, requestsPerMinute = Infinity, tokensPerMinute = Infinity } = limits;
  return {
    timeouts,
    breaker: { failures, cooldownMs: cooldown, probes, successes, whenOpen },
    limits: { concurrency, queue, requestsPerMinute, tokensPerMinute },
  };
}

export type Allowance = Required<NonNullable<Config["allowance"]>>;

export function allowance({
  outputTokens = 128_000,
  inputTokens = 50_000,
  webSearches = 5,
}: Config["allowance"] = {}): Allowance {
  return { outputTokens, inputTokens, webSearches };
}

export type AlertSettings = ReturnType<typeof alertSettings>;

export function alertSettings(alerts: Config["alerts"] = {}) {
  const { errorRate = 0.05, p95Latency = 30_000, budgetShare = 0.8, window = 300_000, minCalls = 20, ...rest } = alerts;
  const { breakerOpen = Math.min(30_000, window / 2), ...sinks } = rest;
  return {
    errorRate,
    p95LatencyMs: p95Latency,
    budgetShare,
    windowMs: window,
    minCalls,
    breakerOpenMs: breakerOpen,
    ...sinks,
  };
}

/** Whether a command sends a model that is no route to its API's own provider. */
export function passesThrough({ passThrough, routes = {} }: Config): boolean {
  return passThrough ?? Object.keys(routes).length === 0;
}

export type GatewaySettings = ReturnType<typeof gatewaySettings>;

export function gatewaySettings(gateway: GatewayOptions = {}) {
  const { host = "127.0.0.1", port = 8787, keys = [], adminKey, bodyMegabytes = 256, drainNotice, callLog } = gateway;
  const { megabytes, keep = "7d", keepFailed = "30d" } = callLog ?? {};
  return {
    host,
    port,
    keys,
    adminKey,
    bodyBytes: bodyMegabytes * 2 ** 20,
    drainNoticeMs: drainNotice === undefined ? undefined : parseDuration(drainNotice),
    callLog: { megabytes, keepMs: parseDuration(keep) ?? 0, keepFailedMs: parseDuration(keepFailed) ?? 0 },
  };
}
