import { afterAll, beforeEach, expect, it, onTestFinished, vi } from "vitest";
import { DEFAULT_TEXT } from "../../src/testing/index.js";
import { marks, WAYS } from "../support/cached.js";
import { chat } from "../support/clients.js";
import { provider, stormjib } from "../support/harness.js";
import { RedisServer } from "./redis-server.js";

const server = new RedisServer();
beforeEach(() => server.start());
afterAll(() => server.remove());

function member(client, a, options) {
  const { jib, records } = stormjib({ cache: {}, ...options });
  return { jib, records, sdk: client.connect(a.url, jib.fetch) };
}

it.each(WAYS)("$name: what one member of a fleet paid for, another is given", async ({ client, ask }) => {
  const [a, store] = [await provider(), server.place().url];
  const [first, second] = [member(client, a, { store }), member(client, a, { store })];
  const texts = [...(await Promise.all([ask(first.sdk), ask(first.sdk)])), await ask(first.sdk)];
  await first.jib.flush();
  expect([...texts, await ask(second.sdk)]).toEqual(Array(4).fill(DEFAULT_TEXT));
  expect(a.requests).toHaveLength(1);
  expect(second.records).toMatchObject([{ cache: "hit", savedUsd: first.records[0].costUsd }]);
});

it("keeps to its bytes, and is emptied without touching spend", async () => {
  const [a, { url: store, prefix }] = [await provider(), server.place()];
  const { jib, sdk, records } = member(chat, a, { store, cache: { maxBytes: 6000 } });
  for (const seed of [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 0])
    await sdk.client.chat.completions.create({ ...sdk.body, seed });
  await jib.flush();
  expect(marks(records).slice(-2)).toEqual(["hit", "miss"]);
  const keys = await server.call("KEYS", `${prefix}cache:answer:*`);
  const sizes = await Promise.all(keys.map((key) => server.call("STRLEN", key)));
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(6000);
  await jib.clearCache();
  expect(await server.call("KEYS", `${prefix}cache:*`)).toEqual([]);
  expect(await jib.spend()).toMatchObject({ calls: 11 });
});

it("misses while Redis is down, and hits again when it is back", async () => {
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const { jib, sdk, records } = member(chat, await provider(), { store: server.place().url });
  await sdk.ask();
  await jib.flush();
  await server.stop();
  expect(await sdk.ask()).toBe(DEFAULT_TEXT);
  expect(marks(records)).toEqual(["miss", "miss"]);
  await server.start();
  await vi.waitFor(() => sdk.ask().then(() => expect(records.at(-1).cache).toBe("hit")), {
    timeout: 10_000,
    interval: 200,
  });
});
