import { Gate, type HealthEvent, type HealthState } from "../../core/gate/gate.js";
import { type PacedLimit, Pacer } from "../../core/pacing/pacer.js";
import type { Clock } from "../../util/clock.js";
import { UsageHistory } from "../billing/usage-history.js";
import type { TargetState } from "./target.js";

const MOST_GATES = 10_000;
/** A credential that has gone unused for this long, while another was used, is taken to have been replaced. */
const REPLACED_AFTER_MS = 120_000;
/** From best to worst. */
export const HEALTH_STATES: readonly HealthState[] = [
  "closed",
  "half-open",
  "slow",
  "silent",
  "refusing",
  "rejected",
  "open",
  "unusable",
];

export interface TargetSnapshot {
  readonly name: string;
  readonly health: HealthState;
  readonly running: number;
  readonly queued: number;
  readonly limits: readonly PacedLimit[];
  /** On the engine's clock: its latest attempt, and the end of its latest spell as unusable, unless it has answered since. */
  readonly startedAt: number;
  readonly unusableUntil: number;
  /** Likewise, when its open breaker next admits a probe. */
  readonly shutUntil: number;
  readonly hasAnswered: boolean;
}

/** The shared state for each address, credential and model. Callers choose those, so the idlest are forgotten. */
export class GateRegistry {
  readonly #clock: Clock;
  readonly #onHealth: (event: HealthEvent) => void;
  readonly #states = new Map<string, TargetState>();
  #sweepAt = MOST_GATES;

  constructor(clock: Clock, onHealth: (event: HealthEvent) => void) {
    this.#clock = clock;
    this.#onHealth = onHealth;
  }

  for(identity: string, name: string): TargetState {
    let state = this.#states.get(identity);
    if (!state) {
      if (this.#states.size >= this.#sweepAt) this.#sweep();
      const gate = new Gate(this.#clock, this.#onHealth, new Pacer());
      state = { name, gate, refusesUsageRequest: false, lastAnswer: undefined, usage: new UsageHistory() };
      this.#states.set(identity, state);
    }
    return state;
  }

  reconfigured(): void {
    for (const { gate } of this.#states.values()) gate.reconfigured();
  }

  /** How each target that has been used stands. Where the credentials in use differ in health, the worst counts. */
  snapshot(): TargetSnapshot[] {
    const now = this.#clock.now();
    const used = [...this.#states.values()].filter(({ gate }) => gate.startedAt > -Infinity || gate.queued > 0);
    const lastUsedAt = new Map<string, number>();
    for (const { name, gate } of used) {
      lastUsedAt.set(name, Math.max(gate.startedAt, lastUsedAt.get(name) ?? -Infinity));
    }
    const states = new Map<string, TargetSnapshot>();
    for (const { name, gate } of used) {
      const shutUntil = gate.breaker.shutUntil();
      const unusedMs = (lastUsedAt.get(name) as number) - Math.max(gate.startedAt, shutUntil);
      if (unusedMs > REPLACED_AFTER_MS && gate.running + gate.queued === 0) continue;
      const health = gate.health(now);
      const other = states.get(name);
      states.set(name, {
        name,
        health: other && HEALTH_STATES.indexOf(other.health) > HEALTH_STATES.indexOf(health) ? other.health : health,
        running: gate.running + (other?.running ?? 0),
        queued: gate.queued + (other?.queued ?? 0),
        limits: other && other.startedAt > gate.startedAt ? other.limits : (gate.pacer?.limits ?? []),
        startedAt: Math.max(gate.startedAt, other?.startedAt ?? -Infinity),
        unusableUntil: Math.max(gate.unusableUntil, other?.unusableUntil ?? -Infinity),
        shutUntil: Math.max(shutUntil, other?.shutUntil ?? -Infinity),
        hasAnswered: gate.answeredAt > -Infinity || (other?.hasAnswered ?? false),
      });
    }
    return [...states.values()];
  }

  /** By target, how long it stays paused, and how long each running attempt has been waiting for its answer to begin. */
  delays(): Map<string, { pausedMs: number; awaitedMs: number[] }> {
    const now = this.#clock.now();
    const delays = new Map<string, { pausedMs: number; awaitedMs: number[] }>();
    for (const { name, gate } of this.#states.values()) {
      if (gate.running === 0 && gate.paused.until <= now) continue;
      const { pausedMs = 0, awaitedMs = [] } = delays.get(name) ?? {};
      delays.set(name, {
        pausedMs: Math.max(pausedMs, gate.paused.until - now),
        awaitedMs: awaitedMs.concat(gate.awaited.map((startedAt) => now - startedAt)),
      });
    }
    return delays;
  }

  /** A gate that is in use stays, whatever its age: a second one for the same target would double its limits. */
  #sweep(): void {
    const idle = [...this.#states].filter(([, { gate }]) => gate.running === 0 && gate.queued === 0);
    idle.sort(([, a], [, b]) => Math.sign(a.gate.startedAt - b.gate.startedAt) || 0);
    for (const [key] of idle.slice(0, MOST_GATES / 4)) this.#states.delete(key);
    this.#sweepAt = Math.max(MOST_GATES, this.#states.size + MOST_GATES / 4);
  }
}
