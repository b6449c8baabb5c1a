/** How often each open request shows that it lives, and looks at the timers. */
export const BEAT_MS = 250;

interface Timer {
  readonly at: number;
  readonly sleeper: { wake(): void };
}

const pending = new Set<Timer>();

/**
 * On Workers a timer dies with the request that set it, and its id means another timer in any other request. These
 * belong to no request: whichever is open when one is due rings it.
 */
export const sharedTimers = {
  after(ms: number, sleeper: Timer["sleeper"]): unknown {
    const timer = { at: performance.now() + ms, sleeper };
    pending.add(timer);
    ringIfNear(timer, ms);
    return timer;
  },
  cancel: (handle: unknown): void => void pending.delete(handle as Timer),
};

/** Returns a function that stops it. */
export function repeatShared(ms: number, task: () => void): () => void {
  const wake = () => {
    timer = sharedTimers.after(ms, { wake });
    task();
  };
  let timer = sharedTimers.after(ms, { wake });
  return () => sharedTimers.cancel(timer);
}

/** Has the present request ring the timers that are due before its next beat. */
export function ringNearTimers(now: number): void {
  for (const timer of pending) ringIfNear(timer, timer.at - now);
}

function ringIfNear(timer: Timer, ms: number): void {
  if (ms <= BEAT_MS) setTimeout(() => pending.delete(timer) && timer.sleeper.wake(), Math.max(0, Math.ceil(ms)));
}
