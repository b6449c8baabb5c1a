import type { Stats, TargetStats } from "../../observe/stats/stats.js";
import { abridge } from "./abridge.js";
import type { History } from "./history.js";
import type { AttemptCounts, RangeName, TargetView } from "./state.js";

const TARGETS_SHOWN = 20;
const WORST_FIRST: readonly TargetView["condition"][] = [
  "unusable",
  "down",
  "degraded",
  "throttled",
  "healthy",
  "idle",
];
/** A target is judged by about this many of its latest attempts, so that a busy one is cleared within seconds. */
const LATEST_ATTEMPTS = 30;
const TROUBLE_SHARE = 0.1;

export function targetViews({ targets }: Stats, history: History, range: RangeName, now: number): TargetView[] {
  return Object.entries(targets)
    .map(([fullName, stats]) => {
      const name = abridge(fullName);
      return { name, stats, condition: conditionOf(stats, history.series["1m"].attemptsAt(name, now)) };
    })
    .sort((a, b) => WORST_FIRST.indexOf(a.condition) - WORST_FIRST.indexOf(b.condition))
    .slice(0, TARGETS_SHOWN)
    .map(({ name, condition, stats: { running, queued, limits, p95Ms } }) => ({
      name,
      condition,
      reason: history.reasonAt(name),
      running,
      queued,
      limits,
      p95Ms,
      steps: history.series[range].attemptsAt(name, now),
    }));
}

/** A breaker stays closed through a brownout, and open while nobody calls, so it is only half of the story. */
export function conditionOf(
  { health, running, queued }: Pick<TargetStats, "health" | "running" | "queued">,
  lastMinute: readonly AttemptCounts[],
): TargetView["condition"] {
  let [attempts, failed, throttled] = [0, 0, 0];
  for (const step of lastMinute.toReversed()) {
    if (attempts >= LATEST_ATTEMPTS) break;
    attempts += step[0] + step[1] + step[2];
    failed += step[1];
    throttled += step[2];
  }
  if (health === "unusable") return "unusable";
  if (attempts + running + queued === 0) return "idle";
  // Half-open means only that a probe is out, which is so about once a second all through an outage.
  if (health !== "closed") return "down";
  if (failed > TROUBLE_SHARE * attempts) return "degraded";
  return throttled > TROUBLE_SHARE * attempts ? "throttled" : "healthy";
}
