import { expect, test, vi } from "vitest";
import { watched } from "../../../test/support/watched.js";
import { resultOf } from "./result.js";

test("a target that hangs past the deadline has an error, and its latency", async () => {
  const { a, ask, clock, instance } = await watched({ routes: { "gpt-4o": ["openai/gpt-4o"] } });
  a.always({ fault: "stall" });
  const status = ask("gpt-4o", { "x-stormjib-timeout": "5s" });
  await vi.waitFor(() => expect(a.requests).toHaveLength(1), { interval: 5 });
  await clock.run(5000);
  expect(await status).toBe(504);
  const { targets, ...overall } = instance.stats.read();
  for (const rates of [overall, targets["openai/gpt-4o"]])
    expect(rates).toMatchObject({ count: 1, errors: 1, p50Ms: expect.closeTo(5000, -2) });
});

test("the 200 latest targets have figures, however many came before", async () => {
  const { ask, clock, instance } = await watched();
  const { events } = instance.engine;
  for (let index = 0; index < 300; index++) {
    const attempts = [{ target: `old/${index}`, verdict: "ok", offsetMs: 0, durationMs: 1 }];
    events.emit("call", { outcome: "ok", tenant: "default", durationMs: 1, attempts });
  }
  clock.advance(1);
  await ask();
  expect(Object.values(instance.stats.read().targets)).toMatchObject([{ count: 1 }]);
});

test("a reload changes the window, and otherwise keeps the figures", async () => {
  const { ask, clock, instance, reconfigure } = await watched();
  await ask();
  reconfigure({});
  expect(instance.stats.read().count).toBe(1);
  reconfigure({ alerts: { window: "10s" } });
  await ask();
  expect(instance.stats.read()).toMatchObject({ count: 1, windowMs: 10_000 });
  clock.advance(11_000);
  expect(instance.stats.read().count).toBe(0);
});

test("a hedge that lost its race is no rescue", () => {
  const after = (attempt) => resultOf({ outcome: "ok", attempts: [{ verdict: "ok" }, attempt] });
  expect(after({ verdict: "caller", reason: "lost_race" })).toBe("ok");
  expect(after({ verdict: "transient", reason: "overloaded" })).toBe("rescued");
});
