import { afterAll, beforeEach, describe, expect, it, onTestFinished } from "vitest";
import { createStormjib } from "../../src/index.js";
import { LEASE_MS } from "../../src/store/shared.js";
import { CALL_USD, PRICES, spendIn, startMeteredProvider, useSpenders } from "../processes/spenders.js";
import { RedisServer } from "./redis-server.js";

const { start, expectRaceToHoldBudget } = useSpenders();
const server = new RedisServer();
beforeEach(() => server.start());
afterAll(() => server.remove());

describe("a budget on Redis", () => {
  // The survivors wait out the dead process's lease for the last of the money.
  it("is overrun by nothing, though one of four processes is killed", { timeout: 3 * LEASE_MS }, () =>
    expectRaceToHoldBudget(server.place().url),
  );

  it("refuses its own calls while Redis is down, lets others through, and misses no spend", async () => {
    const [store, provider] = [server.place().url, await startMeteredProvider()];
    const jib = createStormjib({
      store,
      prices: PRICES,
      budgets: [
        { usd: 1, per: "total", tenant: "capped" },
        { usd: 1, per: "total", tenant: "lenient", allowWhenStoreDown: true },
      ],
    });
    onTestFinished(() => jib.close());
    async function call(tenant: string) {
      const response = await jib.fetch(`${provider.url}/v1/chat/completions`, {
        method: "POST",
        headers: { "content-type": "application/json", "x-stormjib-tenant": tenant },
        body: JSON.stringify({ model: "m", max_tokens: 100, messages: [{ role: "user", content: "Hello" }] }),
      });
      return { status: response.status, text: await response.text() };
    }

    expect(await call("capped")).toMatchObject({ status: 200 });
    await server.stop();
    const refusal = await call("capped");
    expect(refusal).toMatchObject({ status: 503, text: expect.not.stringContaining("s3cret") });
    expect([await call("free"), await call("lenient")]).toMatchObject([{ status: 200 }, { status: 200 }]);

    await server.start();
    await expect.poll(() => call("capped"), { timeout: 10_000 }).toMatchObject({ status: 200 });
    await jib.flush();
    expect(provider.requests()).toBe(4);
    expect(await spendIn(store)).toMatchObject({ spentUsd: expect.closeTo(4 * CALL_USD, 9), reservedUsd: 0 });
  });

  it("keeps a process alive until its last charge has landed, and no longer", async () => {
    const [store, provider] = [server.place().url, await startMeteredProvider()];
    await server.stop();
    const finished = (await start({ options: { store, prices: PRICES }, url: provider.url })).run();
    await expect.poll(provider.requests, { timeout: 10_000 }).toBe(1);
    // Time for the first writes to fail.
    await new Promise((resolve) => setTimeout(resolve, 1000));
    await server.start();
    expect(await finished).toMatchObject({ exit: 0, errors: "", statuses: [200] });
    expect(await spendIn(store)).toMatchObject({ spentUsd: CALL_USD });
  });
});
