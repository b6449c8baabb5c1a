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
 * @param {boolean} [scenario.hasBackup] Adds a healthy OpenAI provider, as quick as the primary.
 * @param {number} [scenario.timeoutMs] Every contender's limit on one attempt.
 * @param {boolean} [scenario.quiet] Only the peers get that limit, with checks of their own. Stormjib gets no setting.
 * @param {import("./faulty-provider.js").Fault} [scenario.backupFault]
 * @param {number} [scenario.giveUpSeconds] A call that takes longer is lost.
 * @param {number} [scenario.recoversAtSecond] When the fault ends. Adds how much longer the backup was still called.
 * @param {number} [scenario.warmUpSeconds] Calls that start before this are left out of the times, but not the counts.
 * @param {string[]} [scenario.without] Contenders that have no answer to this fault.
 * @param {object} [scenario.options] Stormjib's options, where they are not its defaults.
 * @returns {import("../harness/measure.js").Row}
 */
export function outage({
  fault,
  seconds = 20,
  streamed = false,
  hasBackup = false,
  timeoutMs,
  quiet,
  backupFault = () => false,
  giveUpSeconds,
  recoversAtSecond,
  warmUpSeconds = 0,
  without = [],
  options,
  ...row
}) {
  async function prepare(contender, { seed, rate }) {
    const provider = await startFaultyProvider({ fault, seed, streamed });
    const backup = hasBackup
      ? await startFaultyProvider({ fault: backupFault, seed: `${seed} backup`, streamed })
      : undefined;
    const client = await contenders[contender]({
      url: provider.url,
      backupUrl: backup?.url,
      timeoutMs,
      quiet,
      streamed,
      options,
    });

    // Loading on first use must not eat into the few seconds for which the primary is well.
    if (quiet) await (await contenders[contender]({ url: backup.url })).ask("Question 1.");
    const warmUps = backup?.countRequests() ?? 0;

    return async () => {
      provider.startClock();
      backup?.startClock();
      const calls = await sendTraffic(streamed ? client.stream : client.ask, { rate, seconds, giveUpSeconds });
      const answered = calls.filter((call) => call.outcome === "right");
      const durations = answered.filter((call) => call.dueMs >= warmUpSeconds * 1000).map((call) => call.durationMs);
      const lags = calls.map((call) => call.lagMs);
      return {
        calls: calls.length,
        lost: calls.length - answered.length,
        silent: calls.filter((call) => call.outcome === "wrong").length,
        wasted: provider.countRequests() + (backup?.countRequests() ?? 0) - warmUps - answered.length,
        p50Ms: median(durations),
        p90Ms: percentile(durations, 0.9),
        p99Ms: percentile(durations, 0.99),
        ...(recoversAtSecond && { returnMs: Math.max(0, backup.lastRequestSecond() - recoversAtSecond) * 1000 }),
        lagMs: percentile(lags, 0.99),
      };
    };
  }

  return { ...row, contenders: Object.keys(contenders).filter((name) => !without.includes(name)), prepare };
}
