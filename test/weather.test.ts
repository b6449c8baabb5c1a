import { describe, expect, test } from "vitest";
import { RollingStats } from "../src/observe/stats/stats.js";
import { drawBudgetWeather, moneyScenarios, runWithBudget } from "./weather/money.js";
import { compare, isWorse, run } from "./weather/run.js";
import { scenarios } from "./weather/scenarios.js";
import { shrink } from "./weather/shrink.js";
import { drawWeather } from "./weather/weather.js";

const thinned = (weather) => ({
  ...weather,
  traffic: weather.traffic.map((group) => ({ ...group, calls: Math.min(group.calls, 30) })),
});

test("in random weather, Stormjib is never worse than the SDK alone, and loses far fewer calls", async () => {
  const lost = { alone: 0, guarded: 0 };
  for (let seed = 1; seed <= 30; seed++) {
    const { alone, guarded } = await compare(thinned(drawWeather(seed)));
    expect(isWorse(alone, guarded), `seed ${seed}`).toBe(false);
    lost.alone += alone.lost;
    lost.guarded += guarded.lost;
  }
  expect(lost.guarded).toBeLessThan(lost.alone / 2);
}, 60_000);

const steady = (spell, more = {}) => ({
  seed: 1,
  sdk: "anthropic",
  traffic: [{ calls: 60, perSecond: 1, streamed: more.streamed }],
  answers: { seconds: 2, spread: 2 },
  pool: [{ spells: [{ from: 20, ...spell }] }],
  backup: { api: "openai" },
  ...more,
});

test("the simulator finds a setting that does harm, and shrinks its weather", async () => {
  const weather = steady(
    { fault: "status", status: 529, share: 0.5 },
    { backup: undefined, options: { retry: { maxAttempts: 1 } } },
  );
  weather.pool[0].spells.push({ fault: "slow", share: 0.1 });
  const small = await shrink(weather, async (smaller) => {
    const { alone, guarded } = await compare(smaller);
    return isWorse(alone, guarded);
  });
  expect(small).toMatchObject({ traffic: [{ calls: 30 }], pool: [{ spells: [{ status: 529 }] }] });
}, 60_000);

// `npm run simulate -- --scenarios` runs them all, at any rate.
test.each(
  scenarios({ perSecond: 0.5 }).filter(({ name }) =>
    /hour|stray|begins with|500, with|75 s|proxy|pings|twenty-fifth|refuses|all prompts/.test(name),
  ),
)(
  "$name",
  async (scenario) => {
    for (const [figure, [value, bound]] of Object.entries(await scenario.measure()))
      expect(value, figure).toBeLessThanOrEqual(bound);
  },
  60_000,
);

test.each(moneyScenarios().filter(({ name }) => /maintenance|hidden|long|whole answers with/.test(name)))(
  "$name",
  async (scenario) => {
    for (const [figure, [value, bound]] of Object.entries(await scenario.measure()))
      expect(value, figure).toBeLessThanOrEqual(bound);
  },
  60_000,
);

test("in random weather a budget bounds the bill, and fails no call while it has the money", async () => {
  for (let seed = 1; seed <= 12; seed++) {
    const { usd, limit, wronged, reserved } = await runWithBudget(thinned(drawBudgetWeather(seed)));
    expect([usd <= 1.01 * limit, wronged, reserved], `seed ${seed}`).toEqual([true, [], 0]);
  }
}, 60_000);

