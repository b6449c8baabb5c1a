import { expect, test } from "vitest";
import { ok, Simulation } from "../../../test/support/simulation.js";
import { retrySettings } from "../../config/defaults.js";
import { Call } from "./call.js";
import { HedgeBudget, Hedging } from "./hedging.js";

function oneSlot() {
  const sim = new Simulation();
  const options = { limits: { concurrency: 1 } };
  return { sim, a: sim.target("A", ok, options), b: sim.target("B", ok, { rank: 1, ...options }) };
}

test("a target that preparation skips gets no attempt", () => {
  const { sim, a, b } = oneSlot();
  const call = sim.call([a, b], { prepare: (target, ready) => (target === a ? { kind: "skip" } : ready) });
  sim.clock.advance();
  expect(call).toMatchObject({ ok: true, path: "B" });
  expect(a.gate.running).toBe(0);
});

test("a call that is told to wait holds no slot, and the wait is no attempt", async () => {
  const { sim, a } = oneSlot();
  const waits = [{ kind: "wait", until: sim.clock.sleep(5000) }];
  const [waiting, other] = [sim.call([a], { prepare: () => waits.pop() }), sim.call([a])];
  await sim.clock.run();
  expect(other.tookMs).toBe(1000);
  expect(waiting).toMatchObject({ ok: true, path: "A", tookMs: 6000, attempts: [{ number: 1, waitMs: 5000 }] });
});

test("a call that ends during its preparation frees the slot at once, and discards what was prepared", async () => {
  const { sim, a } = oneSlot();
  let discarded = 0;
  const prepare = (_target, ready) => sim.clock.sleep(5000).then(() => ({ ...ready, discard: () => discarded++ }));
  const [slow, next] = [sim.call([a], { prepare, timeoutMs: 100 }), sim.call([a])];
  await sim.clock.run();
  expect(slow).toMatchObject({ path: "", tookMs: 100, endings: [{ kind: "deadline" }] });
  expect([next.tookMs, discarded]).toEqual([1100, 1]);
});

test("a slow preparation gets a rival, as a slow attempt does", async () => {
  const { sim, a, b } = oneSlot();
  const prepare = (target, ready) => (target === a ? sim.clock.sleep(3000).then(() => ready) : ready);
  const call = sim.call([a, b], { prepare, hedging: new Hedging(new HedgeBudget(), 100) });
  await sim.clock.run();
  expect(call).toMatchObject({ ok: true, path: "B", tookMs: 1100 });
  expect(a.gate.running).toBe(0);
});

const error = new Error("Oh");
const throws = () => {
  throw error;
};

test.each([
  ["a preparation", throws],
  ["a promised preparation", async () => throws()],
  ["making the work", () => ({ kind: "ready", work: throws })],
  ["starting and stopping the work", () => ({ kind: "ready", work: () => ({ start: throws, stop: throws }) })],
])("a throw in %s fails one call and holds no slot", async (_, prepare) => {
  const { sim, a } = oneSlot();
  const [first, failing, next] = [sim.call([a]), sim.call([a], { prepare }), sim.call([a])];
  await sim.clock.run();
  expect(failing.endings).toEqual([{ kind: "internal_error", error }]);
  expect([first.ok, next.ok, a.gate.running, sim.clock.pending]).toEqual([true, true, 0, 0]);
});

test("a call that is aborted before it starts ends once, and never starts", () => {
  const { sim, a } = oneSlot();
  const endings = [];
  const terms = { clock: sim.clock, retry: retrySettings(), targets: [a], timeoutMs: 1000 };
  const call = new Call(
    { prepare: throws, finish: (end) => endings.push(end) },
    terms,
    new AbortController().signal,
    0,
  );
  call.abort("stop");
  call.start();
  expect([endings, sim.clock.pending]).toEqual([[{ kind: "abort", reason: "stop" }], 0]);
});
