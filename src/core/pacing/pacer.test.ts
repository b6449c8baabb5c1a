import { describe, expect, test } from "vitest";
import { bucket, burst, fixedWindow, limited } from "../../../test/support/limited-target.js";
import { ok, Simulation, throttled } from "../../../test/support/simulation.js";

function expectNear(result, floorSeconds, slack, mostWasted) {
  expect(result.lost).toBe(0);
  expect(result.wasted).toBeLessThanOrEqual(mostWasted);
  expect(result.seconds).toBeLessThanOrEqual(floorSeconds * (1 + slack));
}

/** Sent before anything can be known, and so may all be refused. */
const FIRST_WAVE = 32;

// `slack` is for a bucket that saves up a second or more. A smaller one, or a window, wastes what is not used at once,
// so every pause and cut costs time: that is `tightSlack`.
describe.each([
  ["with headers", {}, { slack: 0.05, tightSlack: 0.05, waste: 0.02 }],
  [
    "with headers that are read at the answer's end",
    { readAtEnd: true },
    { slack: 0.05, tightSlack: 0.05, waste: 0.05 },
  ],
  ["with only Retry-After", { headers: false, retryAfter: true }, { slack: 0.15, tightSlack: 0.3, waste: 0.1 }],
  ["with no hint at all", { headers: false }, { slack: 0.05, tightSlack: 0.15, waste: 0.1 }],
])("%s", (_, hints, { slack, tightSlack, waste }) => {
  const run = (limitOf, calls, { seed = 1, ...options } = {}) => {
    const sim = new Simulation(seed);
    return burst(sim, [limited(sim, [limitOf(sim)], { ...hints, ...options })], calls);
  };
  // With no headers, nothing warns that a large bucket is running out while the waves are still growing.
  const blindWaste = (capacity) => FIRST_WAVE + (hints.headers === false ? Math.min(capacity / 4, 150) + 32 : 0);

  test.each([
    [50, 50, 1000],
    [500, 500, 10_000],
    [20, 5, 600],
    [10, 600, 1500],
    [5 / 60, 5, 100],
  ])("a burst at %d a second, from a bucket of %d, runs at the limit", (perSecond, capacity, calls) => {
    const result = run((sim) => bucket(sim, "requests", perSecond, capacity), calls);
    const floor = (calls - capacity) / perSecond + 1.2;
    expectNear(result, floor, capacity < perSecond ? 1.25 * tightSlack : slack, waste * calls + blindWaste(capacity));
  });

  test.each([
    [2, 400, 50],
    [3, 100, 30_000],
  ])("so does one on seed %d, with refusals of %d ms and answers of %d ms", (seed, refusalMs, answerMs) => {
    const result = run((sim) => bucket(sim, "requests", 50), 600, { seed, refusalMs, answerMs });
    expectNear(result, 11 + (1.2 * answerMs) / 1000, 0.2, 150);
  });

  test("a limit that is counted in fixed windows is kept", () => {
    const result = run((sim) => fixedWindow(sim, 50, 10_000), 500);
    expectNear(result, 91.2, 0.15, 160);
  });

  test.each([
    ["drops", 100, 20, 10 + (2000 - 1100) / 20, slack],
    ["rises", 20, 100, 10 + (2000 - 220) / 100, 2 * tightSlack],
  ])("a limit that %s is followed", (_, before, after, floorSeconds, allowed) => {
    const changing = (sim) => {
      const requests = bucket(sim, "requests", before);
      sim.clock.in(10_000, () => requests.setRate(after));
      return requests;
    };
    expectNear(run(changing, 2000), floorSeconds + 1.2, allowed, 150);
  });

  test("a limit that is shared with another client is followed", () => {
    const shared = (sim) => {
      const requests = bucket(sim, "requests", 50);
      for (let at = 0; at < 40_000; at += 40) sim.clock.in(at, () => requests.take(1));
      return requests;
    };
    expectNear(run(shared, 800), 750 / 25 + 1.2, 0.1, 100);
  });
});

test("refusals that are slower than the waves of a burst do not make them grow", () => {
  const sim = new Simulation();
  const target = limited(sim, [bucket(sim, "requests", 200, 10)], { headers: false, refusalMs: 400, answerMs: 50 });
  expectNear(burst(sim, [target], 3000), 15, 0.4, 300);
});

test("a minute's allowance that runs out before any answer has come costs one modest wave", () => {
  const sim = new Simulation();
  const target = limited(sim, [bucket(sim, "requests", 1000 / 60, 1000)], { refusalMs: 150, answerMs: 8000 });
  expectNear(burst(sim, [target], 2000), 69.6, 0.05, 250);
});

