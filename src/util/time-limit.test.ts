import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { LATE, withTimeLimit } from "./time-limit.js";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

it("settles as its work does, and leaves no timer", async () => {
  expect(await withTimeLimit(Promise.resolve(7), 100)).toBe(7);
  await expect(withTimeLimit(Promise.reject(new Error("no")), 100)).rejects.toThrow("no");
  expect(vi.getTimerCount()).toBe(0);
});

it("gives up at its limit and no sooner", async () => {
  const settled = vi.fn();
  void withTimeLimit(new Promise(() => {}), 100).then(settled);
  await vi.advanceTimersByTimeAsync(99);
  expect(settled).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(1);
  expect(settled).toHaveBeenCalledWith(LATE);
});
