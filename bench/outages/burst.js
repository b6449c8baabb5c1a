import { setTimeout as sleep } from "node:timers/promises";
import { contenders } from "./contenders.js";
import { startFaultyProvider } from "./faulty-provider.js";
import { outcomeOf } from "./traffic.js";

const CALLS = 1000;
/** A burst takes a whole core for a moment, so the contenders start this far apart. */
const STAGGER_MS = 4000;
const FILLER = "All is well aboard. ";

/**
 * Declares a row in which every contender starts all its calls at once, at its own copy of one rate-limited provider.
 *
 * @param {object} scenario The row's `name`, `title` and `targets`, and:
 * @param {import("../../dist/testing/index.js").RateLimits} scenario.limits On requests or on input tokens.
 * @param {number[]} [scenario.promptBytes] The sizes that prompts take in turn.
 * @returns {import("../harness/measure.js").Row}
 */
export function burst({ limits, promptBytes = [0], ...row }) {
  const names = Object.keys(contenders);
  const promptOf = (index) => `Question ${index}.\n`.padEnd(promptBytes[index % promptBytes.length], FILLER).trim();

  async function prepare(contender, { seed }) {
    const provider = await startFaultyProvider({ fault: () => false, seed, limits });
    const { ask } = await contenders[contender]({ url: provider.url });

    return async () => {
      await sleep(names.indexOf(contender) * STAGGER_MS);
      const start = performance.now();
      const outcomes = await Promise.all(Array.from({ length: CALLS }, (_, index) => outcomeOf(ask, promptOf(index))));
      const answered = outcomes.filter((outcome) => outcome === "right").length;
      return {
        calls: CALLS,
        lost: CALLS - answered,
        wasted: provider.countRequests() - answered,
        totalMs: performance.now() - start,
        floorMs: floorMs(limits, answered, provider.countInputTokens()),
      };
    };
  }

  return { ...row, contenders: names, prepare, runsAlone: true };
}

/** The least time in which the limit allows what was answered: all but a bucketful must wait, then one answer's second. */
function floorMs({ requestsPerMinute, inputTokensPerMinute, burstSeconds }, requests, inputTokens) {
  const minutes = requestsPerMinute ? requests / requestsPerMinute : inputTokens / inputTokensPerMinute;
  return 1000 * (Math.max(0, 60 * minutes - burstSeconds) + 1);
}
