import { describe, expect, it, onTestFinished } from "vitest";
import { Files } from "../src/store/lmdb/files.js";
import { CALL_USD, PRICES, spendIn, startMeteredProvider, useSpenders } from "./processes/spenders.js";
import { provider } from "./support/harness.js";
import { temporaryFolder } from "./support/spend-entries.js";

const { start, expectRaceToHoldBudget } = useSpenders();

describe("real processes", () => {
  it("overrun a budget on lmdb by nothing, though one of four is killed", () =>
    expectRaceToHoldBudget(temporaryFolder()));

  it("are charged about what their streams had used when they are killed", async () => {
    const [store, a] = [temporaryFolder(), await provider()];
    // Half of each is sent: 2,000 tokens, which with its input is 4.5 cents.
    a.always({ usage: { inputTokens: 5000 }, text: "sea ".repeat(4000), fault: "stall", at: "midway" });
    const options = { store, budgets: [{ usd: 50, per: "total" }] };
    const more = { model: "claude-sonnet-4-6", max_tokens: 128_000, stream: true };
    const spender = await start({ options, url: a.url, lanes: 10, more });
    const killed = spender.run();
    const files = new Files(store);
    onTestFinished(() => files.close());
    const noted = () => [...files.holds.getRange()].reduce((sum, { value }) => sum + value.ifLost, 0) / 1e9;
    await expect.poll(noted, { timeout: 10_000 }).toBeGreaterThan(0.45);
    spender.kill();
    await killed;
    expect(await spendIn(store)).toMatchObject({
      spentUsd: expect.toSatisfy((usd) => usd > 0.45 && usd < 1.35),
      reservedUsd: 0,
    });
  });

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
