import { expect, test } from "vitest";
import { hang, ok, refused, Simulation, throttled } from "../../../test/support/simulation.js";
import { HedgeBudget, Hedging } from "./hedging.js";

function race(behaveA, behaveB, prepare = (_sim, _b) => {}) {
  const sim = new Simulation();
  const targets = [sim.target("A", behaveA), sim.target("B", behaveB, { rank: 1, breaker: { failures: 1 } })];
  prepare(sim, targets[1]);
  const call = sim.call(targets, { hedging: new Hedging(new HedgeBudget(), 500), timeoutMs: 10_000 });
  sim.clock.advance();
  return { ...call, reasons: call.attempts.map(({ outcome }) => outcome.reason ?? outcome.verdict) };
}

test("a slow attempt gets one rival; the first answer wins and the loser is stopped", () => {
  expect(race(() => ok(400), ok)).toMatchObject({ path: "A" });
  expect(race(hang, ok)).toMatchObject({ ok: true, path: "AB", tookMs: 1500, reasons: ["lost_race", "ok"] });
  expect(race(ok, hang)).toMatchObject({ ok: true, path: "AB", tookMs: 1000, reasons: ["ok", "lost_race"] });
  expect(race(hang, hang)).toMatchObject({ ok: false, path: "AB", reasons: ["deadline", "deadline"] });
});

test("the failure of either leaves the other running", () => {
  expect(race(() => refused({ ms: 700 }), ok)).toMatchObject({ ok: true, path: "AB", tookMs: 1500 });
  expect(race(ok, () => ({ verdict: "caller", ms: 5 }))).toMatchObject({ ok: true, path: "AB", tookMs: 1000 });
});

test.each([
  ["open", refused],
  ["throttled", throttled],
])("a target that is %s gets no rival attempt", (_, behaveB) => {
  const upset = (sim, b) => {
    sim.call([b], { retry: { maxAttempts: 1 } });
    sim.clock.advance(50);
  };
  expect(race(ok, behaveB, upset).path).toBe("AA");
});

function hedgedTraffic(slowShare, setDelayMs?) {
  const sim = new Simulation(7);
  const behave = () => ok(sim.clock.random() < slowShare ? 10_000 : 800 + 400 * sim.clock.random());
  const targets = [sim.target("A", behave), sim.target("B", behave, { rank: 1 })];
  return sim.traffic(targets, {
    seconds: 100,
    experiments: { kind: "whole", timeLimitMs: Infinity, allowsRivals: false },
    hedging: new Hedging(new HedgeBudget(), setDelayMs),
  });
}

test("the learned delay catches the slow tail and little else", () => {
  const { wasted, percentile } = hedgedTraffic(0.03);
  expect(percentile(0.99)).toBeLessThan(3000);
  expect(wasted / 3000).toBeLessThan(0.04);
});

test("hedges stay within 5% of calls, however many are slow", () => {
  expect(hedgedTraffic(0.5, 100).wasted).toBe(150);
});
