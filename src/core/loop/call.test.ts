import { describe, expect, test } from "vitest";
import { hang, ok, refused, Simulation, throttled } from "../../../test/support/simulation.js";

const inTurn =
  (...outcomes) =>
  () =>
    outcomes.length > 1 ? outcomes.shift() : outcomes[0];
const gaps = (times) => times.slice(1).map((time, index) => time - times[index]);

function run(behave, callOptions = {}, targetOptions = {}) {
  const sim = new Simulation();
  const a = sim.target("A", behave, targetOptions);
  const call = sim.call([a], callOptions);
  sim.clock.advance();
  return { a, call, sim };
}

describe("retry", () => {
  test("maxAttempts counts the first attempt", () => {
    expect(run(refused, { retry: { maxAttempts: 3 } }).call.path).toBe("AAA");
    expect(run(refused, { retry: { maxAttempts: 1 } }).call.path).toBe("A");
  });

  test("delays have full jitter under a ceiling that doubles, and never pass maxDelay", () => {
    const delays = Array.from({ length: 300 }, (_, seed) => {
      const sim = new Simulation(seed);
      const call = sim.call([sim.target("A", refused)], { retry: { maxAttempts: 6, baseDelay: 100, maxDelay: 500 } });
      sim.clock.advance();
      return call.attempts.slice(1).map(({ waitMs }) => waitMs);
    });
    [100, 200, 400, 500, 500].forEach((ceiling, retry) => {
      const drawn = delays.map((ofCall) => ofCall[retry]);
      expect(Math.max(...drawn)).toBeLessThanOrEqual(ceiling);
      expect(Math.max(...drawn)).toBeGreaterThan(0.95 * ceiling);
      expect(Math.min(...drawn)).toBeLessThan(0.05 * ceiling);
    });
  });

  test.each(["caller", "unfit", "unusable"])("a %s verdict is not retried", (verdict) => {
    expect(run(() => ({ verdict, ms: 5 })).call.path).toBe("A");
  });

  test("failures that may have been billed stop at maxBilled, and leave only untried targets", () => {
    const sim = new Simulation();
    const billed = () => refused({ billed: true });
    const call = sim.call([sim.target("A", billed), sim.target("B", billed, { rank: 1 })], { retry: { maxBilled: 2 } });
    sim.clock.advance();
    expect(call.path).toBe("AAB");
    expect(run(hang, {}, { timeouts: { attempt: 100 } }).call.path).toBe("AAA");
  });

  test("an address that never answered gets three tries from each call, and no breaker to wait behind", () => {
    const sim = new Simulation();
    const { percentile } = sim.traffic([sim.target("A", () => refused({ unknownAddress: true }))], { seconds: 10 });
    expect(new Set(sim.calls.map(({ path }) => path))).toEqual(new Set(["AAA"]));
    expect(percentile(0.99)).toBeLessThan(1000);
  });

  test("with the bucket empty, retries after the first two come once a second, and first tries are not held up", () => {
    const sim = new Simulation();
    const a = sim.target("A", refused, { breaker: { failures: Infinity } });
    for (let i = 0; i < 200; i++) sim.call([a]);
    sim.clock.advance(10_000);
    expect(a.starts.length).toBeGreaterThanOrEqual(3 * 200 + 100 + 9);
    expect(a.starts.length).toBeLessThanOrEqual(3 * 200 + 100 + 10);
    expect(sim.call([a]).attempts).toHaveLength(1);
    sim.clock.advance();
    expect(Math.max(...sim.calls.map(({ tookMs }) => tookMs))).toBeLessThan(62_000);
  });
});

