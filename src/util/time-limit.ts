import { type Clock, systemClock } from "./clock.js";

export type Timers = Pick<Clock, "after" | "cancel">;

export const LATE = Symbol("late");

/** Settles as `work` does, or gives `LATE` once `ms` have passed. The work is not stopped, and no timer is left. */
export async function withTimeLimit<Value>(
  work: Value | PromiseLike<Value>,
  ms: number,
  timers: Timers = systemClock,
): Promise<Value | typeof LATE> {
  let timer: unknown;
  const late = new Promise<typeof LATE>((resolve) => {
    timer = timers.after(ms, { wake: () => resolve(LATE) });
  });
  try {
    return await Promise.race([work, late]);
  } finally {
    timers.cancel(timer);
  }
}
