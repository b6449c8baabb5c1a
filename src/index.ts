import type { Usage } from "./apis/usage.js";
import { DEFAULT_TENANT } from "./config/defaults.js";
import type { ClientOptions, StormjibOptions } from "./config/options.js";
import type { HealthEvent } from "./core/gate/gate.js";
import type { AttemptEvent } from "./core/loop/records.js";
import { Client } from "./fetch/client.js";
import { createFetch } from "./fetch/fetch.js";
import { Instance } from "./instance.js";
import type { AttemptRecord, CallRecord } from "./llm/record/records.js";
import type { Alert } from "./observe/alerts/alert.js";
import type { Stats } from "./observe/stats/stats.js";
import { type ChargeOptions, charge } from "./spend/charge.js";
import { type Spend, type SpendOptions, spendReport } from "./spend/report.js";
import { checkSubscription } from "./util/emitter.js";

export type { Usage } from "./apis/usage.js";
export type { RequestParameters } from "./apis/wire-api.js";
export type { Accept, CacheOptions, CacheStoreOptions, CheckedAnswer, CheckName } from "./config/call-options.js";
export type { Duration } from "./config/duration.js";
export type {
  AlertOptions,
  AllowanceOptions,
  ApiName,
  AwsCredentials,
  BreakerOptions,
  BudgetOptions,
  CallLogOptions,
  CallOptions,
  ClientOptions,
  GatewayKeyOptions,
  GatewayOptions,
  GuardOptions,
  LimitOptions,
  PriceOptions,
  ProviderOptions,
  RetryOptions,
  RouteOptions,
  RouteTarget,
  RouteTargets,
  StormjibOptions,
  StreamOptions,
  TargetOptions,
  TelemetryOptions,
  TimeoutOptions,
  TokenSource,
} from "./config/options.js";
export { isStormjibError, StormjibError, type StormjibErrorCode } from "./core/errors.js";
export type { HealthEvent } from "./core/gate/gate.js";
export type { AttemptEvent, AttemptSummary, CallSummary } from "./core/loop/records.js";
export type { WaitSummary } from "./core/loop/wait-log.js";
export type { PacedLimit } from "./core/pacing/pacer.js";
export type { Verdict } from "./core/reasons.js";
export type { BackupStatus } from "./llm/backups/backup-checks.js";
export type { BackupObstacle } from "./llm/backups/obstacles.js";
export type { AttemptRecord, CallRecord } from "./llm/record/records.js";
export type { Skipped } from "./llm/routing/plan.js";
export type { Alert, AlertName } from "./observe/alerts/alert.js";
export type { Rates } from "./observe/stats/rolling.js";
export type { Stats, TargetStats } from "./observe/stats/stats.js";
export {
  type FallbackOptions,
  type FallbackResult,
  fallback,
  type Strategy,
  type StrategyError,
} from "./policy/fallback.js";
export type { AttemptContext } from "./policy/function-work.js";
export {
  type OneOffRetryOptions,
  type Policy,
  type PolicyEvents,
  type PolicyOptions,
  policy,
  type RunOptions,
  retry,
} from "./policy/policy.js";
export type { RetryIf } from "./policy/thrown.js";
export type { ChargeOptions } from "./spend/charge.js";
export type { ChargeSummary, Spend, SpendOptions } from "./spend/report.js";
export type { BudgetStatus } from "./spend/reports/budget-status.js";
export type { SpendGroup, SpendTotals } from "./spend/reports/groups.js";

export interface StormjibEvents {
  call: CallRecord;
  attempt: AttemptEvent<AttemptRecord>;
  health: HealthEvent;
  alert: Alert;
}

const EVENT_NAMES: readonly (keyof StormjibEvents)[] = ["call", "attempt", "health", "alert"];

export interface StormjibClient {
  /** Give this to an SDK. It rejects only on the caller's abort, or where `fetch` would refuse the arguments. */
  readonly fetch: typeof fetch;
  /** A client with settings of its own, over the same health, limits and spend. Throws as `createStormjib` does. */
  with(options: ClientOptions): StormjibClient;
}

export interface Stormjib extends StormjibClient {
  /** Returns a function that unsubscribes. */
  on<Name extends keyof StormjibEvents>(name: Name, listener: (event: StormjibEvents[Name]) => unknown): () => void;
  /** Error rate, latency, throughput and health over the last `alerts.window`, overall and for each target. */
  stats(): Stats;
  /** What has been spent today, and how each budget stands. */
  spend(options?: SpendOptions): Promise<Spend>;
  /** Prices and books a call that was made some other way. The cost is `null` where the price is unknown. */
  charge(model: string, usage: Partial<Usage>, options?: ChargeOptions): Promise<{ costUsd: number | null }>;
  /** Empties the response cache, for every tenant and every process that shares the store. */
  clearCache(): Promise<void>;
  /** Resolves once all that has been spent is in the store, and alerts are sent. Await it before a serverless function returns. */
  flush(): Promise<void>;
  /** Flushes, and lets go of the store. Idle connections belong to the runtime's pool, and keep no process alive. */
  close(): Promise<void>;
}

/** Throws a `StormjibError` that names the path of any unknown key or bad value. */
export function createStormjib(options: StormjibOptions = {}): Stormjib {
  const instance = new Instance(options);
  const { engine, alerts } = instance;
  const underlying = globalThis.fetch;
  const doorOf = (client: Client): StormjibClient => ({
    fetch: createFetch(engine, client, underlying),
    with: (narrower) => doorOf(client.with(narrower)),
  });
  return {
    ...doorOf(new Client()),
    on(name, listener) {
      checkSubscription(EVENT_NAMES, name, listener);
      return name === "alert"
        ? alerts.events.on("alert", listener as never)
        : engine.events.on(name, listener as never);
    },
    stats: () => instance.stats.read(),
    async spend(options) {
      // A charge made a moment ago may still be waiting for the prices.
      await engine.loading;
      return spendReport(engine.ledger, options);
    },
    async charge(model, usage, options) {
      const charged = await charge(engine.ledger, model, usage, options);
      alerts.saw({ tenant: options?.tenant ?? DEFAULT_TENANT, reason: undefined });
      return charged;
    },
    clearCache: () => engine.cache.clear(),
    flush: () => instance.flush(),
    close: () => instance.close(),
  };
}
