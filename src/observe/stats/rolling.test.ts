import { expect, test } from "vitest";
import { Rolling } from "./rolling.js";

test("gives rates and quantiles over its window, and forgets what has left it", () => {
  const rolling = new Rolling(10_000);
  for (let i = 1; i <= 1000; i++) rolling.add(i % 10 === 0 ? "error" : "ok", i, 10 * i);
  const { count, errorRate, perSecond, p50Ms, p95Ms, p99Ms } = rolling.read(10_000);
  expect([count, errorRate, Math.round(perSecond)]).toEqual([1000, 0.1, 100]);
  for (const [measured, exact] of [
    [p50Ms, 500],
    [p95Ms, 950],
    [p99Ms, 990],
  ])
    expect(Math.abs(measured / exact - 1)).toBeLessThan(0.011);
  expect(rolling.read(15_000).count).toBe(501);
  expect(rolling.read(20_500)).toMatchObject({ count: 0, errorRate: 0, perSecond: 0, p95Ms: null });
});