describe("Retry-After", () => {
  test("pauses the target for every call, even beyond maxDelay", () => {
    const sim = new Simulation();
    const a = sim.target("A", inTurn(throttled(15_000), ok()));
    sim.call([a]);
    sim.clock.advance(100);
    sim.call([a]);
    sim.clock.advance();
    expect(a.starts).toEqual([0, 15_020, 15_020]);
  });

  test.each([
    ["maxWait", { retry: { maxWait: 4000 } }],
    ["the deadline", { timeoutMs: 4000 }],
    ["the wait limit", { waitLimitMs: 4000 }],
  ])("a wait that cannot fit in %s is not started", (_, options) => {
    const { call } = run(() => throttled(5000), options);
    expect(call).toMatchObject({ tookMs: 20, endings: [{ kind: "paused", retryAfterMs: 5000 }] });
  });

  test("maxWait is for all of a call's waits together", () => {
    expect(run(() => throttled(2000), { retry: { maxWait: 5000 } }).call.path).toBe("AAA");
  });

  test("a wait of over a minute is probed by new calls, and ends when one is answered", () => {
    const sim = new Simulation();
    const a = sim.target("A", () => (sim.clock.time < 5000 ? throttled(3_600_000) : ok()));
    sim.traffic([a], { perSecond: 20, seconds: 10 });
    expect(a.starts.filter((at) => at < 5000).length).toBeLessThan(8);
    expect(sim.calls.slice(20).every((call) => call.ok || call.path === "A")).toBe(true);
    expect(sim.calls.at(-1)).toMatchObject({ ok: true, tookMs: 1000 });
  });

  test("a failure's wait is advice for its own call, which ends when a later call is answered", () => {
    const sim = new Simulation();
    const a = sim.target("A", inTurn(refused({ retryAfterMs: 30_000 }), ok()));
    const advised = sim.call([a]);
    sim.clock.advance(5000);
    const later = sim.call([a]);
    sim.clock.advance();
    expect(later.tookMs).toBe(1000);
    expect(advised.attempts[1].waitMs).toBeGreaterThan(5900);
    expect(advised.tookMs).toBeLessThan(9000);
  });

  test("a wait that fits in the SDK's timeout is sat out", () => {
    expect(run(inTurn(throttled(200_000), ok()), { waitLimitMs: 600_000 }).call).toMatchObject({
      ok: true,
      tookMs: 201_020,
    });
  });

  test("being throttled uses up attempts only while nobody gets through", () => {
    expect(run(() => throttled(100), { retry: { maxAttempts: 3 } }).call.path).toBe("AAA");

    const sim = new Simulation();
    const a = sim.target("A", inTurn(...Array(8).fill(throttled()), ok()));
    const call = sim.call([a], { retry: { maxAttempts: 3 } });
    sim.traffic([{ ...a, behave: () => ok(5), starts: [] }], { perSecond: 200, seconds: 8 });
    expect(call).toMatchObject({ ok: true, path: "A".repeat(9) });
  });
});

describe("choosing a target", () => {
  function route(behaveA, options = {}, aOptions = {}) {
    const sim = new Simulation();
    const targets = [sim.target("A", behaveA, aOptions), sim.target("B", ok, { rank: 1 })];
    const next = () => {
      const call = sim.call(targets, options);
      sim.clock.advance(20_000);
      return call;
    };
    return { sim, targets, next };
  }

  test("a healthy target gets one quick retry; one that is failing others gets none", () => {
    expect(route(inTurn(refused(), ok())).next().path).toBe("AA");
    const { next } = route(refused);
    expect([next().path, next().path]).toEqual(["AAB", "AB"]);
  });

  test("a timeout switches at once", () => {
    expect(route(hang, {}, { timeouts: { attempt: 3000 } }).next()).toMatchObject({ path: "AB", tookMs: 4000 });
  });

  test("a pause within switchAfter is waited out, and a longer one is not", () => {
    expect(route(inTurn(throttled(1500), ok())).next().path).toBe("AA");
    expect(route(inTurn(throttled(2500), ok())).next()).toMatchObject({ path: "AB", tookMs: 1020 });
  });

  test("the last attempt is kept for a target not yet tried", () => {
    expect(route(refused, { retry: { maxAttempts: 2 } }).next().path).toBe("AB");
  });

  test("an unusable target is skipped for a minute", () => {
    const { next } = route(() => ({ verdict: "unusable", ms: 20 }));
    expect(Array.from({ length: 5 }, () => next().path)).toEqual(["AB", "B", "B", "B", "AB"]);
  });

  test("a call that someone else has tried starts at the next rank", () => {
    expect(route(ok, { firstRank: 1 }).next().path).toBe("B");
  });

  test("a full target is waited for up to switchAfter", () => {
    const { sim, targets } = route(() => ok(1500), {}, { limits: { concurrency: 1 } });
    const calls = [sim.call(targets), sim.call(targets), sim.call(targets)];
    sim.clock.advance();
    expect(calls.map(({ path, attempts }) => [path, attempts[0].waitMs])).toEqual([
      ["A", 0],
      ["A", 1500],
      ["B", 2000],
    ]);
  });

  test("a pool shares its load, and no member idles while calls wait", () => {
    const sim = new Simulation();
    const limits = { concurrency: 2 };
    const pool = [sim.target("A", () => ok(100), { limits }), sim.target("B", () => ok(300), { limits })];
    for (let i = 0; i < 80; i++) sim.call(pool);
    sim.clock.advance();
    expect(pool.map(({ starts }) => starts.length)).toEqual([60, 20]);
    expect(sim.clock.time).toBe(3000);
  });

  test("with every target open, a call goes to whichever recovers first", () => {
    const sim = new Simulation();
    const targets = [
      sim.target("A", refused),
      sim.target("B", () => (sim.clock.time < 8000 ? refused() : ok()), { rank: 1 }),
    ];
    expect(sim.traffic(targets, { seconds: 5 }).lost).toBe(0);
    expect(sim.clock.time).toBeLessThan(16_000);
  });
});

