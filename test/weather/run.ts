import { optionsSchema } from "../../src/config/schema.js";
import { validate } from "../../src/config/validate.js";
import { createFetch } from "../../src/fetch/fetch.js";
import { Engine } from "../../src/llm/engine.js";
import { loadPrices } from "../../src/spend/prices.js";
import { VirtualClock } from "../support/virtual-clock.js";
import { DIALECTS } from "./dialects.js";
import { luck } from "./luck.js";
import { Providers } from "./providers.js";
import { piecesOf } from "./reply.js";

const LOST_AFTER_MS = 30 * 60_000;
const USD_PER_TOKEN = 15e-6;
const API_KEY = "made-up-key";

/**
 * Sends a weather's calls through its real SDK, with Stormjib or `alone`, on a virtual clock. A call is lost if it
 * fails, has the wrong text or takes over 30 minutes. `watch` is given the engine before the first call.
 */
export async function run(weather, { alone = false, watch } = {}) {
  await loadPrices();
  const clock = new VirtualClock(weather.seed);
  const calls = callsOf(weather);
  const providers = new Providers(weather, calls, clock);
  const engine = alone ? undefined : engineFor(weather, providers, clock);
  watch?.(engine);
  const { client, model, basePath } = DIALECTS[weather.sdk];
  const baseURL = providers.targets[0].origin + basePath;
  const sdk = client({ baseURL, apiKey: API_KEY, fetch: engine ? createFetch(engine) : providers.fetch });

  const restore = takeOverTime(clock);
  try {
    for (const call of calls) clock.in(call.at, () => make(call, sdk, model, clock));
    await clock.run(Math.max(...calls.map(({ at }) => at)) + LOST_AFTER_MS + 1);
  } finally {
    restore();
  }
  const { requests } = providers;
  const answered = calls.filter(({ isRight }) => isRight);
  return {
    calls,
    requests,
    lost: calls.filter(({ isRight, poison }) => !isRight && !poison).length,
    seconds: answered.reduce((sum, { tookMs }) => sum + tookMs / 1000, 0),
    answered: answered.length,
    wasted: requests.length - answered.length,
    usd: requests.reduce((sum, { reply }) => sum + reply.billedTokens * USD_PER_TOKEN, 0),
  };
}

/** Beyond what chance explains: a tenth more calls lost, and more than two. */
export const isWorse = (alone, guarded) => guarded.lost > Math.max(1.1 * alone.lost, alone.lost + 2);

export async function compare(weather) {
  return { alone: await run(weather, { alone: true }), guarded: await run(weather) };
}

function callsOf({ seed, traffic, answers: { seconds, spread = 1, long } }) {
  const groups = traffic.flatMap(({ calls, perSecond = Infinity, from = 0, ...group }) =>
    Array.from({ length: calls }, (_, nth) => ({ ...group, at: 1000 * (from + nth / perSecond) })),
  );
  return groups.map(({ streamed = 0, poisonShare = 1, poison, ...call }, index) => {
    const isLong = long && call.at >= 1000 * (long.from ?? 0) && luck(seed, index, 1) < long.share;
    return {
      ...call,
      index,
      poison: luck(seed, index, 4) < poisonShare ? poison : undefined,
      isStream: luck(seed, index, 2) < streamed,
      seconds: isLong ? long.seconds : (call.seconds ?? seconds) * (1 + (spread - 1) * luck(seed, index, 3)),
    };
  });
}

function engineFor({ sdk, options }, { targets, exchange }, clock) {
  const providers = Object.fromEntries(
    targets.map(({ name, api, origin }) => [name, { api, baseUrl: origin + DIALECTS[api].basePath, apiKey: API_KEY }]),
  );
  const names = targets.map(({ name, api }) => `${name}/${DIALECTS[api].model}`);
  const isBackup = (name) => name.startsWith("backup");
  const route = [names.filter((name) => !isBackup(name)), ...names.filter(isBackup)];
  const config = validate(optionsSchema, { providers, routes: { [DIALECTS[sdk].model]: route }, ...options });
  return new Engine(config, clock, { exchange });
}

async function make(call, { create, textOf, deltaOf }, model, clock) {
  const giveUp = new AbortController();
  const timer = clock.in(LOST_AFTER_MS, () => giveUp.abort());
  const messages = [{ role: "user", content: `Question ${call.index}?` }];
  const init = {
    signal: giveUp.signal,
    ...(call.cap && { timeout: 600_000 }),
    headers: call.tenant && { "x-stormjib-tenant": call.tenant },
  };
  try {
    const max_tokens = call.cap === undefined ? 4096 : (call.cap ?? undefined);
    const answer = await create({ model, max_tokens, messages, stream: call.isStream }, init);
    let text = call.isStream ? "" : textOf(answer);
    if (call.isStream) for await (const event of answer) text += deltaOf(event) ?? "";
    call.isRight = text === piecesOf(call).join("");
  } catch (error) {
    call.error = error.message;
  }
  call.tookMs = clock.time - call.at;
  clock.cancel(timer);
}

/** The SDKs use the global timers, clocks and dice. Returns what puts them back. */
function takeOverTime(clock) {
  const fakes = [
    [globalThis, "setTimeout", (wake, ms = 0, ...args) => clock.in(ms, () => wake(...args))],
    [globalThis, "clearTimeout", (timer) => clock.cancel(timer)],
    [performance, "now", clock.now],
    [Date, "now", clock.wallTime],
    [Math, "random", clock.random],
    // Most of the time would go on the stacks of errors that are expected.
    [Error, "stackTraceLimit", 0],
  ];
  const originals = fakes.map(([owner, name]) => [owner, name, owner[name]]);
  const install = (values) => {
    for (const [owner, name, value] of values) owner[name] = value;
  };
  install(fakes);
  return () => install(originals);
}
