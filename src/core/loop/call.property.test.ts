import { getEventListeners } from "node:events";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Simulation } from "../../../test/support/simulation.js";
import { HedgeBudget, Hedging } from "./hedging.js";

const ms = (max) => fc.integer({ min: 1, max });
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });

const outcome = fc.record({
  verdict: fc.constantFrom(
    "ok",
    "ok",
    "transient",
    "transient",
    "transient",
    "throttled",
    "unusable",
    "unfit",
    "caller",
  ),
  ms: fc.oneof(ms(30), ms(5000), fc.constant(0)),
  retryAfterMs: maybe(ms(4000)),
  billed: fc.boolean(),
});
const target = fc.record({
  script: fc.array(outcome, { minLength: 1, maxLength: 20 }),
  joinsPool: fc.boolean(),
  limits: fc.record({ concurrency: maybe(ms(4)), queue: maybe(fc.nat(10)) }),
  timeouts: fc.record({ attempt: maybe(ms(3000)) }),
  breaker: fc.record({
    failures: maybe(ms(4)),
    cooldown: maybe(fc.nat(5000)),
    probes: ms(3),
    successes: ms(3),
    whenOpen: fc.constantFrom("wait", "fail"),
  }),
});
const call = fc.record({
  gapMs: fc.oneof(fc.constant(0), ms(700)),
  priority: fc.integer({ min: -1, max: 1 }),
  timeoutMs: maybe(ms(10_000)),
  abortAfterMs: maybe(fc.nat(4000)),
});
const retry = fc.record({ maxAttempts: ms(8), maxBilled: ms(4), maxWait: fc.nat(20_000), switchAfter: fc.nat(3000) });
const scenario = fc.record({
  seed: fc.nat(),
  hedgeAfterMs: maybe(ms(2000)),
  retry,
  targets: fc.array(target, { minLength: 1, maxLength: 3 }),
  calls: fc.array(call, { minLength: 1, maxLength: 60, size: "max" }),
});

function play({ seed, hedgeAfterMs, retry, targets: specs, calls }) {
  const sim = new Simulation(seed);
  let rank = 0;
  const targets = specs.map(({ script, joinsPool, ...options }, index) => {
    let turn = 0;
    rank += joinsPool ? 0 : 1;
    return sim.target("ABC"[index], () => script[turn++ % script.length], { ...options, rank });
  });
  const signals = [];
  let overfull = false;
  for (const { gapMs, abortAfterMs, ...options } of calls) {
    const controller = new AbortController();
    if (abortAfterMs !== undefined) sim.clock.in(abortAfterMs, () => controller.abort());
    signals.push(controller.signal);
    sim.call(targets, {
      ...options,
      retry,
      hedging: hedgeAfterMs && new Hedging(new HedgeBudget(), hedgeAfterMs),
      signal: controller.signal,
    });
    overfull ||= targets.some(({ gate, limits }) => gate.queued > limits.queue);
    sim.clock.advance(gapMs);
  }
  sim.clock.advance(3_600_000);
  return { sim, targets, signals, overfull };
}

const holds = (check) =>
  fc.assert(
    fc.property(scenario, (given) => check(play(given), given)),
    { numRuns: 250 },
  );

test("each call settles once, by its deadline or abort, and nothing is left held", () => {
  holds(({ sim, targets, signals }, { calls }) => {
    sim.calls.forEach(({ endings, tookMs }, index) => {
      const { timeoutMs = Infinity, abortAfterMs = Infinity } = calls[index];
      expect(endings).toHaveLength(1);
      expect(tookMs).toBeLessThanOrEqual(Math.min(timeoutMs, abortAfterMs) + 1e-6);
    });
    expect(sim.clock.pending).toBe(0);
    expect(targets.flatMap(({ gate, running }) => [gate.running, gate.queued, running]).filter(Boolean)).toEqual([]);
    expect(signals.flatMap((signal) => getEventListeners(signal, "abort"))).toEqual([]);
  });
});

test("no limit is passed", () => {
  holds(({ sim, targets, overfull }, { retry }) => {
    expect(overfull).toBe(false);
    for (const { peak, limits } of targets) expect(peak).toBeLessThanOrEqual(limits.concurrency);
    for (const { attempts } of sim.calls) {
      const counted = attempts.filter(
        ({ outcome }) => outcome.verdict !== "throttled" && outcome.reason !== "lost_race",
      );
      expect(counted.length).toBeLessThanOrEqual(retry.maxAttempts);
      const billed = attempts
        .slice(0, -1)
        .filter(({ outcome, isHedge }) => outcome.billed && !isHedge && outcome.reason !== "lost_race");
      expect(billed.length).toBeLessThan(retry.maxBilled + targets.length);
    }
  });
});

test("nothing reaches a target during a pause that its rate limit asked for", () => {
  holds(({ sim }) => {
    const pauses = sim.calls
      .flatMap(({ attempts }) => attempts)
      .filter(({ outcome }) => outcome.retryAfterMs && outcome.verdict === "throttled");
    for (const { target, endedAt, outcome } of pauses) {
      expect(target.starts.filter((at) => at > endedAt && at < endedAt + outcome.retryAfterMs)).toEqual([]);
    }
  });
});
