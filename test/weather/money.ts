import { DIALECTS } from "./dialects.js";
import { dice } from "./luck.js";
import { run } from "./run.js";
import { drawWeather } from "./weather.js";

const USD_PER_TOKEN = 15e-6;
/** A call that is not streamed is never given a lower cap, so with less than this it does not fit. */
const LEAST_CAP = 4096;
/** Every model costs what the simulated providers bill. */
const prices = Object.fromEntries(Object.values(DIALECTS).map(({ model }) => [model, { input: 0, output: 15 }]));

export const underBudget = (usd, weather) => ({
  ...weather,
  options: { ...weather.options, prices, store: "memory", budgets: [{ usd, per: "total" }] },
});

/** Runs a weather that has a budget. Adds what was `booked`, and the calls that failed for money which was there. */
export async function runWithBudget(weather) {
  const [{ usd: limit }] = weather.options.budgets;
  const refusals = [];
  let balance;
  const watch = ({ events, ledger, clock }) => {
    balance = async () => (await ledger.store.balances("", [{ per: "total" }]))[0];
    events.on("call", async ({ reason, durationMs, attempts }) => {
      if (!reason?.startsWith("budget_")) return;
      const at = clock.time - durationMs;
      // A stream may have been ended for an older one, which has yet to take its money.
      if (attempts.at(-1)?.reason === reason) await clock.sleep(0);
      const { spent, reserved } = await balance();
      refusals.push({ at, reason, free: limit - (spent + reserved) / 1e9 });
    });
  };
  const result = await run(weather, { watch });
  const { spent, reserved } = await balance();
  // The dearest call of the weather, so that whichever was refused would have fitted.
  const tokens = Math.max(
    ...result.calls.map(({ seconds, isStream }) => Math.max(80 * seconds, isStream ? 0 : LEAST_CAP)),
  );
  const wronged = refusals.filter(({ free }) => free >= Math.max(limit / 10, tokens * USD_PER_TOKEN));
  const wrong = result.calls.filter(({ isRight, error }) => !isRight && !error);
  return { ...result, limit, booked: spent / 1e9, reserved, refusals, wronged, wrong };
}

/** Any weather, with a budget that may cover a third of its calls or all of them, and the caps that people set. */
export function drawBudgetWeather(seed) {
  const weather = drawWeather(seed);
  const die = dice(~seed);
  const { seconds, spread } = weather.answers;
  const calls = weather.traffic.reduce((sum, { calls }) => sum + calls, 0);
  const need = calls * 80 * seconds * ((1 + spread) / 2) * USD_PER_TOKEN;
  const cap = die.pick(32_000, 64_000, 128_000);
  const traffic = weather.traffic.map((group) => ({ ...group, cap }));
  return underBudget(Number(Math.max(0.25, need * die.between(0.3, 3)).toFixed(2)), { ...weather, traffic });
}

/** Named weathers, as in `scenarios.ts`. A figure that must be high is given as what is missing from it. */
export function moneyScenarios({ seed = 1, sdk = "anthropic" } = {}) {
  const scenario = (name, usd, given, measure) => ({
    name,
    weather: underBudget(usd, { seed, sdk, answers: { seconds: 1 }, pool: [{}], ...given }),
    async measure() {
      return measure(await runWithBudget(this.weather));
    },
  });
  const hang = (name, streamed, fault) =>
    scenario(
      `A budget, and a hang of ${name}`,
      20,
      {
        traffic: [{ calls: 800, perSecond: 2, streamed, cap: 16_000, seconds: 12 / 80 }],
        pool: [{ spells: [{ fault, from: 30, to: 150 }] }],
        backup: { api: "openai" },
      },
      ({ booked, lost }) => ({ booked: [booked, 1.5], lost: [lost, 0] }),
    );
  const long = { calls: 50, streamed: 1, cap: 64_000, seconds: 300 };
  const bounded =
    (least) =>
    ({ usd, limit, calls, wrong }) => ({
      billed: [usd, 1.01 * limit],
      "answers short": [least - calls.filter(({ isRight, seconds }) => isRight && seconds > 100).length, 0],
      "cut answers passed on": [wrong.length, 0],
    });
  const oneByOne = (name, streamed) =>
    scenario(
      `A budget, and ${name} with a cap of 128,000, one by one`,
      2,
      { traffic: [{ calls: 120, perSecond: 1 / 30, streamed, cap: 128_000, seconds: 20 }] },
      ({ usd }) => ({ billed: [usd, 2], unused: [2 - usd, 0.2] }),
    );
  return [
    hang("whole answers", 0, "hang"),
    hang("streams", 1, "hang"),
    hang("streams that have opened", 1, "silent"),
    ...[0, 1].map((streamed) =>
      scenario(
        `A budget, and a maintenance page for ${streamed ? "streams" : "whole answers"}`,
        20,
        { traffic: [{ calls: 60, perSecond: 2, streamed }], pool: [{ spells: [{ fault: "maintenance", to: 30 }] }] },
        ({ booked, usd }) => ({ "booked and not billed": [booked - usd, 1e-9] }),
      ),
    ),
    scenario(
      "A budget, and streams that are cut during hidden reasoning",
      1,
      {
        traffic: [{ calls: 40, perSecond: 0.1, streamed: 1, cap: 16_000, seconds: 180, hidden: 0.9 }],
        pool: [{ spells: [{ fault: "cut", seconds: 60 }] }],
      },
      ({ usd }) => ({ billed: [usd, 1.5] }),
    ),
    scenario(
      "A budget, and 300 short streams with a cap of 64,000",
      5,
      { traffic: [{ calls: 300, streamed: 1, cap: 64_000, seconds: 5 }] },
      ({ calls, lost }) => ({
        median: [calls.map(({ tookMs }) => tookMs / 1000).sort((a, b) => a - b)[150], 60],
        lost: [lost, 0],
      }),
    ),
    scenario("A budget, and 50 long streams", 2, { traffic: [long] }, bounded(4)),
    scenario(
      "A budget, and 50 long streams after short ones",
      2,
      {
        traffic: [
          { ...long, calls: 20, perSecond: 1, seconds: 5 },
          { ...long, from: 60 },
        ],
      },
      bounded(1),
    ),
    oneByOne("streams", 1),
    oneByOne("whole answers", 0),
    scenario(
      "A budget, and long answers with no cap",
      0.5,
      { sdk: "openai", traffic: [{ calls: 8, cap: null, seconds: 160 }] },
      bounded(1),
    ),
  ];
}
