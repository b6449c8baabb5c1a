import { expect, test } from "vitest";
import { timelineOf } from "../../dashboard/calls/timeline.js";
import { duration, percent, usd, withLocalTimes } from "../../dashboard/format.js";
import { runningTotals } from "../../dashboard/spending.js";
import { verdictOf } from "../../dashboard/verdict.js";

const NO_CALLS = { direct: 0, retried: 0, switched: 0, failed: 0, refused: 0, aborted: 0 };
const verdict = (calls, target = {}) =>
  verdictOf({
    lastMinute: { ...NO_CALLS, ...calls },
    targets: [{ name: "a/m", condition: "healthy", running: 0, queued: 0, overdue: 0, ...target }],
    gateways: [{ open: (target.running ?? 0) + (target.queued ?? 0), waiting: target.queued ?? 0 }],
  });

test.for([
  ["All quiet", {}, {}],
  ["Calls are under way", {}, { running: 1 }],
  ["Calls are getting through", { direct: 99, failed: 1 }, {}],
  ["Calls are getting through, despite trouble", { switched: 9 }, { condition: "down" }],
  ["Calls are waiting out an outage", { direct: 500 }, { condition: "down", queued: 3 }],
  ["Calls are waiting out an outage", { refused: 9 }, { condition: "down", queued: 3 }],
  ["Calls are waiting out a pause", {}, { condition: "paused", queued: 1 }],
  ["Calls are hanging", { direct: 500 }, { condition: "silent", running: 100, overdue: 100 }],
  ["No call is getting through", {}, { condition: "degraded", queued: 1 }],
  ["Calls are waiting", { direct: 1 }, { queued: 30 }],
  ["Some calls are failing", { direct: 90, failed: 10 }, {}],
  ["Some calls are being refused", { direct: 8, refused: 2 }, {}],
  ["Calls are failing", { direct: 1, failed: 2 }, {}],
  ["Calls are being refused", { refused: 5 }, {}],
  ["Callers are giving up", { aborted: 5 }, {}],
])("the headline is %j after %j", ([headline, calls, target]) => {
  expect(verdict(calls, target).headline).toBe(headline);
});

test("the headline's detail names the sick target and its cause", () => {
  expect(verdict({ direct: 1, retried: 2, failed: 1 }, { condition: "down", reason: "server_error" }).detail).toBe(
    "a/m is down (server error). In the last minute: 3 answered, 2 of them rescued, 1 failed.",
  );
});

test("figures never round trouble, or money, away", () => {
  expect([0, 0.00001, 0.5, 0.99999, 1].map(percent)).toEqual(["0%", "<0.1%", "50%", ">99.9%", "100%"]);
  expect([0, 0.000001, 0.004, 1234.5].map(usd)).toEqual(["$0.00", "<$0.0001", "$0.0040", "$1,234.50"]);
  expect([null, 999.6, 1250, 300_000].map(duration)).toEqual(["–", "1 s", "1.3 s", "5 min"]);
});

test("spend is counted back from the store's figure, and before a reset from yesterday's", () => {
  const period = { from: 0, stepMs: 10, steps: [9, 9, 2, 0, 3].map((costUsd) => ({ costUsd })) };
  expect(runningTotals(5, period, { at: 20, fromUsd: 40 })).toEqual([31, 40, 2, 2, 5]);
});

test("a timeline has waits and attempts in order, and counts those that were left out", () => {
  const attempt = (number, offsetMs, durationMs) => ({
    number,
    target: "a",
    verdict: "ok",
    offsetMs,
    durationMs,
    costUsd: 0,
  });
  const attempts = [attempt(1, 50, 400), attempt(2, 100, 400), attempt(6, 800, 100)];
  const waits = [0, 900].map((offsetMs) => ({ cause: "queue", offsetMs, durationMs: 50 }));
  expect(timelineOf({ attempts, waits }).map(({ label, lengthMs }) => `${label} ${lengthMs}`)).toEqual([
    "Waited 50",
    "1. a 400",
    "2. a 400",
    "3 more attempts 300",
    "6. a 100",
    "Waited 50",
  ]);
});

test("an alert's times become local, and a tenant's name that only looks like one stays", () => {
  const time = new Date(2027, 0, 5, 9, 30).toISOString();
  expect(withLocalTimes(`9999-99-99T00:00:00.000Z resets at ${time}.`)).toMatch(
    /^9999-99-99T00:00:00.000Z resets at 5 Jan 2027, 09:30 [A-Z]{3}\S*\.$/,
  );
});
