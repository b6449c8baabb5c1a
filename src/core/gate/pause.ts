import type { Failure } from "../loop/outcome.js";

/** The longest wait that is taken on trust. */
export const LONGEST_TRUSTED_WAIT_MS = 60_000;
/** A shorter pause is mere pacing, and not worth waking a long queue for. */
const LONG_PAUSE_MS = 1000;

/**
 * What a failure's wait hint means. A rate limit's `binds` every call, unless it is so long that it is only a `claim`,
 * to be probed. Any other failure's is `advice` for the one call that got it.
 */
export function hintOf({ verdict, retryAfterMs }: Failure): "binds" | "claim" | "advice" | undefined {
  if (!retryAfterMs) return undefined;
  if (verdict !== "throttled") return "advice";
  return retryAfterMs > LONGEST_TRUSTED_WAIT_MS ? "claim" : "binds";
}

/** The time for which a target has asked everyone to stay away. */
export class Pause {
  until = -Infinity;
  /** The end of the latest wait that was too long to trust. */
  claimedUntil = -Infinity;
  /** When the pause before this one began. */
  previousAt = -Infinity;
  #beganAt = -Infinity;

  /** Returns whether that is worth telling those who wait. */
  extend(ms: number, now: number): boolean {
    const addedMs = now + ms - Math.max(now, this.until);
    if (this.until <= now) [this.previousAt, this.#beganAt] = [this.#beganAt, now];
    this.until = Math.max(this.until, now + ms);
    return addedMs >= LONG_PAUSE_MS - 1;
  }
}
