import { prepareCpuPerCall } from "./cpu.js";

const TIMEOUT_MS = 30_000;
const CONCURRENCY = 100;
const CALLS = 200_000;

const work = async () => 1;

/** Each contender gives a function that runs `work` under its protection. */
const contenders = {
  "no wrapper": async () => work,

  async cockatiel() {
    const library = await import("cockatiel");
    const { bulkhead, circuitBreaker, handleAll, retry, timeout, wrap } = library;
    const policy = wrap(
      retry(handleAll, { maxAttempts: 3, backoff: new library.ExponentialBackoff() }),
      circuitBreaker(handleAll, { breaker: new library.ConsecutiveBreaker(5), halfOpenAfter: 5000 }),
      bulkhead(CONCURRENCY),
      // Its cheapest timeout: one that neither races the function nor aborts its signal afterwards.
      timeout(TIMEOUT_MS, { strategy: library.TimeoutStrategy.Cooperative, abortOnReturn: false }),
    );
    return () => policy.execute(work);
  },

  async "opossum (no retry)"() {
    const { default: CircuitBreaker } = await import("opossum");
    const breaker = new CircuitBreaker(work, { timeout: TIMEOUT_MS, capacity: CONCURRENCY });
    return () => breaker.fire();
  },

  async Stormjib() {
    const { policy } = await import("../../dist/index.js");
    const guard = policy({
      retry: { maxAttempts: 4 },
      breaker: { failures: 5, cooldown: 5000 },
      timeouts: { attempt: TIMEOUT_MS },
      limits: { concurrency: CONCURRENCY },
    });
    return () => guard.run(work);
  },
};

export const policyCalls = {
  contenders: Object.keys(contenders),
  prepare: async (contender) => prepareCpuPerCall(await contenders[contender](), { calls: CALLS }),
};
