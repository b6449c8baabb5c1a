import { parseArgs } from "node:util";
import { drawBudgetWeather, moneyScenarios, runWithBudget } from "./money.js";
import { compare, isWorse, run } from "./run.js";
import { scenarios } from "./scenarios.js";
import { shrink } from "./shrink.js";
import { drawWeather } from "./weather.js";

const text = (fallback) => ({ type: "string", default: fallback });
const OPTIONS = {
  seed: text("1"),
  weathers: text("1000"),
  show: text("5"),
  replay: text(),
  scenarios: { type: "boolean" },
  budgets: { type: "boolean" },
  loud: { type: "boolean" },
  only: text(""),
  sdk: text("anthropic"),
  rate: text("2"),
  pace: text("1"),
};

/** `npm run simulate`. Returns whether all was well. */
export function simulate(args) {
  const { values } = parseArgs({ args, options: OPTIONS });
  if (values.replay) return replay(JSON.parse(values.replay), values.loud);
  if (values.scenarios) return runScenarios(values);
  return values.budgets ? runBudgets(values) : runWeathers(values);
}

async function runBudgets({ seed: first, weathers: count }) {
  let [faults, mostShare, refusals] = [0, 0, 0];
  for (let seed = Number(first); seed < Number(first) + Number(count); seed++) {
    const result = await runWithBudget(drawBudgetWeather(seed));
    const { usd, booked, limit, wronged, reserved } = result;
    const say = (fault) => {
      faults++;
      console.log(`Seed ${seed}: ${fault}; $${usd.toFixed(3)} billed and $${booked.toFixed(3)} booked of $${limit}.`);
    };
    mostShare = Math.max(mostShare, usd / limit);
    refusals += result.refusals.length;
    if (usd > 1.01 * limit) say("the bill passed the budget");
    if (wronged.length > 0) say(`${wronged.length} failed with money free (${JSON.stringify(wronged[0])})`);
    if (reserved !== 0) say("money stayed reserved");
  }
  console.log(`${refusals} calls failed for money. The highest bill was ${mostShare.toFixed(3)} of its budget.`);
  return faults === 0;
}

async function runWeathers(values) {
  const [firstSeed, count, show] = [values.seed, values.weathers, values.show].map(Number);
  const draw = (seed) => drawWeather(seed, { isLoud: values.loud });
  const despiteBackup = [];
  const totals = { alone: {}, guarded: {} };
  const worse = [];
  for (let seed = firstSeed; seed < firstSeed + count; seed++) {
    const results = await compare(draw(seed));
    const { backup } = draw(seed);
    if (backup && !backup.spells && !backup.slowness && results.guarded.lost > 0)
      despiteBackup.push(`${results.guarded.lost} (seed ${seed})`);
    for (const [side, total] of Object.entries(totals))
      for (const figure of ["lost", "answered", "seconds", "wasted", "usd"])
        total[figure] = (total[figure] ?? 0) + results[side][figure];
    if (isWorse(results.alone, results.guarded)) worse.push({ seed, by: results.guarded.lost - results.alone.lost });
  }
  report(totals);
  const ratio = (totals.guarded.lost / totals.alone.lost).toFixed(2);
  console.log(`Stormjib lost ${ratio} as many calls, and was worse in ${worse.length} of ${count} weathers.`);
  console.log(`Lost where the backup was well: ${despiteBackup.join(", ") || "none"}.`);
  for (const { seed, by } of worse.sort((a, b) => b.by - a.by).slice(0, show)) {
    const small = await shrink(draw(seed), async (weather) => {
      const { alone, guarded } = await compare(weather);
      return isWorse(alone, guarded);
    });
    console.log(`\nSeed ${seed} lost ${by} more. Shrunk:\n  npm run simulate -- --replay '${JSON.stringify(small)}'`);
  }
  return worse.length === 0;
}

/** Takes a weather, or the seed of one. */
async function replay(given, isLoud) {
  const weather = typeof given === "number" ? drawWeather(given, { isLoud }) : given;
  console.log(JSON.stringify(weather));
  const watch = ({ events, clock }) => {
    const log = (line) => console.log(`${(clock.time / 1000).toFixed(1).padStart(7)} s  ${line}`);
    events.on("health", ({ target, state, reason = "" }) => log(`${target} is ${state} ${reason}`));
    events.on("call", ({ outcome, reason, durationMs, attempts }) => {
      const tries = attempts.map(
        ({ target, reason, offsetMs }) => `${target.split("/")[0]} ${reason} at ${Math.round(offsetMs / 1000)}`,
      );
      if (outcome !== "ok") log(`${outcome} (${reason}) after ${Math.round(durationMs / 1000)} s: ${tries.join(", ")}`);
    });
  };
  const results = { alone: await run(weather, { alone: true }), guarded: await run(weather, { watch }) };
  report(results);
  return !isWorse(results.alone, results.guarded);
}

async function runScenarios({ seed, only, sdk, rate, pace }) {
  let isMet = true;
  const terms = { seed: Number(seed), sdk, perSecond: Number(rate), pace: Number(pace) };
  for (const scenario of [...scenarios(terms), ...moneyScenarios(terms)]) {
    if (!scenario.name.includes(only)) continue;
    const figures = Object.entries(await scenario.measure());
    const isMissed = figures.some(([, [value, bound]]) => !(value <= bound));
    const shown = figures.map(
      ([name, pair]) => `${name} ${pair.map((value) => Number(value.toFixed(2))).join(" of at most ")}`,
    );
    console.log(`${isMissed ? "MISSED" : "met   "} ${scenario.name}: ${shown.join("; ")}`);
    isMet &&= !isMissed;
  }
  return isMet;
}

function report({ alone, guarded }) {
  const row = ({ lost, answered, seconds, wasted, usd }) => ({
    answered,
    lost,
    "mean seconds": Number((seconds / answered).toFixed(1)),
    "requests wasted": wasted,
    "dollars billed": Number(usd.toFixed(2)),
  });
  console.table({ "SDK alone": row(alone), Stormjib: row(guarded) });
}
