import type { Accept, CacheOptions, CacheStoreOptions, CheckName } from "./call-options.js";
import type { Duration } from "./duration.js";

export interface RetryOptions {
  /** Attempts for one call over all its targets, the first included. Default 12. */
  maxAttempts?: number;
  /** Failures that may have been billed (timeouts, cut streams) before only untried targets remain. Default 3. */
  maxBilled?: number;
  /** The ceiling of the first delay; it doubles with each failure. Default 250 ms. */
  baseDelay?: Duration;
  /** The highest that ceiling goes. `Retry-After` may exceed it. Default 10 s. */
  maxDelay?: Duration;
  /** The most that one call waits, in all, on backoff, pauses and open breakers. Default 60 s, or more to sit out a `Retry-After`. */
  maxWait?: Duration;
  /** How long a call waits for a healthy target before it turns to the next. Default 2 s. */
  switchAfter?: Duration;
}

export interface TimeoutOptions {
  /** From the start of an attempt to its first content. An unstreamed answer is its own. Default 30 min. */
  firstContent?: Duration;
  /** The longest silence once a response has begun. Default 5 min. */
  idle?: Duration;
  /** One attempt, to the end of its body. No default. */
  attempt?: Duration;
  /** The whole call, waits included. No default. */
  call?: Duration;
}

export interface BreakerOptions {
  /** The run of failures that opens the breaker. Default: 5 with a backup, 12 without. */
  failures?: number;
  /** How long it then admits nobody. Default: a probe after 250 ms, slowing to one every 1.5 s. */
  cooldown?: Duration;
  /** Probes in flight at once. Default 3. */
  probes?: number;
  /** Successful probes that close it. Default 1. */
  successes?: number;
  /** What a call does when all its targets are open. Default `"wait"`, for up to `retry.maxWait`. */
  whenOpen?: "wait" | "fail";
}

export interface LimitOptions {
  /** Attempts in flight at once, for each target. No default. */
  concurrency?: number;
  /** Calls that may wait, for each target. Default 100,000. */
  queue?: number;
  /** A ceiling for each target. Default: the target's own limit, which is learned. */
  requestsPerMinute?: number;
  /** Likewise, with tokens counted as the target counts them. */
  tokensPerMinute?: number;
}

/** Set for everything, for a provider or for a target. The narrowest wins, key by key. */
export interface GuardOptions {
  timeouts?: TimeoutOptions;
  breaker?: BreakerOptions;
  limits?: LimitOptions;
}

export const API_NAMES = ["anthropic", "openai", "openai-chat", "gemini", "azure", "bedrock", "vertex"] as const;
export type ApiName = (typeof API_NAMES)[number];

/** Gives a bearer token. It is called for each attempt, so it should keep a token until that expires. */
export type TokenSource = () => string | PromiseLike<string>;

export interface AwsCredentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string | undefined;
}

export interface ProviderOptions extends GuardOptions {
  /** `false` takes it out: no call goes to it, however it is named. Default `true`. */
  enabled?: boolean;
  /** `openai` serves Chat Completions and Responses; `openai-chat` is a compatible server with Chat only. */
  api?: ApiName;
  /** As that API's own SDK takes it. Default: the vendor's. */
  baseUrl?: string | undefined;
  /** Default: the caller's credential where the call was addressed to this provider. */
  apiKey?: string | TokenSource | undefined;
  /** Sent with every request to this provider. */
  headers?: Record<string, string>;
  /**
   * Which of its APIs a provider is called in. Default: for `openai` and `azure` the caller's own, else Chat; for
   * `bedrock`, the one that serves the model.
   */
  prefer?: "chat" | "responses" | "messages" | "invoke";
  /** For `bedrock`: what signs its requests. Default: with no API key, AWS's credential chain. */
  credentials?: AwsCredentials | (() => AwsCredentials | PromiseLike<AwsCredentials>) | undefined;
  /** For `bedrock` and `vertex`. */
  region?: string | undefined;
  /** For `vertex`. */
  project?: string | undefined;
  /** For `azure`. Default: none, which is its `/openai/v1` API. */
  apiVersion?: string;
}

