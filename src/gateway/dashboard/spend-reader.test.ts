import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { SpendReader } from "./spend-reader.js";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const REPORT = { spentUsd: 2, budgets: [], byModel: {}, byTenant: {} };

test("a store that hangs holds up no page for long, is not asked again, and is heard once it answers", async () => {
  let answer;
  const report = vi.fn(() => new Promise((resolve) => (answer = resolve)));
  const reader = new SpendReader(report);
  const first = reader.read();
  await vi.advanceTimersByTimeAsync(5000);
  expect([await first, await reader.read()]).toEqual([null, null]);

  answer(REPORT);
  await vi.advanceTimersByTimeAsync(1);
  expect(await reader.read()).toMatchObject({ spentUsd: 2 });
  expect(report).toHaveBeenCalledOnce();
});

test("a store that fails is asked again later", async () => {
  const reader = new SpendReader(vi.fn().mockRejectedValueOnce(new Error("down")).mockResolvedValue(REPORT));
  expect(await reader.read()).toBeNull();
  await vi.advanceTimersByTimeAsync(1000);
  expect(await reader.read()).toMatchObject({ spentUsd: 2 });
});

test("of a crowd of tenants, shows the fullest budgets after the shared one, and the dearest", async () => {
  const crowd = Array.from({ length: 1000 }, (_, index) => ({ tenant: `t${index}`, share: index, spentUsd: index }));
  const byTenant = Object.fromEntries(crowd.map((one) => [one.tenant, one]));
  const view = await new SpendReader(async () => ({ ...REPORT, budgets: [...crowd, { share: 0 }], byTenant })).read();
  expect(view.budgets.map(({ tenant }) => tenant)).toEqual([undefined, "t999", "t998", "t997", "t996", "t995"]);
  expect(view.byTenant.map(({ name }) => name)).toEqual(["t999", "t998", "t997", "t996", "t995"]);
  expect(view.budgetCount).toBe(1001);
});
