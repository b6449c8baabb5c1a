import * as v from "valibot";
import { type Accept, CHECK_NAMES } from "./call-options.js";
import { API_NAMES, type AwsCredentials, LONGEST_TENANT, type TokenSource } from "./options.js";
import {
  amount,
  callback,
  count,
  duration,
  finiteDuration,
  flag,
  isPlainObject,
  oneOf,
  rate,
  section,
  table,
  text,
  timeout,
  wholeNumber,
} from "./validate.js";

export const retryEntries = {
  maxAttempts: count(1),
  maxBilled: count(1),
  baseDelay: finiteDuration,
  maxDelay: duration,
  maxWait: duration,
  switchAfter: duration,
};

export const guardEntries = {
  timeouts: section({ firstContent: timeout, idle: timeout, attempt: timeout, call: timeout }),
  breaker: section({
    failures: count(1),
    cooldown: finiteDuration,
    probes: count(1),
    successes: count(1),
    whenOpen: oneOf(["wait", "fail"]),
  }),
  limits: section({ concurrency: count(1), queue: count(0), requestsPerMinute: rate, tokensPerMinute: rate }),
};

const cacheEntries = { ttl: duration, staleIfError: duration };
const orOff = <Section extends v.GenericSchema>(on: Section) =>
  v.lazy((input) => (isPlainObject(input) ? on : v.literal(false, "must be false, or an object such as { ttl: 1h }")));

const callEntries = {
  retry: section(retryEntries),
  timeouts: guardEntries.timeouts,
  stream: section({ recover: oneOf(["fail", "buffer", "continue"]) }),
  hedge: v.lazy((input) => (typeof input === "boolean" ? v.boolean() : finiteDuration)),
  cache: orOff(section(cacheEntries)),
  reject: v.array(oneOf(CHECK_NAMES), `must be a list of any of ${CHECK_NAMES.join(", ")}`),
  accept: callback<Accept>(),
};

const tenantName = v.pipe(text, v.maxLength(LONGEST_TENANT, `must be at most ${LONGEST_TENANT} characters`));
const integer = v.pipe(v.number("must be an integer"), v.safeInteger("must be an integer"));

export const clientSchema = section({ ...callEntries, tenant: tenantName, tags: table(text), priority: integer });

