import { predefinedAt } from "../support/doors.js";
import { DIALECTS } from "./dialects.js";

/** The tenant whose budget is always nearly spent. */
export const FRUGAL = "frugal";
/** USD for a million tokens. */
export const PRICES = {
  dear: { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 },
  cheap: { input: 1, output: 4, cacheRead: 0.5, cacheWrite: 2 },
};
/** A new key is a new target to the engine, so a reload also ends the minute for which a faulty one is skipped. */
const KEYS = 16;

/** Only the route with checks is ever told this. */
export const WRONG = "A wrong answer.";

const ROUTES = {
  alone: (own) => [`${own}/dear`],
  same: (own) => [`${own}/dear`, `backup-${own}/cheap`],
  pool: (own) => [[`${own}/cheap`, `backup-${own}/cheap`]],
  mixed: (own, others) => [`${own}/cheap`, ...others.map((other) => `${other}/dear`)],
  foreign: (own, others) => [...others.map((other) => `${other}/cheap`), `${own}/dear`],
  checked: (own, [other]) => ({
    targets: [`${own}/cheap`, `${other}/dear`],
    reject: ["refusal", "truncated", "loop"],
    accept: async ({ text }) => !text.includes(WRONG),
    cache: { ttl: "1m" },
  }),
  cached: (own) => ({ targets: [`${own}/cheap`, `backup-${own}/cheap`], cache: { ttl: "1m" } }),
  stale: (own) => ({ targets: [`${own}/cheap`], cache: { ttl: 0, staleIfError: "1m" } }),
};
/** The routes that cache. Each call to one is made several times. */
export const CACHING = ["checked", "cached", "stale"];
export const ROUTE_KINDS = Object.keys(ROUTES);
export const routeName = (kind, dialect) => `${kind}-${dialect.name}`;

/** One door's options, drawn afresh for each reload. */
export function drawOptions({ below, chance, pick }, [main, backup], frugalUsd: number) {
  const apiKey = `soak-key-${below(KEYS)}`;
  const backups = predefinedAt(backup.url, { apiKey });
  const providers = {
    ...predefinedAt(main.url, { apiKey }),
    ...Object.fromEntries(Object.entries(backups).map(([api, at]) => [`backup-${api}`, { api, ...at }])),
    "only-messages": { api: "anthropic", ...backups.anthropic },
    "only-chat": { api: "openai-chat", ...backups.openai },
    "only-responses": { api: "openai", prefer: "responses", ...backups.openai },
    "only-gemini": { api: "gemini", ...backups.gemini },
  };
  const routes = DIALECTS.flatMap((dialect) => {
    const others = DIALECTS.filter((other) => other !== dialect).map(({ name }) => `only-${name}`);
    others.splice(below(others.length), 1);
    return ROUTE_KINDS.map((kind) => [routeName(kind, dialect), ROUTES[kind](dialect.provider, others)]);
  });
  return {
    providers,
    routes: Object.fromEntries(routes),
    // Small, so that it is full early in a run.
    cache: { ttl: 0, maxBytes: 300_000 },
    prices: PRICES,
    budgets: [
      { usd: frugalUsd, per: "total", tenant: FRUGAL },
      ...(chance(0.4) ? [{ usd: 1e6, per: "day", ...(chance(0.5) && { each: "tenant" }) }] : []),
    ],
    retry: { maxAttempts: pick([2, 4, 12]), baseDelay: 2, maxDelay: 20, maxWait: 300, switchAfter: 30 },
    timeouts: { firstContent: 500, idle: 300, ...(chance(0.2) && { attempt: 600 }) },
    breaker: pick([{}, {}, { failures: 3, cooldown: 20, successes: 2, whenOpen: pick(["wait", "fail"]) }]),
    limits: pick([{}, {}, { concurrency: 8 }, { concurrency: 3, queue: 4 }]),
    stream: { recover: pick(["fail", "buffer", "continue"]) },
    hedge: pick([false, true, 5, 40]),
  };
}