describe("a quiet outage", () => {
  async function watched(weather) {
    const seen = { health: [], records: [] };
    const watch = (engine) => {
      const stats = new RollingStats(engine, 60_000);
      engine.events.on("health", (event) => seen.health.push({ ...event, stats: stats.read().targets[event.target] }));
      engine.events.on("call", (record) => seen.records.push(record));
    };
    return { ...(await run(weather, { watch })), ...seen };
  }

  test.each([
    ["silent", { fault: "hang" }],
    ["slow", { fault: "drip" }],
    ["refusing", { fault: "refuse" }],
  ])("is named %s as it happens, on the records of the calls that it moves, and ends", async (state, spell) => {
    const traffic = [{ calls: 90, perSecond: 1, streamed: 1 }];
    const { health, records } = await watched(steady({ ...spell, to: 45 }, { traffic }));
    expect(health).toMatchObject([{ state, stats: { health: state } }, { state: "closed" }]);
    expect(new Set(records.map(({ movedBecause }) => movedBecause))).toEqual(new Set([undefined, state]));
    expect(records.flatMap(({ attempts }) => attempts)).toContainEqual(expect.objectContaining({ experiment: state }));
  });

  test("is named refusing where requests are translated, and so move on by themselves", async () => {
    const pool = [{ api: "openai", spells: [{ fault: "refuse", from: 20, to: 45 }] }];
    const { health, lost } = await watched(steady({}, { pool }));
    expect([health.map(({ state }) => state), lost]).toEqual([["refusing", "closed"], 0]);
  });

  test("is named silent with no backup, until an answer comes", async () => {
    const traffic = [{ calls: 30, perSecond: 0.2 }];
    const { health } = await watched(steady({ fault: "hang", from: 50, to: 140 }, { traffic, backup: undefined }));
    expect(health.slice(0, 2)).toMatchObject([{ state: "silent", stats: { health: "silent" } }, { state: "closed" }]);
  });

  test("is not named with no backup where answers have only grown to a minute", async () => {
    const answers = { seconds: 2, spread: 2, long: { share: 1, seconds: 60, from: 20 } };
    expect((await watched(steady({}, { answers, pool: [{}], backup: undefined }))).health).toEqual([]);
  });

  test("moves nothing with experiments off", async () => {
    const { requests } = await run(steady({ fault: "slow" }, { options: { experiments: false } }));
    expect(requests.map(({ name }) => name)).toEqual(Array(60).fill("primary"));
  });

  test("with no backup, a stuck call is tried again at the same target once that answers others", async () => {
    const { calls } = await run(steady({ fault: "hang", to: 30 }, { backup: undefined }));
    expect(Math.max(...calls.map(({ tookMs }) => tookMs))).toBeLessThan(30_000);
  });
});

test("a burst of requests that always fail holds up none of the calls around it", async () => {
  const traffic = [
    { calls: 40, perSecond: 40 },
    { calls: 40, from: 0.36, poison: 500 },
  ];
  const { requests } = await run(steady({}, { traffic, pool: [{}], backup: undefined }));
  const delays = requests.filter(({ call }) => !call.poison).map(({ call, at }) => at - call.at);
  expect(Math.max(...delays)).toBeLessThan(500);
});

test("open targets are probed by the newest call, although older ones join their queues after it", async () => {
  const traffic = [
    { calls: 100, poison: 500 },
    { calls: 1, from: 0.005 },
  ];
  const { requests } = await run(steady({}, { traffic, pool: [{}] }));
  expect(requests.find(({ call }) => !call.poison).at).toBeLessThan(500);
});

test("a pool member that refuses most requests from the start loses next to none", async () => {
  const pool = [{}, { spells: [{ fault: "refuse", share: 0.8 }] }];
  const { lost } = await run(steady({}, { traffic: [{ calls: 60, perSecond: 50 }], pool, backup: undefined }));
  expect(lost).toBeLessThan(2);
});

test.each([
  ["slow", { slowness: 10 }],
  ["failing fast", { spells: [{ fault: "status", status: 500, share: 0.6 }] }],
])("a pool member that is %s gets little of the work", async (_, member) => {
  const { requests } = await run(steady({}, { traffic: [{ calls: 150, perSecond: 1 }], pool: [member, {}, {}] }));
  expect(requests.filter(({ name }) => name === "primary").length).toBeLessThan(20);
});