// These messages never quote the value: a key or a URL may be a secret.
const httpUrl = v.pipe(
  text,
  v.check((url) => /^https?:\/\//i.test(url) && URL.canParse(url), "must be an http or https URL"),
  v.check((url) => !/^[^/]*\/\/[^/]*@/.test(url), "must not hold a user name or password"),
);
const headerValue = v.pipe(
  v.string("must be text"),
  v.trim(),
  v.nonEmpty("must not be empty"),
  v.regex(/^[\x20-\x7e]*$/, "holds a character that cannot go in an HTTP header"),
);

const apiKey = v.lazy((input) => (typeof input === "function" ? callback<TokenSource>() : headerValue));
const headers = v.pipe(
  table(headerValue),
  v.check((given) => Object.keys(given).every((name) => /^[\w-]+$/.test(name)), "holds a name that is not a header's"),
);
const urlPart = v.pipe(text, v.regex(/^[\w.:-]+$/, "may hold only letters, digits and . : _ -"));

const awsKeys = v.pipe(
  section({ accessKeyId: headerValue, secretAccessKey: headerValue, sessionToken: headerValue }),
  v.check((keys) => Boolean(keys.accessKeyId && keys.secretAccessKey), "needs an accessKeyId and a secretAccessKey"),
  v.transform((keys) => keys as AwsCredentials),
);
const credentials = v.lazy((input) => (typeof input === "function" ? callback<() => AwsCredentials>() : awsKeys));

const provider = section({
  enabled: flag,
  api: oneOf(API_NAMES),
  baseUrl: httpUrl,
  apiKey,
  headers,
  prefer: oneOf(["chat", "responses", "messages", "invoke"]),
  credentials,
  region: urlPart,
  project: urlPart,
  apiVersion: urlPart,
  ...guardEntries,
});

const targetName = v.pipe(
  v.string('must be "provider/model"'),
  v.regex(/^[^/]+\/./, (issue) => `must be "provider/model", not ${issue.received}`),
);
const WEIGHT = "must be a number above zero";
const weight = v.pipe(v.number(WEIGHT), v.finite(WEIGHT), v.gtValue(0, WEIGHT));
const targetObject = v.pipe(
  section({ target: targetName, weight, params: table(v.unknown()), ...guardEntries }),
  v.check(({ target }) => target !== undefined, 'needs a target, as "provider/model"'),
);
const target = v.lazy((input) => (isPlainObject(input) ? targetObject : targetName));

function listOf<Item extends v.GenericSchema>(item: Item) {
  return v.pipe(v.array(item, "must be a list of targets"), v.nonEmpty("must name at least one target"));
}
const pool = listOf(target);
const targets = listOf(v.lazy((input) => (Array.isArray(input) ? pool : target)));
const longRoute = v.pipe(
  section({ targets, ...callEntries }),
  v.check((given) => given.targets !== undefined, "needs targets"),
);
const route = v.lazy((input) => (isPlainObject(input) ? longRoute : targets));

const usd = amount(1_000_000);
const price = v.pipe(
  section({ input: usd, output: usd, cacheRead: usd, cacheWrite: usd, cacheWrite1h: usd, webSearch: usd }),
  v.check(
    ({ input, output }) => input !== undefined && output !== undefined,
    "needs input and output, in USD per million tokens",
  ),
);

// Past nine million dollars, a sum of nanodollars is no longer exact.
const budget = v.pipe(
  section({
    usd: amount(9_000_000),
    per: oneOf(["day", "month", "total"]),
    each: oneOf(["tenant"]),
    tenant: text,
    soft: flag,
    allowUnmetered: flag,
    allowWhenStoreDown: flag,
    name: text,
  }),
  v.check(({ usd, per }) => usd !== undefined && per !== undefined, "needs usd, and per: day, month or total"),
  v.check(({ each, tenant }) => each === undefined || tenant === undefined, "may have each or tenant, but not both"),
);

const INSTANT = 'must be a date, or a time with its zone, such as "2027-06-01" or "2027-06-01T12:00Z"';
const instant = v.pipe(
  v.string(INSTANT),
  v.check((time) => /^\d{4}-\d\d-\d\d(T[\d:.]+(Z|[+-]\d\d:\d\d))?$/.test(time) && Date.parse(time) > 0, INSTANT),
);
const gatewayKey = v.pipe(
  section({
    key: headerValue,
    sha256: v.pipe(v.string("must be text"), v.regex(/^[\da-f]{64}$/i, "must be 64 hexadecimal digits")),
    name: tenantName,
    expires: instant,
    tenant: tenantName,
    models: v.array(text, "must be a list of model names"),
    requestsPerMinute: rate,
    maxPriority: integer,
  }),
  v.check(({ key, sha256 }) => (key ?? sha256) !== undefined, "needs a key, or its sha256"),
  v.check(({ key, sha256 }) => key === undefined || sha256 === undefined, "may have key or sha256, but not both"),
);
const gateway = v.pipe(
  section({
    host: text,
    port: v.pipe(count(0), v.maxValue(65_535, "must be 65535 or less")),
    keys: v.array(gatewayKey, "must be a list"),
    adminKey: headerValue,
    callLog: section({ megabytes: count(1), keep: timeout, keepFailed: timeout }),
    bodyMegabytes: count(1),
    drainNotice: finiteDuration,
  }),
  v.check(
    ({ keys = [], adminKey }) =>
      new Set([adminKey, ...keys.map(({ key, sha256 }) => key ?? sha256)]).size > keys.length,
    "has the same key twice",
  ),
);

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch {
    return false;
  }
}

export const optionsSchema = section({
  ...callEntries,
  ...guardEntries,
  cache: orOff(section({ ...cacheEntries, maxBytes: v.pipe(count(1), v.finite("must be finite")) })),
  experiments: flag,
  providers: table(provider),
  routes: table(route),
  passThrough: flag,
  prices: table(price),
  budgets: v.array(budget, "must be a list"),
  allowance: section({ outputTokens: wholeNumber, inputTokens: wholeNumber, webSearches: wholeNumber }),
  timeZone: v.pipe(text, v.check(isTimeZone, 'must be a time zone, such as "Europe/Oslo"')),
  store: text,
  gateway,
  telemetry: section({ captureContent: flag }),
  alerts: section({
    errorRate: amount(1),
    p95Latency: timeout,
    budgetShare: amount(1),
    window: v.pipe(timeout, v.finite("must be finite")),
    minCalls: count(1),
    breakerOpen: duration,
    webhook: httpUrl,
    slack: httpUrl,
    pagerduty: v.pipe(
      section({ routingKey: text, url: httpUrl }),
      v.check(({ routingKey }) => routingKey !== undefined, "needs a routingKey"),
    ),
  }),
  fetch: callback<typeof fetch>(),
});

/** Options that have passed the schema, with durations in milliseconds. */
export type Config = v.InferOutput<typeof optionsSchema>;
export type CallConfig = Pick<Config, keyof typeof callEntries>;
export type GuardConfig = Pick<Config, keyof typeof guardEntries>;
