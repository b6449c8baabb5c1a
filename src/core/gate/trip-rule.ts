import type { BreakerSettings } from "../settings.js";

const TRIP_WITH_BACKUP = 5;
const TRIP_ALONE = 12;
const LONGEST_TRIP = 64;
/** How unlikely a run must be, at the share of failures that has been usual, to be taken for an outage. */
const BEYOND_CHANCE = 1e-7;
const SHARE_LEARNING_RATE = 0.02;

/** How long a run of failures opens a breaker. */
export class TripRule {
  /** The share of attempts that fail: now, and as it stood at the latest success. */
  #failingShare = 0;
  #usualShare = 0;

  succeeded(): void {
    this.#failingShare *= 1 - SHARE_LEARNING_RATE;
    this.#usualShare = this.#failingShare;
  }

  failed(): void {
    this.#failingShare += SHARE_LEARNING_RATE * (1 - this.#failingShare);
  }

  trips(runLength: number, { failures }: BreakerSettings, hasBackup: boolean): boolean {
    return runLength >= (failures ?? (hasBackup ? TRIP_WITH_BACKUP : this.#tripAlone()));
  }

  /** In a brownout, long runs come by chance, and opening would turn half an outage into a whole one. */
  #tripAlone(): number {
    return Math.min(Math.max(TRIP_ALONE, Math.log(BEYOND_CHANCE) / Math.log(this.#usualShare)), LONGEST_TRIP);
  }
}
