import type { HealthEvent } from "../../core/gate/gate.js";
import type { PacedLimit } from "../../core/pacing/pacer.js";
import type { BackupStatus } from "../../llm/backups/backup-checks.js";
import type { Engine } from "../../llm/engine.js";
import type { CallRecord } from "../../llm/record/records.js";
import { isCallersDoing, resultOf } from "./result.js";
import { type CallResult, type Rates, Rolling } from "./rolling.js";

/** Callers choose model names, so there is a limit to how many targets get figures of their own. */
const MOST_TARGETS = 200;
const SLOW_FAILURE_MS = 1000;

/** For a target, the rates count its attempts. */
export interface TargetStats extends Rates {
  /** As it stands now, whatever is still in flight. */
  readonly health: HealthEvent["state"];
  /** Attempts in flight. */
  readonly running: number;
  /** Calls that wait for it. */
  readonly queued: number;
  readonly limits: readonly PacedLimit[];
}

/** The rates count calls. */
export interface Stats extends Rates {
  readonly windowMs: number;
  readonly targets: Readonly<Record<string, TargetStats>>;
  /** For each route that has had calls, whether its other targets could have taken them. */
  readonly backups: readonly BackupStatus[];
}

/** Rolling figures for an engine's calls, overall and for each target. */
export class RollingStats {
  readonly #engine: Engine;
  readonly #targets = new Map<string, Rolling>();
  #windowMs: number;
  #overall: Rolling;

  constructor(engine: Engine, windowMs: number) {
    this.#engine = engine;
    this.#windowMs = windowMs;
    this.#overall = new Rolling(windowMs);
    engine.events.on("call", (record) => this.#count(record));
  }

  get windowMs(): number {
    return this.#windowMs;
  }

  /** A window of another length starts empty. */
  setWindow(windowMs: number): void {
    if (windowMs === this.#windowMs) return;
    this.#windowMs = windowMs;
    this.#overall = new Rolling(windowMs);
    this.#targets.clear();
  }

  overall(): Rates {
    return this.#overall.read(this.#engine.clock.now());
  }

  read(): Stats {
    const now = this.#engine.clock.now();
    const unused = new Rolling(this.#windowMs);
    const states = this.#engine.gates
      .snapshot()
      .sort((a, b) => b.startedAt - a.startedAt)
      .slice(0, MOST_TARGETS);
    const targets = states.map(({ name, health, running, queued, limits }): [string, TargetStats] => [
      name,
      { ...(this.#targets.get(name) ?? unused).read(now), health, running, queued, limits },
    ]);
    return {
      ...this.overall(),
      windowMs: this.#windowMs,
      targets: Object.fromEntries(targets.sort(([a], [b]) => a.localeCompare(b))),
      backups: this.#engine.backups.read(this.#windowMs),
    };
  }

  #count(record: CallRecord): void {
    const now = this.#engine.clock.now();
    const result = resultOf(record);
    const latencyMs = record.firstContentMs ?? record.durationMs;
    if (result) this.#overall.add(result, latencyToCount(result, latencyMs), now, record.usage);
    for (const attempt of record.attempts) {
      const { target, verdict, offsetMs, durationMs } = attempt;
      if (verdict === "unfit" || isCallersDoing(attempt)) continue;
      const ownResult = verdict === "ok" ? (result ?? "ok") : "error";
      // One that continues a broken stream began after the call's first content, and its own is not on record.
      const ownMs = offsetMs > latencyMs ? undefined : Math.min(durationMs, latencyMs - offsetMs);
      this.#for(target).add(ownResult, latencyToCount(ownResult, ownMs), now, attempt.usage);
    }
  }

  #for(target: string): Rolling {
    let rolling = this.#targets.get(target);
    if (!rolling) {
      if (this.#targets.size >= MOST_TARGETS) this.#forgetIdlest();
      rolling = new Rolling(this.#windowMs);
      this.#targets.set(target, rolling);
    }
    return rolling;
  }

  #forgetIdlest(): void {
    const [idlest] = [...this.#targets].reduce((a, b) => (b[1].addedAt < a[1].addedAt ? b : a));
    this.#targets.delete(idlest);
  }
}

/** A quick failure would flatter the latencies, but a slow one kept its caller waiting as an answer does. */
function latencyToCount(result: CallResult, latencyMs: number | undefined): number | undefined {
  return result === "error" && (latencyMs ?? 0) < SLOW_FAILURE_MS ? undefined : latencyMs;
}