export interface TargetOptions extends GuardOptions {
  /** `provider/model`, split at the first slash. A `*` takes what the `*` in its route's name matched. */
  target: string;
  /** Its share of its pool's conversations and load. Default 1. */
  weight?: number;
  /** Merged into the request body for this target. `null` removes a field, the caller's included. */
  params?: Record<string, unknown>;
}

export type RouteTarget = string | TargetOptions;

export interface StreamOptions {
  /**
   * What a failure after the first content does: `"fail"` loudly (the default), retry unseen because the answer is held
   * in a `"buffer"`, or `"continue"` a text answer where it broke.
   */
  recover?: "fail" | "buffer" | "continue";
}

/** Set for everything, for a route or for a client. The narrowest wins, key by key. */
export interface CallOptions {
  retry?: RetryOptions;
  timeouts?: TimeoutOptions;
  stream?: StreamOptions;
  /** Gives a slow attempt one rival, after a learned time (`true`) or a set one. Default `false`: both may be billed. */
  hedge?: boolean | Duration;
  /** Keeps answers in the store, and gives them to identical calls. Default `false`. */
  cache?: CacheOptions | false;
  /** The built-in checks that make an answer a failed attempt. Default: none. */
  reject?: readonly CheckName[];
  /** Your own check, run after those. */
  accept?: Accept;
}

/** Best first. A nested list is a pool of equals. */
export type RouteTargets = readonly (RouteTarget | readonly RouteTarget[])[];

/** The long form of a route. */
export interface RouteOptions extends CallOptions {
  targets: RouteTargets;
}

/** For `jib.with()`. A request's own `x-stormjib-*` headers win over the last three. */
export interface ClientOptions extends CallOptions {
  tenant?: string;
  tags?: Readonly<Record<string, string>>;
  priority?: number;
}

/** USD for a million tokens. */
export interface PriceOptions {
  input: number;
  output: number;
  /** Default: `input`. */
  cacheRead?: number;
  /** Default: `input`. */
  cacheWrite?: number;
  /** For a cache that lasts an hour. Default: 1.6 times `cacheWrite`. */
  cacheWrite1h?: number;
  /** USD for a thousand searches. Default 10. */
  webSearch?: number;
}

export interface BudgetOptions {
  usd: number;
  per: "day" | "month" | "total";
  /** Gives every tenant a budget of this size. Default: one for everyone. */
  each?: "tenant";
  /** Limits this tenant alone, in place of an `each` budget for the same period. */
  tenant?: string;
  /** Only reports, and refuses nothing. Default `false`. */
  soft?: boolean;
  /** Lets through, uncounted, requests that may cost and cannot be metered, such as speech. Default `false`. */
  allowUnmetered?: boolean;
  /** Lets calls through while the store is down, and books them when it is back. Default `false`. */
  allowWhenStoreDown?: boolean;
  /** What errors and reports call it. Default: a description, such as "$100.00 a day". */
  name?: string;
}

/** What is reserved under a budget where a request does not bound its own cost. */
export interface AllowanceOptions {
  /** For a request with no output cap, to a model whose maximum is not known. Default 128,000. */
  outputTokens?: number;
  /** For each document, and for server tools and for stored state. Default 50,000. */
  inputTokens?: number;
  /** For a request with server tools. Default 5. */
  webSearches?: number;
}

