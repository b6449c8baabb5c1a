import type { BackupStatus } from "../../llm/backups/backup-checks.js";
import { clip } from "../../util/clip.js";
import type { Finding } from "./alert.js";

/** One for each backup that could not take calls which its route is answering. */
export function backupFindings(backups: readonly BackupStatus[]): Finding[] {
  return backups.flatMap(({ route, target, obstacle }): Finding[] => {
    if (!obstacle) return [];
    const message = `In an outage, ${target} could not take calls for ${clip(route)}: ${obstacle.reason}. ${obstacle.remedy}`;
    const key = `backup_blocked:${clip(route)}:${target}`;
    const timing = { isPast: true, fireAfterMs: 0, resolveAfterMs: 0 };
    return [{ name: "backup_blocked", severity: "warning", key, target, message, ...timing }];
  });
}
