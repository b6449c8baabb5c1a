import type { BreakerSettings, LimitSettings, RetrySettings } from "../core/settings.js";
import type { GatewayOptions } from "./options.js";
import type { Config, GuardConfig } from "./schema.js";

export const DEFAULT_TENANT = "default";
export const DEFAULT_FIRST_CONTENT_MS = 30 * 60_000;
export const DEFAULT_IDLE_MS = 5 * 60_000;
/** How long a stream is held before it gets headers, and then a keep-alive, to show proxies that it lives. */
export const KEEP_ALIVE_MS = 15_000;

export function retrySettings(retry: Config["retry"] = {}): RetrySettings {
  return {
    maxAttempts: retry.maxAttempts ?? 12,
    maxBilled: retry.maxBilled ?? 3,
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
}

export function callSettings({ retry: given, stream, hedge = false, experiments = true }: Config): CallSettings {
  const recover = stream?.recover ?? "fail";
  const retry = retrySettings(given);
  // Recovering from a cut stream is the point of the other modes, so it gets more room.
  return {
    retry: recover === "fail" ? retry : { ...retry, maxBilled: 2 * retry.maxBilled },
    recover,
    hedge,
    experiments,
  };
}

export interface TargetSettings {
  /** Only those that the user set: what the defaults are depends on the call. */
  readonly timeouts: NonNullable<GuardConfig["timeouts"]>;
  readonly breaker: BreakerSettings;
  readonly limits: LimitSettings;
}

/** Merges layers of settings key by key, each over the one before. */
export function targetSettings(...layers: readonly GuardConfig[]): TargetSettings {
  const merged = <Name extends keyof GuardConfig>(name: Name) => {
    const entries = layers.flatMap((layer) => Object.entries(layer[name] ?? {}));
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as NonNullable<GuardConfig[Name]>;
  };
  const { failures, cooldown, probes = 3, successes = 1, whenOpen = "wait" } = merged("breaker");
  const {
    concurrency = Infinity,
    queue = 100_000,
    requestsPerMinute = Infinity,
    tokensPerMinute = Infinity,
  } = merged("limits");
  return {
    timeouts: merged("timeouts"),
    breaker: { failures, cooldownMs: cooldown, probes, successes, whenOpen },
    limits: { concurrency, queue, requestsPerMinute, tokensPerMinute },
  };
}

export type Allowance = Required<NonNullable<Config["allowance"]>>;

export function allowance({
  outputTokens = 8192,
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

export function gatewaySettings({ host = "127.0.0.1", port = 8787, keys = [], adminKey }: GatewayOptions = {}) {
  return { host, port, keys, adminKey };
}
