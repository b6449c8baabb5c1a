import { describe, expect, it } from "vitest";
import { ceiling, charge, DAY, everyone, hold } from "../../test/support/spend-entries.js";
import { storeContract } from "../../test/support/store-contract.js";
import { openStore } from "./index.js";
import { DAYS_KEPT, ROWS_KEPT } from "./memory-tables.js";
import { OTHER } from "./tag-limits.js";

const CROWD = ROWS_KEPT * 3;

describe("the memory store", () => {
  storeContract(() => openStore("memory", true));

  it("reserves without a promise", () => {
    expect(openStore("memory", true).reserve(hold({ nanos: 1 }), [ceiling(1)])).toEqual({ kind: "held" });
  });

  it("forgets old days and months, but not the total", async () => {
    const store = openStore(undefined, false);
    const days = Array.from({ length: 365 }, (_, n) => new Date(Date.UTC(2027, 0, n + 1)).toISOString().slice(0, 10));
    for (const day of days) store.settle(charge({ day, nanos: 1 }));
    expect((await store.totals("2027-01-01", "2027-12-31")).map(({ day }) => day)).toEqual(days.slice(-DAYS_KEPT));
    expect(await store.tenants(DAY, "month")).toEqual([]);
    expect(await store.tenants("2027-12-31", "month")).toMatchObject([{ spent: 31 }]);
    expect(await everyone(store)).toMatchObject({ spent: 365 });
  });

  it("sums up a crowd of names, and loses no money by it", async () => {
    const store = openStore(undefined, false);
    for (let n = 0; n < CROWD; n++) {
      const held = hold({ tenant: `t${n}`, model: `m${n}`, nanos: 5 });
      store.reserve(held, []);
      store.settle(charge({ ...held, nanos: 1 }));
    }
    const [tenants, totals] = [await store.tenants(DAY, "total"), await store.totals(DAY, DAY)];
    expect(tenants.slice(ROWS_KEPT)).toEqual([{ tenant: OTHER, spent: CROWD - ROWS_KEPT, reserved: 0 }]);
    expect(totals.length).toBeLessThan(ROWS_KEPT * 1.2);
    expect(totals.reduce((sum, { spent }) => sum + spent, 0)).toBe(CROWD);
  });

  it("keeps apart every account that a budget looks at", async () => {
    const store = openStore("memory", true, ({ per }) => per === "month");
    for (let n = 0; n < CROWD; n++) store.settle(charge({ tenant: `t${n}`, nanos: 1 }));
    const tenant = `t${CROWD - 1}`;
    expect(store.reserve(hold({ tenant, nanos: 1 }), [ceiling(1, "month", tenant)])).toMatchObject({ kind: "over" });
    expect(await store.tenants(DAY, "month")).toHaveLength(CROWD);
    expect(await store.tenants(DAY, "total")).toHaveLength(ROWS_KEPT + 1);
  });
});
