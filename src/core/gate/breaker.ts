import type { BreakerSettings } from "../settings.js";
import { FailureRun } from "./failure-run.js";
import type { Permit } from "./permit.js";
import { TripRule } from "./trip-rule.js";

export const FIRST_PROBE_INTERVAL_MS = 250;
export const LONGEST_PROBE_INTERVAL_MS = 1500;
/** A probe that has gone unrefused for this long gives up its place. */
export const PROBE_PLACE_MS = 2000;
/** A failure that takes longer than this costs its caller real time. */
const SLOW_FAILURE_MS = 1000;
export const LONGEST_REST_MS = 30_000;

export type BreakerState = "closed" | "open" | "half-open";

/** Stops traffic to a failing target, and lets probes find out when it is back. */
export class Breaker {
  state: BreakerState = "closed";
  /** The run of failures that the latest result was part of. */
  runLength = 0;

  readonly #run = new FailureRun();
  readonly #tripRule = new TripRule();
  /** Probes in flight, oldest first. */
  #probes: Permit[] = [];
  #successes = 0;
  #intervalMs = 0;
  #nextProbeAt = 0;
  #lastFailureAt = 0;
  #lastFailureTookMs = 0;
  /** Callers who have a backup are spared slow probes until then. */
  #restUntil = 0;
  /** Nobody had tried the target for so long that its failures are old news, until there is another. */
  #isOutdated = false;

  /** The earliest time at which an attempt could start; `Infinity` until a probe ends. */
  admitsAt(settings: BreakerSettings, hasBackup: boolean): number {
    if (this.state === "closed") return -Infinity;
    const blocking = this.#probes.at(-settings.probes);
    if (settings.cooldownMs !== undefined) return blocking ? Infinity : this.#nextProbeAt;
    if (this.#isOutdated) return -Infinity;
    const probeAt = Math.max(this.#nextProbeAt, blocking ? blocking.startedAt + PROBE_PLACE_MS : -Infinity);
    return hasBackup ? Math.max(probeAt, this.#restUntil) : Math.min(probeAt, this.#looksRecoveredAt());
  }

  /** Nobody is admitted before this time, whatever the probes in flight turn out to say. */
  shutUntil(): number {
    return this.state === "open" ? this.#nextProbeAt : -Infinity;
  }

  nextPlace(): number {
    return this.#run.start();
  }

  start(permit: Permit, settings: BreakerSettings): void {
    if (this.state === "closed") return;
    const now = permit.startedAt;
    this.#isOutdated ||=
      this.#probes.length === 0 && now > Math.max(this.#nextProbeAt, this.#restUntil) + 4 * LONGEST_REST_MS;
    this.state = "half-open";
    this.#probes.push(permit);
    if (settings.cooldownMs === undefined) {
      this.#intervalMs = Math.min(2 * this.#intervalMs, LONGEST_PROBE_INTERVAL_MS);
      this.#nextProbeAt = now + this.#intervalMs;
      if (this.#lastFailureTookMs > SLOW_FAILURE_MS) this.#rest(now, this.#lastFailureTookMs);
    }
  }

  /** An answer has begun. That is enough for a probe; other attempts count when they end. */
  answering(permit: Permit, settings: BreakerSettings, now: number): void {
    if (!this.#endProbe(permit)) return;
    this.#nextProbeAt = this.#restUntil = now;
    if (++this.#successes < settings.successes) return;
    this.state = "closed";
    this.runLength = 0;
    this.#probes = [];
    this.#run.reset();
  }

  succeeded(permit: Permit): void {
    this.runLength = 0;
    this.#tripRule.succeeded();
    this.#run.succeeded(permit.place);
  }

  /** The attempt ended without saying anything about the target's health. */
  dismissed(permit: Permit): void {
    this.#endProbe(permit);
    this.#run.dismissed(permit.place);
  }

  /** `opens` says whether this failure opens a breaker that is closed. */
  failed(permit: Permit, opens: "always" | "by run" | "never", now: number): void {
    const { hasBackup, target } = permit.waiter;
    const settings = target.breaker;
    const tookMs = now - permit.startedAt;
    if (this.state === "closed") {
      this.#tripRule.failed();
      this.runLength = this.#run.failed(permit.place);
      const trips = opens === "by run" ? this.#tripRule.trips(this.runLength, settings, hasBackup) : opens === "always";
      if (!trips) return;
      this.#intervalMs = FIRST_PROBE_INTERVAL_MS;
      this.#nextProbeAt = this.#restUntil = now + FIRST_PROBE_INTERVAL_MS;
    } else {
      // A failure that began before the breaker opened must not delay recovery.
      if (!this.#endProbe(permit)) return;
      if (tookMs > SLOW_FAILURE_MS) this.#rest(now, 10 * tookMs);
    }
    if (settings.cooldownMs !== undefined) {
      this.#nextProbeAt = now + settings.cooldownMs;
      this.#probes = [];
    }
    this.state = this.#probes.length > 0 ? "half-open" : "open";
    this.#successes = 0;
    this.#isOutdated = false;
    // A request that has failed before may be failing for reasons of its own.
    if (permit.waiter.failures === 0) this.#lastFailureAt = now;
    this.#lastFailureTookMs = tookMs;
  }

  #rest(now: number, ms: number): void {
    this.#restUntil = Math.max(this.#restUntil, now + Math.min(ms, LONGEST_REST_MS));
  }

  /**
   * Where failures were quick refusals, a probe that stands is being answered. Callers with nowhere else to go need
   * not sit out the whole of it, which for a long unstreamed answer could exhaust their patience.
   */
  #looksRecoveredAt(): number {
    if (this.#lastFailureTookMs > SLOW_FAILURE_MS) return Infinity;
    const standing = this.#probes.find((probe) => probe.startedAt > this.#lastFailureAt);
    return standing ? standing.startedAt + PROBE_PLACE_MS : Infinity;
  }

  #endProbe(permit: Permit): boolean {
    const index = this.#probes.indexOf(permit);
    if (index >= 0) this.#probes.splice(index, 1);
    return index >= 0;
  }
}
