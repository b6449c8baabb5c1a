import { describe, expect, it } from "vitest";
import { CALL_USD, PRICES, spendIn, startMeteredProvider, useSpenders } from "./processes/spenders.js";
import { temporaryFolder } from "./support/spend-entries.js";

const { start, expectRaceToHoldBudget } = useSpenders();

describe("real processes", () => {
  it("overrun a budget on lmdb by nothing, though one of four is killed", () =>
    expectRaceToHoldBudget(temporaryFolder()));

  it.each([
    ["by themselves", "naturally"],
    ["with process.exit()", "at once"],
  ] as const)("leave their last charge in lmdb when they end %s", async (_, exits) => {
    const [store, { url }] = [temporaryFolder(), await startMeteredProvider()];
    const spender = await start({ options: { store, prices: PRICES }, url, exits });
    expect(await spender.run()).toEqual({ exit: 0, errors: "", statuses: [200], loaded: ["lmdb"] });
    expect(await spendIn(store)).toMatchObject({ spentUsd: CALL_USD, reservedUsd: 0 });
  });

  it("do not crash by exiting while lmdb flushes", async () => {
    const [store, { url }] = [temporaryFolder(), await startMeteredProvider()];
    const spender = await start({ options: { store, prices: PRICES }, url, exits: "mid-flush" });
    expect(await spender.run()).toMatchObject({ exit: 0, errors: "" });
    expect(await spendIn(store)).toMatchObject({ spentUsd: CALL_USD });
  });

  it("load neither lmdb nor ioredis with no need of them", async () => {
    const spender = await start({ options: {}, url: (await startMeteredProvider()).url });
    expect(await spender.run()).toEqual({ exit: 0, errors: "", statuses: [200], loaded: [] });
  });
});
