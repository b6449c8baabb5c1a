import { expect, test } from "vitest";
import { liveMegabytes } from "../support/heap.js";
import { IS_LONG, SEED, SOAK_CALLS } from "../support/scale.js";
import { PATIENTLY, startSoak } from "./soak.js";

/** By then the bounded histories and caches are full. */
const FULL_CALLS = 250_000;
const FILLS = SOAK_CALLS > FULL_CALLS;
const ROUND = Math.min(Math.max(Math.ceil(SOAK_CALLS / 3), 400), 10_000);
/** The heap after this many calls is what every later one is compared with. */
const WARM_CALLS = FILLS ? FULL_CALLS : ROUND;
/** However few are asked for, a round follows the warm-up. */
const CALLS = Math.max(SOAK_CALLS, WARM_CALLS + ROUND);
/** Over the rest of a million calls, 6 MB is 8 bytes for each. Until the histories are full, each may add a kilobyte. */
const slackMegabytes = (calls) => (FILLS ? 6 : 2.5 + (calls - WARM_CALLS) / 1024);
const RUNTIME_POOL = Symbol.for("undici.globalDispatcher.1");

const active = (kind) => process.getActiveResourcesInfo().filter((name) => name === kind).length;

test(`${CALLS} mixed calls under every fault lose nothing, and leave nothing behind`, { timeout: 0 }, async () => {
  const soak = await startSoak(SEED);
  const socketsAtStart = active("TCPSocketWrap");
  // The poll that waits for them has a timer of its own.
  const mostTimers = active("Timeout") + 1;
  const startedAt = performance.now();
  let calls = 0;
  let warmMegabytes = NaN;

  // Timing decides some of what a run meets, so it goes on until it has met everything.
  while (calls < CALLS || soak.met.unmet().length > 0) {
    expect(calls, `never met: ${soak.met.unmet()}`).toBeLessThan(CALLS + 20 * ROUND);
    calls = await soak.round(ROUND);
    const megabytes = await liveMegabytes();
    const inMemory = `${soak.uncollected()} calls and ${soak.recordsKept()} records in memory`;
    const seconds = Math.round((performance.now() - startedAt) / 1000);
    if (IS_LONG) console.log(`${calls} calls, ${seconds} s, heap ${megabytes.toFixed(1)} MB, ${inMemory}`);
    if (calls <= WARM_CALLS) warmMegabytes = megabytes;
    else expect(megabytes - warmMegabytes, `MB gained by call ${calls}`).toBeLessThan(slackMegabytes(calls));
  }
  if (IS_LONG) console.table(Object.fromEntries(Object.entries(soak.met.counts).sort()));

  // This closes the idle connections only, and one with a request on it would stay.
  void globalThis[RUNTIME_POOL].close();
  for (const door of soak.doors) door.hangUp();
  await expect.poll(() => active("TCPSocketWrap"), PATIENTLY).toBe(socketsAtStart);
  await expect.poll(() => active("Timeout"), PATIENTLY).toBeLessThanOrEqual(mostTimers);
  await expect.poll(() => liveMegabytes().then(soak.uncollected), PATIENTLY).toBe(0);
  // A record is too small to show in the heap of a short run.
  expect(soak.recordsKept(), "records in memory").toBe(0);
});
