import { expect, onTestFinished } from "vitest";
import { LlmCall } from "../../src/llm/llm-call.js";
import { provider } from "../support/harness.js";
import { IS_LONG } from "../support/scale.js";
import { temporaryFolder } from "../support/spend-entries.js";
import { audit, describe } from "./audit.js";
import { makeCall } from "./callers.js";
import { numberOf, planCall } from "./calls.js";
import { dice } from "./dice.js";
import { openDoor } from "./doors.js";
import { tally } from "./tally.js";
import { weather } from "./weather.js";

const AT_ONCE = 64;
const CALLS_PER_RELOAD = IS_LONG ? 200 : 40;
/** No timeout of the run comes near this, so a call that takes so long is stuck. */
const STUCK_MS = IS_LONG ? 120_000 : 30_000;
export const PATIENTLY = { timeout: IS_LONG ? 60_000 : 10_000, interval: 10 };

/** Two faulty providers behind both doors. Calls run in rounds, after each of which all is checked and forgotten. */
export async function startSoak(seed: number) {
  const calls = new Map();
  const faults = [];
  const records = weakCount();
  const providers = await Promise.all([provider(), provider()]);
  for (const each of providers) each.always(weather(seed, calls));
  const doors = {
    fetch: await openDoor("fetch", dice(seed, -1), providers, "memory"),
    gateway: await openDoor("gateway", dice(seed, -2), providers, temporaryFolder()),
  };
  for (const door of Object.values(doors)) {
    onTestFinished(door.close);
    door.events.on("call", (record) => {
      records.add(record);
      const call = calls.get(numberOf(record));
      if (call) call.callers[record.tags.copy].records.push(record);
      else faults.push(`A record came after its round: ${JSON.stringify(record)}`);
    });
  }
  const met = tally();
  const uncollected = watchCalls();
  let started = 0;

  async function caller(until: number) {
    while (started < until) {
      const call = planCall(seed, ++started);
      calls.set(call.number, call);
      if (started % CALLS_PER_RELOAD === 0) for (const door of Object.values(doors)) door.reload();
      const { send } = doors[call.door];
      await Promise.all(call.callers.map(async (each) => (each.heard = await unlessStuck(makeCall(send, each), each))));
    }
  }

  async function round(size: number) {
    const until = started + size;
    await Promise.all(Array.from({ length: AT_ONCE }, () => caller(until)));
    const leftovers = async () => ({
      fetch: withoutZeros(await doors.fetch.leftovers()),
      gateway: withoutZeros(await doors.gateway.leftovers()),
      openRequests: providers[0].open + providers[1].open,
    });
    await expect.poll(leftovers, PATIENTLY).toEqual({ fetch: {}, gateway: {}, openRequests: 0 });

    for (const call of [...calls.values()].flatMap(({ callers }) => callers)) {
      try {
        audit(
          call,
          calls.get(call.number).callers.flatMap(({ records }) => records),
        );
        met.add(call);
      } catch (error) {
        faults.push(`${error.message.slice(0, 1000)}\n${describe(call)}`);
      }
    }
    const rejected = providers.flatMap(({ requests }) => requests.splice(0)).find(({ state }) => state === "rejected");
    if (rejected) faults.push(`A provider rejected ${rejected.raw}`);
    calls.clear();
    if (faults.length > 0)
      throw new Error(`${faults.length} fault(s) with SEED=${seed}:\n${faults.slice(0, 3).join("\n\n")}`);
    return started;
  }

  return { round, met, doors: Object.values(doors), uncollected, recordsKept: records.count };
}

const withoutZeros = (counts) => Object.fromEntries(Object.entries(counts).filter(([, count]) => count !== 0));

function unlessStuck(ending, call) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`A call never ended: ${describe(call)}`)), STUCK_MS);
    ending.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** Gives a count of the engine's calls that are still in memory. A spy would itself keep them there. */
function watchCalls() {
  const { start } = LlmCall.prototype;
  const watched = weakCount();
  LlmCall.prototype.start = function () {
    watched.add(this);
    start.call(this);
  };
  onTestFinished(() => {
    LlmCall.prototype.start = start;
  });
  return watched.count;
}

/** Counts those of the objects added that are still in memory. */
function weakCount() {
  let watched = [];
  return {
    add: (object) => void watched.push(new WeakRef(object)),
    count() {
      watched = watched.filter((reference) => reference.deref());
      return watched.length;
    },
  };
}
