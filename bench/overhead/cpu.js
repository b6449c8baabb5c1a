// V8 is still compiling an SDK's path after 10,000 calls, and until it has finished a call costs twice as much.
export const WARM_UP_PASSES = 4;

/** The CPU that this process spends while `work` runs: user and system time on every thread, garbage collection too. */
export async function cpuMicroseconds(work) {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return user + system;
}

export async function repeat(call, times, concurrency) {
  let remaining = times;
  const worker = async () => {
    while (remaining-- > 0) await call();
  };
  await Promise.all(Array.from({ length: concurrency }, worker));
}

/** Warms `call` up, then returns the measurement of its CPU per call, with `concurrency` calls in flight. */
export async function prepareCpuPerCall(call, { calls, concurrency = 1 }) {
  await repeat(call, WARM_UP_PASSES * calls, concurrency);
  return async () => ({ cpuUs: (await cpuMicroseconds(() => repeat(call, calls, concurrency))) / calls });
}
