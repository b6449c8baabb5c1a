import { cpuMicroseconds } from "./cpu.js";

const CALLS = 100_000;
const CONCURRENCY = 10;
const PRIORITIES = 10;
const WARM_UP_PASSES = 2;

/** Each contender gives a function that queues `work` as the call numbered `index`. */
const contenders = {
  async "p-limit"() {
    const { default: pLimit } = await import("p-limit");
    const limit = pLimit(CONCURRENCY);
    return (work) => limit(work);
  },

  Stormjib() {
    const { signal } = new AbortController();
    return stormjib(() => signal);
  },

  "Stormjib, a signal for each call"() {
    // The signals are the caller's, so they are made before the measurement; listening to them is counted.
    const signals = Array.from({ length: CALLS }, () => new AbortController().signal);
    return stormjib((index) => signals[index]);
  },
};

async function stormjib(signalFor) {
  const { policy } = await import("../../dist/index.js");
  const guard = policy({ limits: { concurrency: CONCURRENCY, queue: CALLS }, timeouts: { call: "10m" } });
  return (work, index) => guard.run(work, { priority: index % PRIORITIES, signal: signalFor(index) });
}

/** Fills the queue behind a closed gate, weighs it, then opens the gate. CPU covers filling and draining. */
async function fillAndDrain(enqueue) {
  let open;
  const gate = new Promise((resolve) => {
    open = resolve;
  });
  const work = () => gate;
  const calls = new Array(CALLS);

  const emptyBytes = liveHeapBytes();
  const fillUs = await cpuMicroseconds(async () => {
    for (let index = 0; index < CALLS; index++) calls[index] = enqueue(work, index);
    await new Promise(setImmediate);
  });
  const fullBytes = liveHeapBytes();
  const drainUs = await cpuMicroseconds(() => {
    open();
    return Promise.all(calls);
  });

  return { heapBytes: (fullBytes - emptyBytes) / CALLS, cpuUs: (fillUs + drainUs) / CALLS };
}

function liveHeapBytes() {
  globalThis.gc();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

export const queuedCalls = {
  contenders: Object.keys(contenders),
  async prepare(contender) {
    // A new queue for each pass, so that none inherits storage that an earlier one grew.
    const pass = async () => fillAndDrain(await contenders[contender]());
    for (let passes = 0; passes < WARM_UP_PASSES; passes++) await pass();
    return pass;
  },
};
