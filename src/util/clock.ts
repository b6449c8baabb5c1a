import { ON_WORKERS } from "./runtime.js";
import { repeatShared, sharedTimers } from "./workers/timers.js";

/** Time and randomness, injected so that tests can run the engine on a virtual clock. */
export interface Clock {
  /** Milliseconds since an arbitrary start. Never goes back. */
  now(): number;
  /** Milliseconds since the epoch, for dates. It may jump, so it times nothing. */
  wallTime(): number;
  /** Uniform in [0, 1). */
  random(): number;
  /** Wakes `sleeper` after about `ms`, possibly a little early. Returns a handle for `cancel`. */
  after(ms: number, sleeper: Sleeper): unknown;
  cancel(handle: unknown): void;
}

export interface Sleeper {
  wake(): void;
}

/** A handle of the system clock's, which has these methods where the runtime's own timers do. */
export type Timer = Partial<Pick<NodeJS.Timeout, "ref" | "unref" | "refresh">>;

const LONGEST_TIMER_MS = 2 ** 31 - 1;
const wake = (sleeper: Sleeper) => sleeper.wake();

export const systemClock: Clock = {
  now: () => performance.now(),
  wallTime: () => Date.now(),
  random: () => Math.random(),
  after: (ms, sleeper) => setTimeout(wake, Math.min(Math.ceil(ms), LONGEST_TIMER_MS), sleeper),
  cancel: (handle) => clearTimeout(handle as ReturnType<typeof setTimeout>),
  ...(ON_WORKERS && sharedTimers),
};

/** Runs `task` every `ms` without keeping the process alive. Returns a function that stops it. */
export function repeatInBackground(ms: number, task: () => void): () => void {
  if (ON_WORKERS) return repeatShared(ms, task);
  const interval = setInterval(task, ms);
  (interval as Timer).unref?.();
  return () => clearInterval(interval);
}
