import type { Clock } from "../core/clock.js";
import { Gate, type HealthEvent } from "../core/gate.js";
import { Pacer } from "../core/pacing/pacer.js";

const MOST_GATES = 10_000;

/** The shared state for each address, credential and model. Callers choose those, so the idlest are forgotten. */
export class Gates {
  readonly #clock: Clock;
  readonly #onHealth: (event: HealthEvent) => void;
  readonly #gates = new Map<string, Gate>();
  readonly #answeredOrigins = new Set<string>();
  #sweepAt = MOST_GATES;

  constructor(clock: Clock, onHealth: (event: HealthEvent) => void) {
    this.#clock = clock;
    this.#onHealth = onHealth;
  }

  for(key: string): Gate {
    let gate = this.#gates.get(key);
    if (!gate) {
      if (this.#gates.size >= this.#sweepAt) this.#sweep();
      gate = new Gate(this.#clock, this.#onHealth, new Pacer());
      this.#gates.set(key, gate);
    }
    return gate;
  }

  hasAnswered(origin: string): boolean {
    return this.#answeredOrigins.has(origin);
  }

  answered(origin: string): void {
    if (this.#answeredOrigins.size >= MOST_GATES) this.#answeredOrigins.clear();
    this.#answeredOrigins.add(origin);
  }

  /** A gate that is in use stays, whatever its age: a second one for the same target would double its limits. */
  #sweep(): void {
    const idle = [...this.#gates].filter(([, gate]) => gate.running === 0 && gate.queued === 0);
    idle.sort(([, a], [, b]) => Math.sign(a.startedAt - b.startedAt) || 0);
    for (const [key] of idle.slice(0, MOST_GATES / 4)) this.#gates.delete(key);
    this.#sweepAt = Math.max(MOST_GATES, this.#gates.size + MOST_GATES / 4);
  }
}
