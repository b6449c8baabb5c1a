import { expect, test } from "vitest";
import { loggedCall } from "../logged-call.js";
import { History } from "./history.js";
import { conditionOf } from "./target-views.js";
import { MOST_NAMES } from "./time-bucket.js";

const NOON = Date.UTC(2027, 0, 4, 12);
const attempt = (fields = {}) => ({ target: "a/m", verdict: "ok", offsetMs: 0, durationMs: 100, ...fields });
const overloaded = (fields = {}) => attempt({ verdict: "transient", reason: "overloaded", ...fields });

const USUAL = { startedAt: NOON, durationMs: 100, outcome: "ok", tenant: "t", target: "a/m", usage: {}, tags: {} };
const logged = (call) => loggedCall({ ...USUAL, attempts: [attempt()], skipped: [], waits: [], ...call });

function historyOf(...calls) {
  const history = new History();
  for (const call of calls.map(logged)) {
    for (const one of call.attempts) history.addAttempt(one, call.startedAt + one.offsetMs + one.durationMs);
    history.addCall(call, call.startedAt + call.durationMs);
  }
  return history;
}
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

test("sorts calls by how they ended, and names what they were rescued from or lost to", () => {
  const { total, rescuedFrom, failedFrom, refusedFor } = historyOf(
    { costUsd: 0.5 },
    { attempts: [overloaded(), attempt()], costUsd: 0.25 },
    { attempts: [overloaded(), attempt({ target: "b/m" })], fellBackFrom: "a/m", costUsd: null },
    { attempts: [attempt({ target: "b/m" })], fellBackFrom: "a/m" },
    { outcome: "failed", reason: "overloaded", attempts: [overloaded()] },
    { outcome: "failed", reason: "budget_exceeded", attempts: [] },
    { outcome: "aborted", attempts: [attempt({ verdict: "caller" })], costUsd: 1 },
  ).series["5m"].read(NOON + 100).period;
  expect(total).toMatchObject({ direct: 1, retried: 1, switched: 2, failed: 1, refused: 1, aborted: 1, costUsd: 1.75 });
  expect(rescuedFrom).toEqual([
    { reason: "overloaded", calls: 2 },
    { reason: "first_choice_unavailable", calls: 1 },
  ]);
  expect([...failedFrom, ...refusedFor].map(({ reason }) => reason)).toEqual(["overloaded", "budget_exceeded"]);
});

test("a call leaves each range when it is too old for it, and its place is reused", () => {
  const { series } = historyOf({}, { startedAt: NOON + 60_000 });
  const directAt = (range, ms) => series[range].read(NOON + ms).period.total.direct;
  expect([directAt("1m", 60_100), directAt("5m", 60_100)]).toEqual([1, 2]);
  expect([directAt("1m", 119_999), directAt("1m", 120_000)]).toEqual([1, 0]);
  expect([directAt("1h", 7_200_000), directAt("24h", 7_200_000)]).toEqual([0, 2]);
});

test("counts a call when it ended, and each attempt when that did", () => {
  const attempts = [overloaded(), overloaded({ offsetMs: 70_000 }), attempt({ offsetMs: 79_900 })];
  const series = historyOf({ durationMs: 80_000, attempts }).series["1m"];
  const { from, steps } = series.read(NOON + 80_000).period;
  expect(from + 1000 * steps.findIndex(({ retried }) => retried)).toBe(NOON + 80_000);
  const used = [
    ...series
      .read(NOON + 80_000)
      .attemptsAt("a/m")
      .entries(),
  ].filter(([, counts]) => counts.some(Boolean));
  expect(used).toEqual([
    [49, [0, 1, 0]],
    [59, [1, 0, 0]],
  ]);
});

test.for([3, 250, 40_000])("latencies around %i ms are within 5%, and leave out failures", (scale) => {
  const answers = times(100, (index) => ({ firstContentMs: scale * (index + 1) }));
  const failures = times(50, () => ({ outcome: "failed", attempts: [overloaded()] }));
  const { p50Ms, p95Ms } = historyOf(...answers, ...failures).series["1m"].read(NOON + 100).period.total;
  expect(Math.abs(p50Ms / (50 * scale) - 1)).toBeLessThan(0.05);
  expect(Math.abs(p95Ms / (95 * scale) - 1)).toBeLessThan(0.05);
});

test("the slowest of a few calls is their p95", () => {
  const { p50Ms, p95Ms } = historyOf({ firstContentMs: 100 }, { firstContentMs: 9000 }).series["1m"].read(NOON + 100)
    .period.total;
  expect([Math.round(p50Ms / 100), Math.round(p95Ms / 1000)]).toEqual([1, 9]);
});

test("another process's buckets, passed as JSON, add to its own", () => {
  const calls = [
    { firstContentMs: 100, costUsd: 1 },
    { outcome: "failed", reason: "overloaded", attempts: [overloaded()] },
  ];
  const [own, other] = calls.map((call) => historyOf(call).series["1m"]);
  const passed = new Map([...other.unsaved].map((index) => [index, [JSON.parse(JSON.stringify(other.at(index)))]]));
  expect(own.read(NOON + 100, passed).period).toEqual(historyOf(...calls).series["1m"].read(NOON + 100).period);
});

test("bounds what callers choose: the length of names, their number, and attempts", () => {
  const name = "m".repeat(100_000);
  const attempts = times(500, () => attempt({ target: name, verdict: "throttled" }));
  const call = logged({ requestedModel: name, target: name, attempts });
  expect(JSON.stringify(call).length).toBeLessThan(12_000);
  expect([call.attemptCount, call.attempts[0].number, call.attempts.at(-1).number]).toEqual([500, 1, 500]);

  const series = historyOf(...times(1000, (index) => ({ attempts: [attempt({ target: `${index}` })] }))).series["1m"];
  expect(series.read(NOON + 100).targets).toHaveLength(MOST_NAMES);
  expect(series.read(NOON + 100).period.total.direct).toBe(1000);
});

test.for([
  ["healthy", "closed", [[99, 1, 0]]],
  ["degraded", "closed", [[6, 4, 0]]],
  ["throttled", "closed", [[6, 0, 4]]],
  ["healthy", "closed", times(2, (step) => (step === 0 ? [0, 500, 0] : [40, 0, 0]))],
  ["down", "open", [[0, 5, 0]]],
  ["down", "half-open", [[0, 5, 0]]],
  ["slow", "slow", [[5, 0, 0]]],
  ["idle", "open", [[0, 0, 0]]],
  ["unusable", "unusable", [[0, 0, 0]]],
])("a target is %s when its breaker is %s after %j", ([condition, health, steps]) => {
  expect(conditionOf({ health, running: 0, queued: 0 }, steps)).toBe(condition);
});
