import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { SharedRead } from "./shared-read.js";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const REPORT = { spentUsd: 2 };

test("a store that hangs holds up no page for long, is not asked again, and is heard once it answers", async () => {
  let answer;
  const report = vi.fn(() => new Promise((resolve) => (answer = resolve)));
  const reader = new SharedRead(report);
  const first = reader.get();
  await vi.advanceTimersByTimeAsync(5000);
  expect([await first, await reader.get()]).toEqual([null, null]);

  answer(REPORT);
  await vi.advanceTimersByTimeAsync(1);
  expect(await reader.get()).toMatchObject({ spentUsd: 2 });
  expect(report).toHaveBeenCalledOnce();
});

test("a store that fails is asked again later", async () => {
  const reader = new SharedRead(vi.fn().mockRejectedValueOnce(new Error("down")).mockResolvedValue(REPORT));
  expect(await reader.get()).toBeNull();
  await vi.advanceTimersByTimeAsync(1000);
  expect(await reader.get()).toMatchObject({ spentUsd: 2 });
});
