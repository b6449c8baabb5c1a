import { expect, test } from "vitest";
import { ok, Simulation } from "../../../test/support/simulation.js";

/** Routes to one target, each with limits of its own, whose calls come in turn. */
function interleave(limitsOfRoutes, calls) {
  const sim = new Simulation();
  const routes = limitsOfRoutes.map((limits) => sim.target("A", ok, { limits, paced: true }));
  for (const route of routes) route.gate = routes[0].gate;
  for (let i = 0; i < calls; i++) for (const route of routes) sim.call([route]);
  sim.clock.advance();
  return routes.map(({ starts }) => starts.map(Math.round));
}

test("one route's rate holds its own calls, and none of another's", () => {
  expect(interleave([{ requestsPerMinute: 6 }, {}], 3)).toEqual([
    [0, 10_000, 20_000],
    [0, 0, 0],
  ]);
});

test("one route's concurrency holds its own calls, and counts none of another's", () => {
  expect(interleave([{}, { concurrency: 1 }], 3)).toEqual([
    [0, 0, 0],
    [0, 1000, 2000],
  ]);
});

test.each([
  [{ requestsPerMinute: 60 }, { requestsPerMinute: 60, concurrency: 5 }],
  [{ concurrency: 1 }, { concurrency: 1, requestsPerMinute: 600 }],
])("routes that set the same limit share it: %o", (...limits) => {
  expect(interleave(limits, 2)).toEqual([
    [0, 2000],
    [1000, 3000],
  ]);
});

test("a looser limit also counts the calls of a tighter one", () => {
  const starts = interleave([{ concurrency: 1 }, { concurrency: 2 }], 3);
  expect(starts.flat().sort((a, b) => a - b)).toEqual([0, 0, 1000, 1000, 2000, 2000]);
  expect(starts[0]).toEqual([0, 1000, 2000]);
});

test("small calls on one route do not starve a large one on another, under a limit that they share", () => {
  const sim = new Simulation();
  const sized = (inputTokens) => ({ inputTokens, counting: "input" });
  const small = { ...sim.target("A", ok, { limits: { tokensPerMinute: 60_000 }, paced: true }), load: sized(50) };
  const limits = { tokensPerMinute: 60_000, concurrency: 50 };
  const large = { ...sim.target("A", ok, { limits }), gate: small.gate, load: sized(500) };
  for (let i = 0; i < 200; i++) sim.call([small]);
  sim.call([large], { priority: 10 });
  sim.clock.advance();
  expect(large.starts[0]).toBeLessThanOrEqual(500);
});

test("a limit that a new configuration brings counts what is in flight, and one that it drops is not reported", () => {
  const sim = new Simulation();
  const before = sim.target("A", ok, { limits: { requestsPerMinute: 60_000 }, paced: true });
  const after = { ...sim.target("A", ok, { limits: { concurrency: 2 } }), gate: before.gate };
  for (let i = 0; i < 6; i++) sim.call([before]);
  before.gate.reconfigured();
  for (let i = 0; i < 3; i++) sim.call([after]);
  sim.clock.advance();
  expect(after.starts).toEqual([1000, 1000, 2000]);
  expect(after.gate.pacer.limits).toEqual([]);
});
