import { HEALTH_STATES } from "../../llm/routing/gate-registry.js";
import type { Reading } from "./series.js";
import type { AttemptCounts, Condition, TargetView } from "./state.js";
import type { TargetStatus } from "./status.js";

/** A target is judged by about this many of its latest attempts, so that a busy one is cleared within seconds. */
const LATEST_ATTEMPTS = 30;
const TROUBLE_SHARE = 0.1;
/** Sick targets come before all of these, which come in this order. */
const WELL: readonly Condition[] = ["pending", "healthy", "idle", "unknown"];
const AT_REST = { health: "closed", reason: undefined, limits: [], p95Ms: null } as const;
const NO_CALLS = { running: 0, queued: 0, pausedMs: 0, overdue: 0, longestMs: 0 };

/** The sick first, and among them those that hold up the most calls. `configured` are those that a route names. */
export function targetViews(
  statuses: readonly TargetStatus[],
  lastMinute: Reading,
  range: Reading,
  configured: ReadonlySet<string>,
): TargetView[] {
  const byName = new Map<string, TargetStatus>(range.targets.map((name) => [name, { name, ...AT_REST, ...NO_CALLS }]));
  for (const status of statuses) byName.set(status.name, together(status, byName.get(status.name)));
  return [...byName.values()]
    .map((status) => {
      const { health, ...facts } = status;
      const latest = lastMinute.attemptsAt(status.name);
      const isMistyped =
        status.reason === "unknown_model" && !configured.has(status.name) && !latest.some(([ok]) => ok);
      const condition = isMistyped ? "unknown" : conditionOf(status, latest);
      const calls = latest.flat().reduce((sum, attempts) => sum + attempts, status.running + status.queued);
      return { view: { ...facts, condition, steps: range.attemptsAt(status.name) }, calls };
    })
    .sort((a, b) => {
      const [first, second] = [WELL.indexOf(a.view.condition), WELL.indexOf(b.view.condition)];
      return first - second || (first < 0 ? b.calls - a.calls : 0) || a.view.name.localeCompare(b.view.name);
    })
    .map(({ view }) => view);
}

/** One target as two gateways see it. The worse health counts. */
function together(a: TargetStatus, b: TargetStatus | undefined): TargetStatus {
  if (!b) return a;
  const [worse, better] = HEALTH_STATES.indexOf(a.health) >= HEALTH_STATES.indexOf(b.health) ? [a, b] : [b, a];
  return {
    ...worse,
    reason: worse.reason ?? better.reason,
    p95Ms: a.p95Ms === null || b.p95Ms === null ? (a.p95Ms ?? b.p95Ms) : Math.max(a.p95Ms, b.p95Ms),
    running: a.running + b.running,
    queued: a.queued + b.queued,
    overdue: a.overdue + b.overdue,
    pausedMs: Math.max(a.pausedMs, b.pausedMs),
    longestMs: Math.max(a.longestMs, b.longestMs),
  };
}

/** A breaker stays closed through a brownout, and open while nobody calls, so it is only part of the story. */
export function conditionOf(
  { health, running, queued, pausedMs, overdue }: TargetStatus,
  lastMinute: readonly AttemptCounts[],
): Condition {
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
  if (health === "open" || health === "half-open") return "down";
  if (health !== "closed") return health;
  if (pausedMs > 1000) return "paused";
  if (overdue > TROUBLE_SHARE * Math.min(attempts, LATEST_ATTEMPTS)) return "silent";
  if (failed > TROUBLE_SHARE * attempts) return "degraded";
  if (throttled > TROUBLE_SHARE * attempts) return "throttled";
  return attempts === 0 ? "pending" : "healthy";
}