test("a client that was crowded out of a shared limit takes it back when the headers show room", () => {
  const sim = new Simulation();
  const requests = bucket(sim, "requests", 50);
  for (let at = 2000; at < 12_000; at += 21) sim.clock.in(at, () => requests.msUntil(1) <= 0 && requests.take(1));
  // About 150 go before the other client comes, and hardly any while it stays.
  expectNear(burst(sim, [limited(sim, [requests])], 650), 12 + 500 / 50 + 1.2, 0.2, 100);
});

describe("a rate limit's pauses do not add up to maxWait", () => {
  const hints = { headers: false, retryAfter: true, refusalMs: 150, answerMs: 3000 };

  test.each([
    ["5 a minute in fixed windows", (sim) => fixedWindow(sim, 5, 60_000), 11 * 60],
    ["2 a minute", (sim) => bucket(sim, "requests", 2 / 60, 2), 29 * 60],
  ])("at %s", (_, limitOf, floorSeconds) => {
    const sim = new Simulation();
    expectNear(burst(sim, [limited(sim, [limitOf(sim)], hints)], 60), floorSeconds, 0.15, 50);
  });

  test("while another client takes the whole limit", () => {
    const sim = new Simulation();
    const requests = bucket(sim, "requests", 10 / 60, 10);
    for (let at = 1000; at < 65_000; at += 10) sim.clock.in(at, () => requests.msUntil(1) <= 10 && requests.take(1));
    expect(burst(sim, [limited(sim, [requests])], 40).lost).toBe(0);
  });

  test("unless nothing is answered between them", () => {
    const sim = new Simulation();
    const target = sim.target("A", () => (sim.clock.time < 1000 ? ok(50) : throttled(25_000)), { paced: true });
    sim.call([target]);
    sim.clock.advance(1000);
    expect(burst(sim, [target], 40)).toMatchObject({ lost: 40, seconds: expect.closeTo(75, 0) });
  });
});

test("a limit that its headers give by the second is understood", () => {
  const sim = new Simulation();
  expectNear(burst(sim, [limited(sim, [bucket(sim, "requests", 50, 50, 50)])], 1000), 20.2, 0.1, 50);
});

describe("tokens", () => {
  const sizeOf = (index) => [200, 300, 8000, 500, 1500][index % 5];
  const TOTAL = 1.3 * 200 * 10_500;

  test.each([
    ["inputTokens", "used", 50_000, 50],
    // A large bucket runs out before the first answer has brought word of it.
    ["inputTokens", "used", 1_000_000, 100],
    ["tokens", "larger", 50_000, 50],
  ])(
    "a limit on %s (%s, a bucket of %d) is kept, with prompts of mixed sizes",
    (unit, counting, capacity, mostWasted) => {
      const sim = new Simulation();
      const target = limited(sim, [bucket(sim, "requests", 1000), bucket(sim, unit, 50_000, capacity)]);
      const result = burst(sim, [target], 1000, (index) => ({ inputTokens: sizeOf(index), outputCap: 100, counting }));
      expectNear(result, (TOTAL - capacity) / 50_000 + 1.2, 0.1, mostWasted);
    },
  );

  test("a limit on output is kept by what answers use, not by their caps", () => {
    const sim = new Simulation();
    const target = limited(sim, [bucket(sim, "outputTokens", 5000, 50_000)]);
    const result = burst(sim, [target], 2000, (index) => ({
      inputTokens: 10,
      outputCap: 64_000,
      outputs: sizeOf(index) / 10,
      counting: "used",
    }));
    expectNear(result, (2000 * 210 - 50_000) / 5000 + 1.2, 0.1, 100);
  });

  test("under a limit that gives no hint, large requests are not refused over and over", () => {
    const sim = new Simulation(3);
    const hints = { headers: false, refusalMs: 150, answerMs: 15_000 };
    const target = limited(sim, [bucket(sim, "inputTokens", 4000, 240_000)], hints);
    const result = burst(sim, [target], 1000, (index) => ({ inputTokens: sizeOf(index), counting: "input" }));
    expectNear(result, (TOTAL - 240_000) / 4000 + 18, 0.05, 250);
  });

  test("a large request is not starved by small ones", () => {
    const sim = new Simulation();
    const target = sim.target("A", ok, { paced: true, limits: { tokensPerMinute: 60_000 } });
    const call = (inputTokens) => sim.call([{ ...target, load: { inputTokens, outputCap: 0, counting: "input" } }]);
    call(100);
    const large = call(5000);
    for (let i = 0; i < 300; i++) {
      call(100);
      sim.clock.advance(50);
    }
    expect(large.tookMs).toBeLessThanOrEqual(6100);
  });
});

