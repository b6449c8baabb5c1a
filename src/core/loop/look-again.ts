const SHARE_OF_WAIT = 1 / 8;
const SOONEST_MS = 20;

/** When a call that has been waiting on what becomes of other calls looks at them again: ever less often. */
export function lookAgainAt(since: number, now: number): number {
  return now + Math.max(SOONEST_MS, SHARE_OF_WAIT * (now - since));
}