describe("the queue", () => {
  test("goes by priority, then by arrival, and is bounded", () => {
    const sim = new Simulation();
    const a = sim.target("A", () => ok(10), { limits: { concurrency: 1, queue: 4 } });
    const calls = [0, -1, 0, 5, 0, 9].map((priority) => sim.call([a], { priority }));
    sim.clock.advance();
    expect(calls.map(({ tookMs }) => tookMs)).toEqual([10, 50, 30, 20, 40, 0]);
    expect(calls[5].endings).toEqual([{ kind: "queue_full" }]);
  });

  test("is bounded by the deadline, not by maxWait", () => {
    const sim = new Simulation();
    const a = sim.target("A", () => ok(100_000), { limits: { concurrency: 1 } });
    const [, patient, hurried] = [sim.call([a]), sim.call([a]), sim.call([a], { timeoutMs: 500 })];
    sim.clock.advance();
    expect(patient.ok).toBe(true);
    expect(hurried).toMatchObject({ tookMs: 500, endings: [{ kind: "deadline" }] });
  });

  test("a slot is not held through backoff", () => {
    const sim = new Simulation();
    const a = sim.target("A", inTurn(refused(), ok(10)), { limits: { concurrency: 1 } });
    const retry = { baseDelay: 60_000, maxDelay: 60_000 };
    const [, second] = [sim.call([a], { retry }), sim.call([a])];
    sim.clock.advance();
    expect(second.tookMs).toBe(30);
  });

  test("aborting a shared signal starts none of the calls that waited", () => {
    const sim = new Simulation();
    const a = sim.target("A", ok, { limits: { concurrency: 2 } });
    const controller = new AbortController();
    for (let i = 0; i < 50; i++) sim.call([a], { signal: controller.signal });
    controller.abort("stop");
    expect(a.starts).toHaveLength(2);
    expect(sim.calls.flatMap(({ endings }) => endings)).toEqual(Array(50).fill({ kind: "abort", reason: "stop" }));
  });
});

describe("the breaker", () => {
  const once = { retry: { maxAttempts: 1 } };
  const textbook = { failures: 5, cooldown: 60_000, successes: 3, whenOpen: "fail" };

  test("a success resets the count of failures", () => {
    const sim = new Simulation();
    let sent = 0;
    const a = sim.target("A", () => (++sent % 5 === 0 ? ok(5) : refused()), { breaker: textbook });
    sim.traffic([a], { perSecond: 10, seconds: 10, ...once });
    expect(a.starts).toHaveLength(100);
  });

  test("failures count in the order that attempts started, so slow answers break a run", () => {
    const sim = new Simulation();
    let sent = 0;
    const a = sim.target("A", () => (++sent % 2 ? ok(5000) : refused()), { breaker: textbook });
    sim.traffic([a], { seconds: 3, ...once });
    expect(a.starts).toHaveLength(90);
  });

  test("textbook: a late failure does not delay recovery, and only probes pass", async () => {
    const sim = new Simulation();
    const late = refused({ ms: 30_000 });
    const a = sim.target("A", inTurn(...Array(5).fill(refused()), late, ok()), { breaker: textbook });
    const burst = (size) => Array.from({ length: size }, () => sim.call([a], once));
    burst(6);
    sim.clock.advance(60_019);
    expect(sim.call([a]).endings).toEqual([{ kind: "circuit_open", retryAfterMs: 1 }]);
    sim.clock.advance(1);
    expect(burst(50).filter(({ attempts }) => attempts.length > 0)).toHaveLength(3);
    sim.clock.advance(1000);
    expect(burst(50).filter(({ attempts }) => attempts.length > 0)).toHaveLength(50);
    await sim.clock.run();
    expect(sim.health.map(({ state }) => state)).toEqual(["open", "half-open", "closed"]);
  });

  test("textbook: one failed probe opens it for the whole cooldown again", () => {
    const sim = new Simulation();
    const a = sim.target("A", inTurn(...Array(5).fill(refused()), ok(20), ok(20), refused()), { breaker: textbook });
    sim.traffic([a], { perSecond: 1, seconds: 130, ...once });
    expect(a.starts.slice(5)).toEqual([65_000, 66_000, 67_000, 128_000]);
  });

  test("adaptive: trips at 12, probes on an interval that doubles, and gives up at maxWait", () => {
    const sim = new Simulation();
    const a = sim.target("A", () => refused({ ms: 1 }));
    sim.traffic([a], { perSecond: 100, seconds: 5, retry: { maxWait: 8000 } });
    expect(gaps(a.starts.slice(11, 17)).map(Math.round)).toEqual([251, 500, 1000, 1500, 1500]);
    expect(sim.calls.at(-1).endings[0].kind).toBe("circuit_open");
    expect(sim.calls.at(-1).tookMs).toBeLessThan(8001);
  });

  test("calls are not lost waiting for a probe whose answer takes longer than maxWait", () => {
    const sim = new Simulation();
    const a = sim.target("A", () => (sim.clock.time < 5000 ? refused() : ok(90_000)));
    expect(sim.traffic([a], { perSecond: 10, seconds: 10 }).lost).toBe(0);
  });

  test("a backlog is released slowly at first", () => {
    const sim = new Simulation();
    const a = sim.target("A", () => (sim.clock.time < 10_000 ? refused() : ok()));
    sim.traffic([a], { perSecond: 100, seconds: 10 });
    const closedAt = a.starts.find((at) => at > 10_000) + 1000;
    const sentWithin = (ms) => a.starts.filter((at) => at >= closedAt && at < closedAt + ms).length;
    expect(sentWithin(250)).toBe(32);
    expect(sentWithin(2000)).toBeGreaterThan(990);
  });

  test("attempts abandoned in long silence count against the target; short ones do not", () => {
    const opens = (timeoutMs) => {
      const sim = new Simulation();
      const a = sim.target("A", hang, { breaker: { failures: 3 } });
      sim.traffic([a], { perSecond: 1, seconds: 3, timeoutMs });
      return a.gate.breaker.state === "open";
    };
    expect([opens(9000), opens(10_000)]).toEqual([false, true]);
  });
});

