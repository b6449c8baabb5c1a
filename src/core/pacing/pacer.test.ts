import { describe, expect, test } from "vitest";
import { ok, Simulation, throttled } from "../../../test/support/simulation.js";

/** A provider's token bucket. `limit` is what its headers would say. */
function bucket({ clock }, unit, perSecond, capacity = perSecond, limit?) {
  let level = capacity;
  let at = 0;
  return {
    unit,
    perSecond,
    get level() {
      level = Math.min(capacity, level + ((clock.time - at) * this.perSecond) / 1000);
      at = clock.time;
      return level;
    },
    take(amount) {
      level = this.level - amount;
    },
    reading() {
      const remaining = Math.max(0, Math.floor(this.level));
      return {
        unit,
        limit: limit ?? this.perSecond * 60,
        remaining,
        resetMs: (1000 * (capacity - level)) / this.perSecond,
      };
    },
  };
}

/** A target behind buckets. Output is counted when an answer ends, and all else when a request arrives. */
function limited(
  sim,
  buckets,
  { name = "A", headers = true, retryAfter = headers, readAtEnd = false, latencyMs = 1000, ...options } = {},
) {
  const target = sim.target(name, undefined, { paced: true, ...options });
  const output = buckets.find(({ unit }) => unit === "outputTokens");
  target.serve = (load) => {
    const used = { inputTokens: (load?.inputTokens ?? 0) * 1.3, outputTokens: load?.outputs ?? 0 };
    const amounts = {
      requests: 1,
      inputTokens: used.inputTokens,
      outputTokens: 0,
      tokens: Math.max(used.inputTokens, load?.outputCap ?? 0),
    };
    const short = buckets.find((one) => one.level < amounts[one.unit]);
    if (!short) for (const one of buckets) one.take(amounts[one.unit]);
    const onArrival = buckets.map((one) => one.reading());
    const readings = () => {
      if (!short) output?.take(used.outputTokens);
      return !headers ? [] : readAtEnd || output ? buckets.map((one) => one.reading()) : onArrival;
    };
    if (!short) return { ...ok(latencyMs * (0.8 + 0.4 * sim.clock.random())), used, readings };
    return {
      ...throttled(retryAfter ? 1000 * Math.ceil((amounts[short.unit] - short.level) / short.perSecond) : undefined),
      readings,
    };
  };
  return target;
}

function burst(sim, targets, calls, loadOf = (_index) => undefined) {
  for (let index = 0; index < calls; index++) sim.call(targets.map((target) => ({ ...target, load: loadOf(index) })));
  sim.clock.advance();
  const lost = sim.calls.filter((call) => !call.ok).length;
  return {
    lost,
    wasted: targets.reduce((sum, { starts }) => sum + starts.length, lost - calls),
    seconds: Math.max(...sim.calls.map(({ tookMs }) => tookMs)) / 1000,
  };
}

function expectNear(result, floorSeconds, slack, mostWasted) {
  if (process.env.SHOW) console.log(expect.getState().currentTestName, JSON.stringify(result), floorSeconds);
  expect(result.lost).toBe(0);
  expect(result.wasted).toBeLessThanOrEqual(mostWasted);
  expect(result.seconds).toBeLessThanOrEqual(floorSeconds * (1 + slack));
}

describe.each([
  ["with headers", {}, 0.05, 0.05],
  ["with headers that are read at the answer's end", { readAtEnd: true }, 0.05, 0.05],
  ["with only Retry-After", { headers: false, retryAfter: true }, 0.2, 0.1],
  ["with no hint at all", { headers: false }, 0.2, 0.1],
])("%s", (_, options, slack, wastedShare) => {
  test.each([
    [50, 50, 1000],
    [500, 500, 10_000],
    [20, 5, 1000],
    [10, 600, 2000],
    [5 / 60, 5, 100],
  ])("a burst at %d a second, from a bucket of %d, runs at the limit", (perSecond, capacity, calls) => {
    const sim = new Simulation();
    const result = burst(sim, [limited(sim, [bucket(sim, "requests", perSecond, capacity)], options)], calls);
    // Before the first refusal, nothing can be known: a whole wave may be lost.
    const firstWave = Math.max(0, 32 - capacity) + (options.headers === false ? capacity + 20 : 0);
    expectNear(result, (calls - capacity) / perSecond + 1.2, slack, wastedShare * calls + firstWave);
  });

  test.each([
    ["drops", 100, 20, 10 + (2000 - 1100) / 20],
    ["rises", 20, 100, 10 + (2000 - 220) / 100],
  ])("a limit that %s is followed", (_, before, after, floorSeconds) => {
    const sim = new Simulation();
    const requests = bucket(sim, "requests", before, before);
    sim.clock.in(10_000, () => Object.assign(requests, { perSecond: requests.level * 0 + after }));
    expectNear(burst(sim, [limited(sim, [requests], options)], 2000), floorSeconds + 1.2, 2 * slack + 0.05, 200);
  });

  test("a limit that is shared with another client is followed", () => {
    const sim = new Simulation();
    const requests = bucket(sim, "requests", 50);
    for (let at = 0; at < 90_000; at += 40) sim.clock.in(at, () => requests.take(1));
    expectNear(burst(sim, [limited(sim, [requests], options)], 1500), 1450 / 25 + 1.2, 0.2, 150);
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
    ["inputTokens", "used", 50_000],
    ["inputTokens", "used", 1_000_000],
    ["tokens", "larger", 50_000],
  ])("a limit on %s (%s, a bucket of %d) is kept, with prompts of mixed sizes", (unit, counting, capacity) => {
    const sim = new Simulation();
    const target = limited(sim, [bucket(sim, "requests", 1000), bucket(sim, unit, 50_000, capacity)]);
    const result = burst(sim, [target], 1000, (index) => ({ inputTokens: sizeOf(index), outputCap: 100, counting }));
    expectNear(result, (TOTAL - capacity) / 50_000 + 1.2, 0.1, 50);
  });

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

test("refusals that have nothing to do with the rate do not bring it down", () => {
  const sim = new Simulation();
  const target = sim.target("A", () => (sim.clock.random() < 0.15 ? throttled() : ok()), { paced: true });
  const { lost, percentile } = sim.traffic([target], { seconds: 120 });
  expect(lost).toBe(0);
  expect(percentile(0.99)).toBeLessThan(5000);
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
