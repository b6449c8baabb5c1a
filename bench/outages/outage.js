import { median, percentile } from "../harness/statistics.js";
import { contenders } from "./contenders.js";
import { startFaultyProvider } from "./faulty-provider.js";
import { sendTraffic } from "./traffic.js";

/**
 * Declares a row in which every contender sends the same steady traffic to its own copy of one faulty provider.
 *
 * @param {object} scenario The row's `name`, `title` and `targets`, and:
 * @param {import("./faulty-provider.js").Fault} scenario.fault
 * @param {number} [scenario.seconds] How long calls keep arriving.
 * @param {boolean} [scenario.streamed]
 * @param {object} [scenario.options] Stormjib's options, where they are not its defaults.
 * @returns {import("../harness/measure.js").Row}
 */
export function outage({ fault, seconds = 20, streamed = false, options, ...row }) {
  async function prepare(contender, { seed, rate }) {
    const provider = await startFaultyProvider({ fault, seed, streamed });
    const client = await contenders[contender]({ url: provider.url, options });

    return async () => {
      provider.startClock();
      const calls = await sendTraffic(streamed ? client.stream : client.ask, { rate, seconds });
      const answered = calls.filter((call) => call.outcome === "right");
      const durations = answered.map((call) => call.durationMs);
      const lags = calls.map((call) => call.lagMs);
      return {
        calls: calls.length,
        lost: calls.length - answered.length,
        silent: calls.filter((call) => call.outcome === "wrong").length,
        wasted: provider.countRequests() - answered.length,
        p50Ms: median(durations),
        p99Ms: percentile(durations, 0.99),
        lagMs: percentile(lags, 0.99),
      };
    };
  }

  return { ...row, contenders: Object.keys(contenders), prepare };
}
