import { IS_LONG } from "../support/scale.js";
import { DIALECTS } from "./dialects.js";
import { dice } from "./dice.js";
import { CACHING, FRUGAL, ROUTE_KINDS, routeName } from "./settings.js";

/** A record holds no prompt, and an aborted call never learns its id, so its number travels as its temperature. */
const TEMPERATURE_STEPS = 2 ** 30;
export const numberOf = (record) => record.parameters.temperature * TEMPERATURE_STEPS;
export const numberIn = (request) => Number(/Call (\d+)\./.exec(request.raw.toString())[1]);

/** Enough in all to fill the buffers between a provider and a slow reader. */
const LONG_WORD = "z".repeat(6000);
/** In a run of few calls, a request that is kept must be large to show in the heap. */
const BALLAST = IS_LONG ? "" : ` ${"z".repeat(8000)}`;

/** All that is settled before a call starts: what it asks, its right answer, and the callers who each make it. */
export function planCall(seed: number, number: number) {
  const luck = dice(seed, number);
  const { below, chance, pick } = luck;
  const kind = pick(ROUTE_KINDS);
  const dialect = pick(DIALECTS);
  const stream = chance(0.6);
  const isLong = chance(0.003);
  const words = Array.from(
    { length: isLong ? 40 : 3 + below(6) },
    (_, index) => `${isLong ? LONG_WORD : pick(["", "é", "東", "🌊"])}call${number}word${index}x`,
  );
  const { path, headers, body } = dialect.request({
    model: routeName(kind, dialect),
    prompt: `Call ${number}.${BALLAST}`,
    stream,
    temperature: number / TEMPERATURE_STEPS,
  });
  const tenant = chance(0.05) ? FRUGAL : `tenant-${below(4)}`;
  const call = {
    number,
    kind,
    dialect,
    stream,
    words,
    toolInput: chance(0.15) ? { words: words.slice(0, 3).join(" ") } : undefined,
    door: pick(["fetch", "gateway"]),
    path,
    body: JSON.stringify(body),
    /** Filled in as it runs. */
    served: [],
  };
  const callers = Array.from({ length: CACHING.includes(kind) ? 3 : 1 }, (_, copy) => {
    const own = {
      "x-stormjib-tenant": copy > 0 && chance(0.2) ? "stranger" : tenant,
      "x-stormjib-tags": `copy=${copy}`,
    };
    return {
      ...call,
      ...planCaller(luck, { ...headers, ...own }, isLong),
      startsAfterMs: copy && below(pick([5, 100])),
    };
  });
  return { ...call, callers };
}

function planCaller({ below, chance, pick }, headers, isLong: boolean) {
  return {
    headers: {
      ...headers,
      "content-type": "application/json",
      "x-stormjib-priority": String(below(3)),
      ...(chance(0.03) && { "x-stormjib-timeout": `${1 + below(150)}ms` }),
      ...(chance(0.03) && { "x-stormjib-fallback": "off" }),
    },
    abortAfterMs: chance(0.06) ? below(pick([3, 30, 200])) : undefined,
    leaveAfterChunks: chance(0.03) ? 1 + below(3) : undefined,
    readPauseMs: chance(isLong ? 0.7 : 0.05) ? 1 + below(20) : 0,
    /** Filled in as it runs. */
    records: [],
    heard: undefined,
  };
}
