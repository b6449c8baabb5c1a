import { dice } from "./luck.js";

/**
 * A weather is plain JSON, with times in seconds:
 *
 * - `seed`, and `sdk`: "anthropic" or "openai".
 * - `traffic`: groups of `{ calls, perSecond, from, streamed, tenant, poison }`. With no `perSecond` they come at once.
 *   `streamed` is a share, and `poison` is the status that every target gives these requests. A group may have
 *   its own `seconds`, a share of each answer that is `hidden`, and a `cap` that providers keep to (`null` for none).
 * - `answers`: `{ seconds, spread, long }`. Each takes from `seconds` to `spread` times that; `long` is
 *   `{ share, seconds, from }`, for the prompts that take longer wherever they go.
 * - `pool`, and perhaps a `backup`: each target is `{ spells, limit, slowness, api }`. The SDK alone calls the first.
 * - A spell is `{ fault, from, to, share }` and what its fault needs: see `faults.ts`.
 * - A limit is `{ perMinute, burst, headers, retryAfter, to }`, and is lifted at `to`.
 * - `options` are added to Stormjib's.
 *
 * `isLoud` leaves out the faults that an SDK would not retry.
 */
export function drawWeather(seed, { isLoud = false } = {}) {
  const die = dice(seed);
  const perSecond = die.between(1 / 60, 300);
  const calls = Math.round(Math.min(Math.max(30, perSecond * die.between(20, 400)), die.pick(120, 200, 400)));
  const seconds = calls / perSecond;
  const streamed = die.pick(0, 0, 1, 0.5);
  const traffic = [{ calls, perSecond, streamed }];
  const moment = () => die.between(seconds / 20, seconds);
  if (die.chance(0.15)) traffic.push({ calls: die.pick(20, 100), from: moment(), streamed });
  if (die.chance(0.15)) traffic.push({ calls: die.pick(1, 10, 50), from: moment(), poison: die.pick(400, 500) });

  const answers = { seconds: die.between(0.2, 90), spread: die.pick(1.2, 2, 4) };
  if (die.chance(0.25)) answers.long = { share: die.pick(0.03, 0.1, 0.3), seconds: die.between(30, 300) };

  const spells = (count) => Array.from({ length: count }, () => drawSpell(die, seconds, isLoud));
  const pool = [{ spells: spells(die.pick(1, 1, 2, 3)) }];
  if (die.chance(0.2)) pool[0].limit = drawLimit(die, perSecond);
  if (die.chance(0.15)) pool.push({ spells: spells(die.pick(0, 1)) }, {});

  const api = die.pick("anthropic", "openai");
  const backups = [{ api }, { api, spells: spells(2) }, { api, slowness: die.pick(3, 10) }];
  const down = {
    api,
    spells: [die.pick({ fault: "status", status: 503 }, { fault: "hang" }, { fault: "unreachable" })],
  };
  const backup = die.pick(undefined, undefined, ...backups, down);
  const sdk = die.pick("anthropic", "openai");
  const isUnrouted = !backup && pool.length === 1 && die.chance(0.5);
  return { seed, sdk, traffic, answers, pool, backup, ...(isUnrouted && { options: { providers: {}, routes: {} } }) };
}

function drawSpell(die, seconds, isLoud) {
  const from = die.chance(0.25) ? 0 : die.between(seconds / 20, seconds);
  const when = {
    from,
    to: from + die.between(2, Math.max(300, seconds)),
    share: die.pick(0.05, 0.2, 0.5, 0.8, 0.95, 1, 1),
  };
  if (die.chance(0.55)) {
    const retryAfter = die.chance(0.5) ? die.pick(1, 5, 20, 60, 120, 3600) : undefined;
    const status = die.pick(408, 409, 429, 429, 500, 502, 503, 529);
    return { fault: "status", status, retryAfter, seconds: die.pick(0.02, 0.02, 0.3, 15), ...when };
  }
  const quiet = ["silent", "pings", "slow", "drip", "empty", "hollow", "refuse", "proxy", "cut"];
  return {
    fault: die.pick("reset", "reset", "hang", "hang", "hang", "unreachable", ...(isLoud ? [] : quiet)),
    ...when,
  };
}

function drawLimit(die, perSecond) {
  const perMinute = Math.ceil(Math.max(10, 60 * perSecond * die.between(0.2, 2)));
  const burst = die.pick(perMinute, Math.ceil(perMinute / 60));
  return { perMinute, burst, headers: die.chance(0.5), retryAfter: die.chance(0.7) };
}
