import type { BackupStatus } from "../../llm/backups/backup-checks.js";
import { isEnabled } from "../../llm/routing/providers.js";
import type { Route } from "../../llm/routing/route-table.js";
import { abridge } from "../abridge.js";
import type { RouteView } from "./state.js";

/** Each route, and whether its targets could have taken the calls that others answered. */
export function routeViews(routes: readonly Route[], checks: readonly BackupStatus[]): RouteView[] {
  const views = routes.map(({ name = "", entries }) => {
    const ofRoute = checks.filter(({ route }) => route === name);
    return {
      name,
      targets: entries.map((entry) => {
        const own = ofRoute.filter(({ target }) => standsFor(entry.name, target));
        const obstacle = own.find((check) => check.obstacle)?.obstacle;
        return {
          name: entry.name,
          isBackup: entry.rank > 0,
          isEnabled: isEnabled(entry.provider),
          checked: own.reduce((sum, { checked }) => sum + checked, 0),
          blocked: own.reduce((sum, { blocked }) => sum + blocked, 0),
          obstacle: obstacle && { reason: abridge(obstacle.reason), remedy: obstacle.remedy },
        };
      }),
    };
  });
  const isBlocked = ({ targets }: RouteView) => Number(targets.some(({ obstacle }) => obstacle));
  return views.sort((a, b) => isBlocked(b) - isBlocked(a));
}

function standsFor(entry: string, target: string): boolean {
  const parts = entry.split("*");
  return parts.length === 1
    ? entry === target
    : target.startsWith(parts[0] ?? "") && target.endsWith(parts.at(-1) ?? "");
}
