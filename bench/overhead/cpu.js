// V8 is still compiling an SDK's path after 10,000 calls, and until it has finished a call costs twice as much.
const WARM_UP_PASSES = 4;

/** The CPU that this process spends while `work` runs: user and system time on every thread, garbage collection too. */
export async function cpuMicroseconds(work) {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return user + system;
}

/** Warms `call` up, then returns the measurement of its CPU per call, with `concurrency` calls in flight. */
export async function prepareCpuPerCall(call, { calls, concurrency = 1 }) {
  async function repeat(times) {
    let remaining = times;
    const worker = async () => {
      while (remaining-- > 0) await call();
    };
    await Promise.all(Array.from({ length: concurrency }, worker));
  }

  await repeat(WARM_UP_PASSES * calls);
  return async () => ({ cpuUs: (await cpuMicroseconds(() => repeat(calls))) / calls });
}
