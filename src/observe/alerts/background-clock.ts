import type { Clock } from "../../util/clock.js";

/** The same clock, with timers that keep no process alive. */
export function inBackground(clock: Clock): Clock {
  return {
    now: () => clock.now(),
    wallTime: () => clock.wallTime(),
    random: () => clock.random(),
    cancel: (handle) => clock.cancel(handle),
    after(ms, sleeper) {
      const handle = clock.after(ms, sleeper);
      (handle as { unref?(): void }).unref?.();
      return handle;
    },
  };
}
