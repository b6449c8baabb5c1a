import { alertSettings } from "../../../config/defaults.js";
import type { Engine } from "../../../llm/engine.js";
import { clip } from "../../../util/clip.js";
import { type Instruments, metric, type Reading } from "./instruments.js";
import { LabelValues } from "./labels.js";

const { windowMs: WINDOW_MS } = alertSettings(undefined);

export function defineBackupGauge(instruments: Instruments, engine: Engine): void {
  // Callers choose the names of fields.
  const obstacles = new LabelValues();
  const description = "1 while a route answers calls that this target of it could not take, else 0.";
  instruments.gauge(metric("stormjib.backup.blocked", "{target}", description), () =>
    engine.backups.read(WINDOW_MS).map(
      ({ route, target, obstacle }): Reading => [
        obstacle ? 1 : 0,
        {
          "stormjib.route": clip(route),
          "stormjib.target": target,
          "stormjib.obstacle": obstacle && obstacles.admit(obstacle.field ?? obstacle.reason, "answered"),
        },
      ],
    ),
  );
}
