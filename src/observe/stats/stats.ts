import type { Engine } from "../../llm/engine.js";
import type { TargetState } from "../../llm/gates.js";
import type { CallRecord } from "../../llm/records.js";
import { resultOf } from "./result.js";
import { type Rates, Rolling } from "./rolling.js";

/** Callers choose model names, so there is a limit to how many targets get figures of their own. */
const MOST_TARGETS = 200;

/** For a target, the rates count its attempts. */
export interface TargetStats extends Rates, Omit<TargetState, "name" | "startedAt" | "unusableUntil"> {}

/** The rates count calls. */
export interface Stats extends Rates {
  readonly windowMs: number;
  readonly targets: Readonly<Record<string, TargetStats>>;
}

/** Rolling figures for an engine's calls, overall and for each target. */
export class RollingStats {
  readonly #engine: Engine;
  readonly #windowMs: number;
  readonly #overall: Rolling;
  readonly #targets = new Map<string, Rolling>();
  #sweptAt = -Infinity;

  constructor(engine: Engine, windowMs: number) {
    this.#engine = engine;
    this.#windowMs = windowMs;
    this.#overall = new Rolling(windowMs);
    engine.events.on("call", (record) => this.#count(record));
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
    };
  }

  #count(record: CallRecord): void {
    const now = this.#engine.clock.now();
    const result = resultOf(record);
    const latencyMs = record.firstContentMs ?? record.durationMs;
    // A quick refusal is no fast answer, but a slow failure kept its caller waiting like any other.
    if (result) this.#overall.add(result, result === "error" && latencyMs < 1000 ? undefined : latencyMs, now);
    for (const { target, verdict, durationMs } of record.attempts) {
      if (verdict === "caller" || verdict === "unfit") continue;
      const ownMs = Math.max(0, durationMs - (record.durationMs - latencyMs));
      this.#for(target, now)?.add(
        verdict === "ok" ? (result ?? "ok") : "error",
        verdict === "ok" ? ownMs : undefined,
        now,
      );
    }
  }

  #for(target: string, now: number): Rolling | undefined {
    const known = this.#targets.get(target);
    if (known) return known;
    if (this.#targets.size >= MOST_TARGETS && now - this.#sweptAt > 1000) {
      this.#sweptAt = now;
      for (const [name, rolling] of this.#targets) if (rolling.isEmpty(now)) this.#targets.delete(name);
    }
    if (this.#targets.size < MOST_TARGETS) this.#targets.set(target, new Rolling(this.#windowMs));
    return this.#targets.get(target);
  }
}
