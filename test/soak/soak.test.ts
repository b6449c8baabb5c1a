import { expect, test } from "vitest";
import { liveMegabytes } from "../support/heap.js";
import { IS_LONG, SEED, SOAK_CALLS } from "../support/scale.js";
import { PATIENTLY, startSoak } from "./soak.js";

const ROUND = Math.min(SOAK_CALLS, 10_000);
/** By then the bounded histories and caches are full. */
const WARM_CALLS = 250_000;
/** Over the rest of a million calls, this is 8 bytes for each. */
const HEAP_SLACK_MB = 6;
const RUNTIME_POOL = Symbol.for("undici.globalDispatcher.1");

const active = (kind) => process.getActiveResourcesInfo().filter((name) => name === kind).length;

test(`${SOAK_CALLS} mixed calls under every fault lose nothing, and leave nothing behind`, { timeout: 0 }, async () => {
  const soak = await startSoak(SEED);
  const socketsAtStart = active("TCPSocketWrap");
  // The poll that waits for them has a timer of its own.
  const mostTimers = active("Timeout") + 1;
  const startedAt = performance.now();
  let calls = 0;
  let warmMegabytes = Infinity;

  // Timing decides some of what a run meets, so it goes on until it has met everything.
  while (calls < SOAK_CALLS || soak.met.unmet().length > 0) {
    expect(calls, `never met: ${soak.met.unmet()}`).toBeLessThan(SOAK_CALLS + 20 * ROUND);
    calls = await soak.round(ROUND);
    if (!IS_LONG) continue;
    const megabytes = await liveMegabytes();
    if (calls <= WARM_CALLS) warmMegabytes = megabytes;
    const seconds = Math.round((performance.now() - startedAt) / 1000);
    console.log(`${calls} calls, ${seconds} s, heap ${megabytes.toFixed(1)} MB, ${soak.uncollected()} calls in memory`);
    expect(megabytes).toBeLessThan(warmMegabytes + HEAP_SLACK_MB);
  }
  if (IS_LONG) console.table(Object.fromEntries(Object.entries(soak.met.counts).sort()));

  // This closes the idle connections only, and one with a request on it would stay.
  void globalThis[RUNTIME_POOL].close();
  for (const door of soak.doors) door.hangUp();
  await expect.poll(() => active("TCPSocketWrap"), PATIENTLY).toBe(socketsAtStart);
  await expect.poll(() => active("Timeout"), PATIENTLY).toBeLessThanOrEqual(mostTimers);
  await expect.poll(() => liveMegabytes().then(soak.uncollected), PATIENTLY).toBe(0);
});
