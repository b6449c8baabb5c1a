import { AsyncLocalStorage } from "node:async_hooks";
import { describe, expect, test, vi } from "vitest";
import { anthropic, chat, FRAMEWORKS, OFFICIAL } from "../../test/support/clients.js";
import { closedUrl, provider, QUICK } from "../../test/support/harness.js";
import { VirtualClock } from "../../test/support/virtual-clock.js";
import { DEFAULT_TEXT } from "../testing/index.js";
import { policy, policyOn, retry } from "./policy.js";

const httpError = (status, headers = {}) => Object.assign(new Error(`HTTP ${status}`), { status, headers });
const failing = (error) => vi.fn(() => Promise.reject(error));
const never = () => new Promise(() => {});

/** Runs calls to their end on a virtual clock, and gives each one's value or error. */
async function settle(options, start) {
  const clock = new VirtualClock();
  const results = Promise.allSettled([start(policyOn(clock, options), clock)].flat());
  await clock.run();
  return { results: (await results).map((result) => result.value ?? result.reason), tookMs: clock.time };
}

describe.each([...OFFICIAL, ...FRAMEWORKS])("errors thrown by $name", (client) => {
  test("are retried when they may pass, and only then", async () => {
    const a = await provider();
    const { ask } = client.connect(a.url, undefined, { maxRetries: 0 });
    const run = () => retry(() => ask(), QUICK);
    a.next({ error: "overloaded" }, { fault: "reset" }, { error: "rate_limit", retryAfterMs: 60 });
    expect(await run()).toBe(DEFAULT_TEXT);
    expect(a.requests[3].at - a.requests[2].at).toBeGreaterThanOrEqual(60);
    for (const error of ["no_credit", "bad_key", "context_length", "bad_request"]) {
      a.next({ error });
      await expect(run(), error).rejects.toThrow();
    }
    expect(a.requests).toHaveLength(8);
  });
});

test("an error inside an SDK's stream, its timeout and a refused connection are retried", async () => {
  const a = await provider();
  a.next({ error: "overloaded", at: "midway" }, { fault: "stall" });
  const sdk = anthropic.connect(a.url, undefined, { maxRetries: 0, timeout: 300 });
  expect(await retry(() => sdk.streams.iterator(), QUICK)).toBe(DEFAULT_TEXT);

  const ask = vi.fn(chat.connect(await closedUrl(), undefined, { maxRetries: 0 }).ask);
  await expect(retry(() => ask(), { ...QUICK, maxAttempts: 4 })).rejects.toThrow();
  expect(ask).toHaveBeenCalledTimes(4);
});

test("attempts count from 1, and the last error is rethrown as it is", async () => {
  const errors = [httpError(500), httpError(502), httpError(503)];
  const { results } = await settle({ retry: { maxAttempts: 3 } }, ({ run }) =>
    run(({ attempt }) => Promise.reject(errors[attempt - 1])),
  );
  expect(results[0]).toBe(errors[2]);
});

test.each([
  ["an unknown error", new Error("?"), undefined, 1],
  ["something that is no error", undefined, undefined, 1],
  ["an error that retryIf wants", new Error("?"), () => true, 3],
  ["a 409 that retryIf wants", httpError(409), (error) => error.status === 409, 3],
  ["a 503, whatever retryIf says", httpError(503), () => false, 3],
  ["a 503 that says not to", httpError(503, { "x-should-retry": "false" }), undefined, 1],
  ["a bug in parsing", new SyntaxError("Unexpected token"), () => true, 1],
  ["a type error", new TypeError("x is not a function"), () => true, 1],
  ["a type error with a cause", new TypeError("x is undefined", { cause: httpError(503) }), undefined, 1],
  ["a fetch of a bad URL", new TypeError("fetch failed", { cause: new Error("unknown scheme") }), undefined, 1],
  ["a failed fetch", new TypeError("fetch failed", { cause: { code: "ECONNRESET" } }), undefined, 3],
])("%s is tried the right number of times", async (_, error, retryIf, times) => {
  const fn = failing(error);
  await expect(retry(fn, { ...QUICK, maxAttempts: 3, retryIf })).rejects.toBe(error);
  expect(fn).toHaveBeenCalledTimes(times);
});

test("retry() has no breaker to get in its way", async () => {
  const fn = failing(httpError(503));
  await expect(retry(fn, { maxAttempts: 40, baseDelay: 0, maxWait: 1000 })).rejects.toThrow("503");
  expect(fn).toHaveBeenCalledTimes(40);
});

test("a timeout aborts the attempt's signal, and the next attempt gets a fresh one", async () => {
  const signals = [];
  const { results } = await settle({ timeouts: { attempt: "1s" } }, ({ run }) =>
    run(({ attempt, signal }) => (signals.push(signal) && attempt === 1 ? never() : "done")),
  );
  expect(results).toEqual(["done"]);
  expect(signals.map(({ reason }) => reason?.code)).toEqual(["timeout", undefined]);
});

test("its own errors have codes", async () => {
  const codes = async (options, start) =>
    (await settle(options, start)).results.map((error) => error.code ?? error.status);
  const full = { timeouts: { call: "5s" }, limits: { concurrency: 1, queue: 1 } };
  expect(await codes(full, ({ run }) => [run(never), run(never), run(never)])).toEqual([
    "timeout",
    "timeout",
    "queue_full",
  ]);
  const fragile = { breaker: { failures: 1, cooldown: "1m", whenOpen: "fail" } };
  const fn = failing(httpError(503));
  expect(await codes(fragile, ({ run }, clock) => [run(fn), clock.sleep(10).then(() => run(fn))])).toEqual([
    503,
    "circuit_open",
  ]);
});

test("an abort ends a wait at once, with the caller's reason", async () => {
  const fn = failing(httpError(429, { "retry-after": "3" }));
  const { results, tookMs } = await settle({}, ({ run }, clock) => {
    const controller = new AbortController();
    clock.in(100, () => controller.abort("enough"));
    return run(fn, { signal: controller.signal });
  });
  expect([results[0], tookMs, fn.mock.calls.length]).toEqual(["enough", 100, 1]);
});

test("a queued function runs in its own caller's asynchronous context", async () => {
  const user = new AsyncLocalStorage();
  const { run } = policy({ limits: { concurrency: 1 } });
  const seen = await Promise.all(
    ["ann", "bob", "cy"].map((name) => user.run(name, () => run(async () => user.getStore()))),
  );
  expect(seen).toEqual(["ann", "bob", "cy"]);
});

test("it reports attempts, calls and health", async () => {
  const events = [];
  await settle({ name: "search", breaker: { failures: 1 } }, ({ run, on }) => {
    for (const name of ["attempt", "call", "health"]) on(name, (event) => events.push(event));
    return run(({ attempt }) => attempt > 1 || Promise.reject(httpError(529)));
  });
  expect(events).toMatchObject([
    { target: "search", attempt: 1, verdict: "transient", status: 529, reason: "overloaded" },
    { target: "search", state: "open" },
    { attempt: 2, verdict: "ok", waitMs: 250 },
    { id: events[0].callId, outcome: "ok", attempts: [{}, {}] },
    { state: "closed" },
  ]);
});

test("the context keeps its signal when it is spread", async () => {
  expect(await retry((context) => ({ ...context }))).toEqual({ attempt: 1, signal: expect.any(AbortSignal) });
});
