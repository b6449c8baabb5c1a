import { readFileSync } from "node:fs";
import { inspect } from "node:util";
import { afterAll, afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { FORMAT } from "../../src/store/backend.js";
import { HEARTBEAT_MS } from "../../src/store/shared.js";
import { charge, DAY, everyone, hold, openForTest } from "../support/spend-entries.js";
import { sharedStoreContract } from "../support/store-contract.js";
import { startRelay } from "./redis-relay.js";
import { RedisServer } from "./redis-server.js";

const server = new RedisServer();
beforeEach(() => server.start());
afterEach(() => void vi.useRealTimers());
afterAll(() => server.remove());

describe("the Redis store", () => {
  sharedStoreContract(() => {
    const { url } = server.place();
    return () => openForTest(url);
  });

  it("keeps every key under its prefix, in the database that the URL names", async () => {
    const { url, prefix } = server.place();
    const store = openForTest(url.replace("redis:", "valkey:").replace("?", "/3?"));
    store.settle(charge({ nanos: 1 }));
    await store.reserve(hold({ nanos: 1 }), []);
    const keys = (await server.call("EVAL", "redis.call('SELECT', 3) return redis.call('KEYS', '*')", 0)) as string[];
    expect(keys).toContain(`${prefix}format`);
    expect(keys.filter((key) => !key.startsWith(prefix))).toEqual([]);
    await expect(openForTest(url.replace("?", "/99?")).flush()).rejects.toThrow("DB index is out of range");
  });

  it("opens whole what 0.1.0 wrote before it died with a hold, and adds to it", async () => {
    const { url, prefix } = server.place();
    const fixture = readFileSync(new URL("../fixtures/store-format-1.redis.jsonl", import.meta.url), "utf8");
    for (const line of fixture.trim().split("\n")) {
      const [command, key, ...values] = JSON.parse(line);
      // The lease has run out, whatever today's date.
      await server.call(command, prefix + key, ...(key === "leases" ? values.with(0, 0) : values));
    }
    const store = openForTest(url);
    store.settle(charge({ nanos: 50_000, saved: 9, tags: { feature: "chat" } }));
    await store.flush();

    expect(await everyone(store)).toEqual({ spent: 54_321, reserved: 0 });
    expect((await store.totals("2026-12-31", DAY)).sort((a, b) => a.spent - b.spent)).toMatchObject([
      { day: "2026-12-31", tenant: "acme", calls: 1, spent: 1, inputTokens: 5, outputTokens: 7, saved: 0 },
      { day: DAY, tenant: "嵐 & co", calls: 1, unpriced: 1, spent: 300, hedged: 300 },
      { day: DAY, tenant: "acme", calls: 1, spent: 54_020, failed: 4020, estimated: 4000, saved: 9 },
    ]);
    const history = (await store.history(9)).map(({ kind, nanos }) => `${kind} ${nanos}`);
    expect(history).toEqual(["answer 50000", "lost 4000", "answer null", "hedge 300", "failed 20", "answer 1"]);
  });

  it("refuses a newer format, and writes nothing", async () => {
    const { url, prefix } = server.place();
    await server.call("SET", `${prefix}format`, FORMAT + 1);
    await expect(openForTest(url).history(1)).rejects.toThrow(`it has format ${FORMAT + 1}`);
    expect(await server.call("KEYS", `${prefix}*`)).toEqual([`${prefix}format`]);
  });

  it("says that a password is wrong without showing it", async () => {
    const store = openForTest(server.place().url.replace("s3cret", "wr0ng"));
    const error = inspect(await store.flush().catch((error) => error), { depth: null });
    expect(error).toContain("WRONGPASS");
    expect(error).not.toContain("wr0ng");
  });

  it("renews a lease with each heartbeat, and goes by Redis's clock", async () => {
    vi.useFakeTimers({ toFake: ["Date", "setInterval", "clearInterval"] });
    const { url, prefix } = server.place();
    const [owner, other] = [openForTest(url), openForTest(url)];
    await owner.reserve(hold({ nanos: 9 }), []);
    const [id] = (await server.call("ZRANGE", `${prefix}leases`, 0, 0)) as [string];

    await server.call("ZADD", `${prefix}leases`, 0, id);
    vi.advanceTimersByTime(HEARTBEAT_MS);
    await expect.poll(() => server.call("ZSCORE", `${prefix}leases`, id)).not.toBe("0");
    vi.setSystemTime(Date.now() + 3_600_000);
    expect(await everyone(other)).toEqual({ spent: 0, reserved: 9 });
  });
});

describe("when Redis fails", () => {
  it("refuses holds, keeps charges, and lands them by itself once Redis is back", async () => {
    const { url } = server.place();
    const store = openForTest(url);
    const held = hold({ nanos: 50 });
    await store.reserve(held, []);
    await server.stop();

    store.settle(charge({ ...held, nanos: 7 }));
    await expect(store.reserve(hold({ nanos: 1 }), [])).rejects.toThrow(/^Redis at 127.0.0.1:\d+ cannot be used/);
    for (let n = 0; n < 2000; n++) store.settle(charge({ nanos: 1 }));
    await expect(store.flush()).rejects.toThrow("ECONNREFUSED");

    await server.start();
    const other = openForTest(url);
    await expect.poll(() => everyone(other), { timeout: 10_000 }).toEqual({ spent: 2007, reserved: 0 });
    await expect.poll(() => store.reserve(hold({ nanos: 1 }), [])).toEqual({ kind: "held" });
  });

  it("counts a charge once and leaves no hold when the reply is lost", async () => {
    const relay = await startRelay(server.place().url);
    const store = openForTest(relay.url);
    await store.flush();

    relay.spoilNext("lose reply");
    store.settle(charge({ nanos: 7 }));
    await expect(store.reserve(hold({ nanos: 50 }), [])).rejects.toThrow("cannot be used");
    store.settle(charge({ nanos: 1 }));
    expect(await everyone(store)).toEqual({ spent: 8, reserved: 0 });
    expect(await store.history(9)).toHaveLength(2);
  });

  it("gives up on a request that hangs, and ignores it if it arrives after all", async () => {
    const relay = await startRelay(server.place().url);
    const store = openForTest(relay.url);
    await store.flush();

    relay.spoilNext("delay request");
    store.settle(charge({ nanos: 7 }));
    await expect(store.reserve(hold({ nanos: 50 }), [])).rejects.toThrow("no reply within 2000 ms");
    // Known to be down: this is refused though the relay would now let it through.
    await expect(store.reserve(hold({ nanos: 1 }), [])).rejects.toThrow("no reply");
    await store.flush();
    await relay.deliverDelayed();
    expect(await everyone(store)).toEqual({ spent: 7, reserved: 0 });
  });

  it("keeps its charges while Redis is full", async () => {
    const store = openForTest(server.place().url);
    await server.call("CONFIG", "SET", "maxmemory", 1);
    store.settle(charge({ nanos: 7 }));
    const error = await store.flush().catch((error) => error);
    await server.call("CONFIG", "SET", "maxmemory", 0);
    expect(error.message).toContain("OOM");
    expect(await everyone(store)).toEqual({ spent: 7, reserved: 0 });
  });
});
