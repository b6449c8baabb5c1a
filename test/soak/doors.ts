import { Agent } from "node:http";
import { serve } from "../../src/cli/serve.js";
import { createFetch } from "../../src/fetch/fetch.js";
import { Instance } from "../../src/instance.js";
import { spendReport } from "../../src/spend/report.js";
import { systemClock } from "../../src/util/clock.js";
import { nanos } from "./audit.js";
import { viaFetch, viaSocket } from "./callers.js";
import { drawOptions, FRUGAL } from "./settings.js";

/** The most that a reload leaves the frugal tenant to spend: room for a few reservations. */
const ALLOWANCE_USD = 0.1;

/** The real clock with seeded chance, which knows the timers that are set. */
function watchedClock(random) {
  const timers = new Set();
  return {
    timers,
    random,
    now: systemClock.now,
    wallTime: systemClock.wallTime,
    after(ms, sleeper) {
      const timer = systemClock.after(ms, { wake: () => timers.delete(timer) && sleeper.wake() });
      timers.add(timer);
      return timer;
    },
    cancel(timer) {
      timers.delete(timer);
      systemClock.cancel(timer);
    },
  };
}

const OPENERS = {
  async fetch(options, clock, [main]) {
    const instance = new Instance(options, clock);
    return {
      instance,
      send: viaFetch(createFetch(instance.engine), main.url),
      reconfigure: (changed) => instance.reconfigure(changed),
      hangUp() {},
      close: () => instance.close(),
    };
  },
  async gateway(options, clock) {
    const { instance, url, reconfigure, close } = await serve({ options, port: 0, quiet: true, clock });
    const agent = new Agent({ keepAlive: true, scheduling: "fifo" });
    return { instance, send: viaSocket(agent, url), reconfigure, hangUp: () => agent.destroy(), close: () => close(0) };
  },
};

/** A door with its own engine, and an account of what its records add up to. */
export async function openDoor(name, luck, providers, store) {
  const clock = watchedClock(luck.next);
  const recorded = { nanos: 0, answers: 0, frugalNanos: 0 };
  let frugalUsd = 0;
  let mostFrugalUsd = 0;
  const options = () => ({ ...drawOptions(luck, providers, frugalUsd), store });
  const { instance, reconfigure, ...door } = await OPENERS[name](options(), clock, providers);
  const { engine } = instance;
  engine.events.on("call", ({ costUsd, attempts, tenant }) => {
    recorded.nanos += nanos(costUsd);
    if (attempts.some(({ verdict }) => verdict === "ok")) recorded.answers++;
    if (tenant === FRUGAL) recorded.frugalNanos += nanos(costUsd);
  });
  return {
    ...door,
    events: engine.events,
    recorded,
    reload() {
      frugalUsd = recorded.frugalNanos / 1e9 + ALLOWANCE_USD * luck.next();
      mostFrugalUsd = Math.max(mostFrugalUsd, frugalUsd);
      reconfigure(options());
    },
    /** All zero once the calls have ended. */
    async leftovers() {
      await instance.flush();
      const spend = await spendReport(engine.ledger, { days: 7 });
      const targets = engine.gates.snapshot();
      return {
        slots: targets.reduce((sum, { running }) => sum + Math.abs(running), 0),
        queued: targets.reduce((sum, { queued }) => sum + Math.abs(queued), 0),
        // Alerts keep one in the background for as long as their window holds calls.
        timers: [...clock.timers].filter((timer) => timer.hasRef()).length,
        reservedUsd: spend.reservedUsd + spend.budgets.reduce((sum, { reservedUsd }) => sum + reservedUsd, 0),
        unbookedNanos: recorded.nanos - nanos(spend.spentUsd),
        unbookedAnswers: recorded.answers - spend.calls,
        overspentNanos: Math.max(0, recorded.frugalNanos - nanos(mostFrugalUsd)),
      };
    },
  };
}
