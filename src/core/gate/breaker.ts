import type { Pace } from "../pacing/pacer.js";
import type { BreakerSettings } from "../settings.js";
import { FailureRun } from "./failure-run.js";

const TRIP_WITH_BACKUP = 5;
const TRIP_ALONE = 12;
const LONGEST_TRIP = 64;
/** How unlikely a run must be, at the share of failures that has been usual, to be taken for an outage. */
const BEYOND_CHANCE = 1e-7;
const SHARE_LEARNING_RATE = 0.02;
const FIRST_PROBE_INTERVAL_MS = 250;
const LONGEST_PROBE_INTERVAL_MS = 1500;
/** A probe that has gone unrefused for this long gives up its place. */
const PROBE_PLACE_MS = 2000;
/** A failure that takes longer than this costs its caller real time. */
const SLOW_FAILURE_MS = 1000;
const LONGEST_REST_MS = 30_000;

export type BreakerState = "closed" | "open" | "half-open";

/** The breaker's view of one attempt. */
export interface Permit {
  readonly place: number;
  readonly startedAt: number;
  /** Kept here by the gate, for a target that is paced. */
  pace: Pace | undefined;
}

/** Stops traffic to a failing target, and lets probes find out when it is back. */
export class Breaker {
  state: BreakerState = "closed";
  /** The run of failures that the latest result was part of. */
  runLength = 0;

  readonly #run = new FailureRun();
  /** Probes in flight, oldest first. */
  #probes: Permit[] = [];
  #successes = 0;
  /** The share of attempts that fail: now, and as it stood at the latest success. */
  #failingShare = 0;
  #usualShare = 0;
  #intervalMs = 0;
  #nextProbeAt = 0;
  #lastFailureAt = 0;
  #lastFailureTookMs = 0;
  /** Callers who have a backup are spared slow probes until then. */
  #restUntil = 0;

  /** The earliest time at which an attempt could start; `Infinity` until a probe ends. */
  admitsAt(settings: BreakerSettings, hasBackup: boolean): number {
    if (this.state === "closed") return -Infinity;
    const blocking = this.#probes.at(-settings.probes);
    if (settings.cooldownMs !== undefined) return blocking ? Infinity : this.#nextProbeAt;
    const probeAt = Math.max(this.#nextProbeAt, blocking ? blocking.startedAt + PROBE_PLACE_MS : -Infinity);
    return hasBackup ? Math.max(probeAt, this.#restUntil) : Math.min(probeAt, this.#looksRecoveredAt());
  }

  /** Nobody is admitted before this time, whatever the probes in flight turn out to say. */
  shutUntil(): number {
    return this.state === "open" ? this.#nextProbeAt : -Infinity;
  }

  start(settings: BreakerSettings, now: number): Permit {
    const permit = { place: this.#run.start(), startedAt: now, pace: undefined };
    if (this.state === "closed") return permit;
    this.state = "half-open";
    this.#probes.push(permit);
    if (settings.cooldownMs === undefined) {
      this.#intervalMs = Math.min(2 * this.#intervalMs, LONGEST_PROBE_INTERVAL_MS);
      this.#nextProbeAt = now + this.#intervalMs;
      if (this.#lastFailureTookMs > SLOW_FAILURE_MS) this.#rest(now, this.#lastFailureTookMs);
    }
    return permit;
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
    this.#failingShare *= 1 - SHARE_LEARNING_RATE;
    this.#usualShare = this.#failingShare;
    this.#run.succeeded(permit.place);
  }

  /** The attempt ended without saying anything about the target's health. */
  dismissed(permit: Permit): void {
    this.#endProbe(permit);
    this.#run.dismissed(permit.place);
  }

  failed(permit: Permit, settings: BreakerSettings, hasBackup: boolean, now: number): void {
    const tookMs = now - permit.startedAt;
    if (this.state === "closed") {
      this.#failingShare += SHARE_LEARNING_RATE * (1 - this.#failingShare);
      this.runLength = this.#run.failed(permit.place);
      if (this.runLength < (settings.failures ?? (hasBackup ? TRIP_WITH_BACKUP : this.#tripAlone()))) return;
      this.#intervalMs = FIRST_PROBE_INTERVAL_MS;
      this.#nextProbeAt = this.#restUntil = now + FIRST_PROBE_INTERVAL_MS;
    } else {
      // A straggler from before the breaker opened is old news, and must not delay recovery.
      if (!this.#endProbe(permit)) return;
      if (tookMs > SLOW_FAILURE_MS) this.#rest(now, 10 * tookMs);
    }
    if (settings.cooldownMs !== undefined) {
      this.#nextProbeAt = now + settings.cooldownMs;
      this.#probes = [];
    }
    this.state = this.#probes.length > 0 ? "half-open" : "open";
    this.#successes = 0;
    this.#lastFailureAt = now;
    this.#lastFailureTookMs = tookMs;
  }

  /** In a brownout, long runs come by chance, and opening would turn half an outage into a whole one. */
  #tripAlone(): number {
    return Math.min(Math.max(TRIP_ALONE, Math.log(BEYOND_CHANCE) / Math.log(this.#usualShare)), LONGEST_TRIP);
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
    return standing ? standing.startedAt + 2 * PROBE_PLACE_MS : Infinity;
  }

  #endProbe(permit: Permit): boolean {
    const index = this.#probes.indexOf(permit);
    if (index >= 0) this.#probes.splice(index, 1);
    return index >= 0;
  }
}