export interface AlertOptions {
  /** The share of calls that may fail. Default 0.05. */
  errorRate?: number;
  /** To the first content. Default 30 s. */
  p95Latency?: Duration;
  /** The share of a budget at which to warn. Default 0.8. */
  budgetShare?: number;
  /** What rates, here and in `stats()`, are taken over. Default 5 min. */
  window?: Duration;
  /** The fewest calls in the window on which a rate alert fires. Default 20. */
  minCalls?: number;
  /** How long a breaker may stay open. Default 30 s, or half the window if that is less. */
  breakerOpen?: Duration;
  /** A URL that each alert is posted to as JSON. */
  webhook?: string | undefined;
  /** The URL of a Slack incoming webhook. */
  slack?: string | undefined;
  /** An Events API v2 integration. `url` is for PagerDuty's other regions. */
  pagerduty?: { routingKey: string; url?: string };
}

export interface TelemetryOptions {
  /** Puts prompts and answers on spans. Default: as `OTEL_INSTRUMENTATION_GENAI_CAPTURE_CONTENT` says, else `false`. */
  captureContent?: boolean;
}

/** In characters, whether a header or a key names it. */
export const LONGEST_TENANT = 256;

export interface GatewayKeyOptions {
  /** What a client gives as its API key. */
  key?: string;
  /** In place of `key`: its SHA-256, in hexadecimal. `stormjib key` makes both. */
  sha256?: string;
  /** What the logs call it. */
  name?: string;
  /** When it stops working: a date, which begins at 00:00 UTC, or a time with its zone. No default. */
  expires?: string;
  /** Whose calls these are, for budgets and records. Default `"default"`. */
  tenant?: string;
  /** The models that it may ask for; `*` at the end of a name stands for any rest. Default: all. */
  models?: readonly string[];
  /** Over all the gateways that share a Redis. No default. */
  requestsPerMinute?: number;
  /** A higher `x-stormjib-priority` is lowered to this. Default 0. */
  maxPriority?: number;
}

export interface CallLogOptions {
  /** Default 1,500 in a folder, 200 on Redis and 16 in memory. */
  megabytes?: number;
  /** For calls that were answered at once. Default 7 days. */
  keep?: Duration;
  /** For all others. Default 30 days. */
  keepFailed?: Duration;
}

/** For `stormjib serve`. */
export interface GatewayOptions {
  /** Default `127.0.0.1`. Any address beyond loopback needs `keys`. */
  host?: string;
  /** Default 8787. */
  port?: number | undefined;
  keys?: readonly GatewayKeyOptions[];
  /** For the dashboard and `/metrics`, which nobody can read without it once there are `keys`. */
  adminKey?: string | undefined;
  callLog?: CallLogOptions;
  /** All the request bodies in memory at once. One that does not fit waits. Default 256. */
  bodyMegabytes?: number;
  /** How long `/healthz` fails before the port closes. Default: 5 s if anything has been asking it, else 0. */
  drainNotice?: Duration;
}

export interface StormjibOptions extends GuardOptions, CallOptions {
  /** Keeps answers in the store, and gives them to identical calls. Default `false`. */
  cache?: CacheStoreOptions | false;
  /** Repeats a few calls that look stuck, to find a target that is silent, slow or refusing all. Default `true`. */
  experiments?: boolean;
  /** `anthropic`, `openai` and `gemini` are predefined. */
  providers?: Record<string, ProviderOptions>;
  /** From a requested model to its targets, or to those with settings of their own. */
  routes?: Record<string, RouteTargets | RouteOptions>;
  /** For the commands: a model that is no route goes to its API's own provider. Default: only while there are no routes. */
  passThrough?: boolean;
  /** By `model`, `provider/model` or `model@tier`. These win over the built-in prices. */
  prices?: Record<string, PriceOptions>;
  budgets?: readonly BudgetOptions[];
  allowance?: AllowanceOptions;
  /** Where days and months turn over, such as `"Europe/Oslo"`. Default UTC. */
  timeZone?: string;
  /** Where spend is kept: `"memory"`, a folder or a `redis://` URL. Default: `.stormjib` with a budget, else memory. */
  store?: string | undefined;
  alerts?: AlertOptions;
  gateway?: GatewayOptions;
  telemetry?: TelemetryOptions;
  /** Sends requests in place of the built-in transport. */
  fetch?: typeof fetch;
}