test("a cold burst at a target with no limit is delayed by little", () => {
  const sim = new Simulation();
  expect(burst(sim, [sim.target("A", () => ok(30_000), { paced: true })], 1000).seconds).toBeLessThanOrEqual(32);
});

test("a set limit is a ceiling, whatever the headers allow", () => {
  const sim = new Simulation();
  const target = limited(sim, [bucket(sim, "requests", 500)], { limits: { requestsPerMinute: 600 } });
  burst(sim, [target], 200);
  expect(Math.round(target.starts.at(-1))).toBe(19_900);
});

test("a pool's throughput is the sum of its members'", () => {
  const sim = new Simulation();
  const pool = [
    limited(sim, [bucket(sim, "requests", 30)]),
    limited(sim, [bucket(sim, "requests", 70)], { name: "B" }),
  ];
  expectNear(burst(sim, pool, 2000), 20.2, 0.05, 100);
});

test("one stray refusal sets no limit", () => {
  const sim = new Simulation();
  const target = sim.target("A", () => (target.starts.length === 10 ? throttled(100) : ok()), { paced: true });
  expect(sim.traffic([target], { seconds: 2 }).lost).toBe(0);
  expect(target.gate.pacer.limits).toEqual([]);
});

test.each([0.15, 0.3, 0.5])("refusing %d of attempts at random does not leave the rate down", (shed) => {
  const sim = new Simulation();
  expect(sim.traffic([limited(sim, [], { headers: false, shed })], { seconds: 90 }).lost).toBe(0);
  expect(Math.min(...sim.calls.slice(-30).map(({ tookMs }) => tookMs))).toBeLessThan(1200);
});

test("after a spell of nothing but refusals, the old rate is soon back", () => {
  const sim = new Simulation();
  const target = sim.target("A", () => (sim.clock.time > 5000 && sim.clock.time < 8000 ? throttled() : ok()), {
    paced: true,
  });
  expect(sim.traffic([target], { seconds: 30 }).lost).toBe(0);
  expect(sim.calls.at(-1).tookMs).toBeLessThan(1500);
});

describe("a call whose turn cannot come before its deadline", () => {
  test("is refused at once, with the time to come back, unless its priority puts it ahead", () => {
    const sim = new Simulation();
    const target = sim.target("A", ok, { paced: true, limits: { requestsPerMinute: 60 } });
    for (let i = 0; i < 10; i++) sim.call([target]);
    const [late, urgent] = [0, 1].map((priority) => sim.call([target], { timeoutMs: 5000, priority }));
    sim.clock.advance();
    expect(late).toMatchObject({ tookMs: 0, endings: [{ kind: "rate_limited", retryAfterMs: 10_000 }] });
    expect(urgent).toMatchObject({ ok: true, tookMs: 2000 });
  });

  test("is refused as soon as the limit is learned", () => {
    const sim = new Simulation();
    const target = limited(sim, [bucket(sim, "requests", 10)]);
    for (let i = 0; i < 500; i++) sim.call([target], { timeoutMs: 10_000 });
    sim.clock.advance(100);
    const refused = sim.calls.filter(({ endings }) => endings[0]?.kind === "rate_limited");
    expect(refused.length).toBeGreaterThan(350);
    expect(refused.length).toBeLessThanOrEqual(400);
  });
});

describe("headers that say to come back tomorrow", () => {
  const DAY_MS = 86_400_000;
  const reading = (remaining) => () => [
    { unit: "requests", limit: 100, remaining, resetMs: DAY_MS * (1 - remaining / 100) },
  ];

  function drained(behave) {
    const sim = new Simulation();
    const script = [
      { ...ok(), readings: reading(99) },
      { ...ok(), readings: reading(0) },
    ];
    const target = sim.target("A", () => script.shift() ?? behave(), { paced: true });
    for (let i = 0; i < 2; i++) {
      sim.call([target]);
      sim.clock.advance();
    }
    return burst(sim, [target], 30);
  }

  test("are probed, and forgotten when a probe is answered", () => {
    const { lost, seconds } = drained(ok);
    expect(lost).toBe(0);
    expect(seconds).toBeLessThan(5);
  });

  test("hold no call beyond maxWait where they are right", () => {
    const { lost, seconds, wasted } = drained(() => ({ ...throttled(), readings: reading(0) }));
    expect(lost).toBe(30);
    expect(seconds).toBeLessThan(70);
    expect(wasted).toBeLessThan(50);
  });
});