describe.each([1, 2, 3])("outages, seed %i", (seed) => {
  const answer = ({ clock }) => ok(800 + 400 * clock.random());

  test.each([5, 30, 150])("a brownout at %i calls a second loses next to nothing", (perSecond) => {
    const sim = new Simulation(seed);
    const a = sim.target("A", () => (sim.clock.random() < 0.5 ? refused() : answer(sim)));
    const { lost, percentile } = sim.traffic([a], { perSecond });
    expect(lost).toBeLessThanOrEqual(Math.max(1, perSecond / 15));
    expect(percentile(0.95)).toBeLessThan(4700);
  });

  test("a blackout loses nothing and wastes little", () => {
    const sim = new Simulation(seed);
    const { lost, wasted } = sim.traffic([
      sim.target("A", () => (sim.clock.time > 2000 && sim.clock.time < 17_000 ? refused() : answer(sim))),
    ]);
    expect(lost).toBe(0);
    expect(wasted).toBeLessThanOrEqual(40);
  });

  test("a failover wastes little, and traffic returns to the primary", () => {
    const sim = new Simulation(seed);
    const a = sim.target("A", () => (sim.clock.time > 2000 && sim.clock.time < 12_000 ? refused() : answer(sim)));
    const b = sim.target("B", () => answer(sim), { rank: 1 });
    const { lost, wasted } = sim.traffic([a, b]);
    expect(lost).toBe(0);
    expect(wasted).toBeLessThanOrEqual(17);
    expect(b.starts.at(-1)).toBeLessThan(15_000);
  });

  test("few calls pay for probing a target that hangs", () => {
    const sim = new Simulation(seed);
    const a = sim.target("A", () => (sim.clock.time > 2000 ? hang() : answer(sim)), { timeouts: { attempt: 3000 } });
    expect(sim.traffic([a, sim.target("B", () => answer(sim), { rank: 1 })], { seconds: 60 }).lost).toBe(0);
    expect(a.starts.filter((at) => at > 5500).length).toBeLessThanOrEqual(4);
  });
});

test("a long brownout does not open the breaker by chance", async () => {
  const sim = new Simulation();
  sim.traffic([sim.target("A", () => (sim.clock.random() < 0.5 ? refused() : ok()))], { seconds: 600 });
  await sim.clock.run();
  expect(sim.health).toEqual([]);
});

test("answers that were on their way when an outage began do not keep the breaker closed", () => {
  const sim = new Simulation();
  const a = sim.target("A", () => (sim.clock.time > 2000 ? refused() : ok(1010)));
  sim.traffic([a, sim.target("B", ok, { rank: 1 })], { seconds: 2.4 });
  expect(a.starts.filter((at) => at > 2000).length).toBeLessThanOrEqual(6);
});
