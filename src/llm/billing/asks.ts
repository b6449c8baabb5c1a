import type { Ask } from "../../spend/funds/ask.js";
import type { Nanos } from "../../store/store.js";
import type { Exposure } from "./exposure.js";

/** No cap that we set is lower. */
const LEAST_CAP = 4096;
/** What an answer needs beyond its thinking, or beyond what others have used. */
const ROOM_TO_ANSWER = 1024;

export const exactly = (nanos: Nanos): Ask => ({ nanos, least: nanos });

/** A stream takes what such calls have been using, and can begin with their usual cost. */
export function streamAsk(exposure: Exposure, isOldest: boolean): Ask {
  if (exposure.demand.runsInBackground) return exactly(exposure.most);
  const { usualOutput, ampleOutput } = exposure.history;
  const { choices } = exposure.demand;
  const ample = exposure.withOutput(ampleOutput * choices);
  const least = exposure.withOutput(Math.max(1, usualOutput) * choices);
  return isOldest ? oldestAsk(exposure.most, ample, least) : { nanos: ample, least };
}

/** The oldest stream keeps enough to reach its cap, so that one finishes however long all turn out. Half stays for the rest. */
export function oldestAsk(toReachCap: Nanos, ample: Nanos, least: Nanos): Ask {
  const leaving = toReachCap > ample ? toReachCap : 0;
  return { nanos: toReachCap, leaving, least, instead: (free) => Math.max(ample, free / 2) };
}

/**
 * An unstreamed request takes its whole cap if that fits, and otherwise what a lower one needs. `cutAt` is a cap of
 * ours that has proved too low.
 */
export function lowerableAsk(exposure: Exposure, cutAt: number, othersWait: boolean): Ask {
  const { history, demand, isCapAssumed } = exposure;
  const leastCap = Math.max(
    LEAST_CAP,
    Math.max(history.highOutput, demand.thinkingTokens ?? 0, cutAt) + ROOM_TO_ANSWER,
  );
  const least = exposure.withOutput(leastCap * demand.choices);
  const shared = exposure.withOutput(2 * leastCap * demand.choices);
  // A model refuses a cap above its maximum, so where that is unknown the cap is kept small.
  const instead = (free: Nanos, reserved: Nanos) => (reserved > 0 || isCapAssumed ? shared : free);
  return { nanos: othersWait ? shared : exposure.most, least, instead };
}
