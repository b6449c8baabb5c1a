import type { HealthState } from "../../core/gate/gate.js";
import type { Instance } from "../../instance.js";
import type { BackupStatus } from "../../llm/backups/backup-checks.js";
import type { Alert } from "../../observe/alerts/alert.js";
import { sourceName } from "../../observe/alerts/source.js";
import { abridge } from "../abridge.js";
import type { History } from "./history.js";
import type { AlertView, GatewayView, TargetView } from "./state.js";

const MOST_ALERTS = 50;
const LONGEST_ALERT = 500;
/** An answer is overdue after this many times its target's p95, but never sooner than the least. */
const OVERDUE_FACTOR = 4;
const LEAST_OVERDUE_MS = 2000;
const OVERDUE_WITH_NO_HISTORY_MS = 10_000;

export interface TargetStatus extends Omit<TargetView, "condition" | "steps"> {
  readonly health: HealthState;
}

export type OpenAlert = Pick<Alert, "key" | "severity" | "message" | "time" | "target">;

/** How one gateway stands now, as it tells the others. */
export interface GatewayStatus extends GatewayView {
  readonly targets: readonly TargetStatus[];
  /** The critical first. */
  readonly alerts: readonly OpenAlert[];
  readonly alertsLeftOut: number;
  readonly backups: readonly BackupStatus[];
}

export function statusOf(instance: Instance, history: History, own: Omit<GatewayView, "name">): GatewayStatus {
  const { targets, backups } = instance.stats.read();
  const delays = instance.engine.gates.delays();
  const alerts = withoutRepeats(instance.alerts.open).sort(criticalFirst);
  return {
    ...own,
    name: sourceName(),
    targets: Object.entries(targets).map(([fullName, { health, running, queued, limits, p95Ms }]) => {
      const name = abridge(fullName);
      const { pausedMs = 0, awaitedMs = [] } = delays.get(fullName) ?? {};
      const dueMs = p95Ms === null ? OVERDUE_WITH_NO_HISTORY_MS : Math.max(LEAST_OVERDUE_MS, OVERDUE_FACTOR * p95Ms);
      const overdue = awaitedMs.filter((ms) => ms > dueMs).length;
      const longestMs = awaitedMs.reduce((longest, ms) => Math.max(longest, Math.round(ms)), 0);
      const reason = history.reasonAt(name);
      return { name, health, reason, running, queued, limits, p95Ms, pausedMs, overdue, longestMs };
    }),
    alerts: alerts.slice(0, MOST_ALERTS).map(({ key, severity, message, time, target }) => ({
      key,
      severity,
      message: abridge(message, LONGEST_ALERT),
      time,
      ...(target && { target: abridge(target) }),
    })),
    alertsLeftOut: Math.max(0, alerts.length - MOST_ALERTS),
    backups,
  };
}

/** Every gateway's alerts, each once. A model that a caller mistyped is in the list of targets, and alarms nobody. */
export function alertViews(statuses: readonly GatewayStatus[], targets: readonly TargetView[]): AlertView[] {
  const mistyped = new Set(targets.filter(({ condition }) => condition === "unknown").map(({ name }) => name));
  const byKey = new Map<string, OpenAlert>();
  for (const alert of statuses.flatMap(({ alerts }) => alerts))
    if (!byKey.has(alert.key) && !mistyped.has(alert.target ?? "")) byKey.set(alert.key, alert);
  return [...byKey.values()]
    .sort(criticalFirst)
    .map(({ severity, message, time }) => ({ severity, message, since: Date.parse(time) }));
}

const criticalFirst = (a: OpenAlert, b: OpenAlert): number =>
  Number(b.severity === "critical") - Number(a.severity === "critical");

/** A budget that is spent has also passed its warning, which then adds nothing. */
function withoutRepeats(open: readonly Alert[]): Alert[] {
  const accountOf = ({ budget, tenant }: Alert) => `${budget}\n${tenant}`;
  const spent = new Set(open.filter(({ name }) => name === "budget_spent").map(accountOf));
  return open.filter((alert) => alert.name !== "budget_warning" || !spent.has(accountOf(alert)));
}
