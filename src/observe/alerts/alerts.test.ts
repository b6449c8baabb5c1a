import { expect, test, vi } from "vitest";
import { watched } from "../../../test/support/watched.js";

const MINUTE = 60_000;
const ROUTED = { routes: { "gpt-4o": ["openai/gpt-4o"] } };

test("a model that is gone raises an alert, and a caller's typo does not", async () => {
  const { a, ask, clock, alerts } = await watched({ routes: { routed: ["openai/retired"] }, passThrough: true });
  await ask("once-served");
  a.always({ error: "unknown_model" });
  for (const model of ["typo", "routed", "once-served"]) await ask(model);
  await clock.run(1000);
  expect(alerts.map(({ target }) => target.split("/")[1]).sort()).toEqual(["once-served", "retired"]);
});

test("one bad key raises 20 alerts at most for models with no route, and those stay open", async () => {
  const { a, ask, clock, alerts } = await watched({ ...ROUTED, passThrough: true, alerts: { minCalls: 1000 } });
  await ask("earlier");
  a.always({ error: "bad_key" });
  for (let index = 0; index < 21; index++) await ask(`model-${index}`);
  await clock.run(1000);
  for (const model of ["earlier", "gpt-4o"]) await ask(model);
  await clock.run(MINUTE);
  expect(alerts.slice(20)).toMatchObject([{ target: "openai/gpt-4o", status: "firing" }]);
});

test("an alert has room for its cause, however long a model's name is", async () => {
  const { a, ask, clock, alerts } = await watched();
  a.always({ error: "no_credit" });
  await ask("x".repeat(10_000));
  await clock.run(1000);
  expect(alerts).toMatchObject([{ message: expect.stringMatching(/^.{200} is unusable \(no_credit\)/) }]);
});

test("a breaker that rests for longer than the window makes one alert", async () => {
  const breaker = { failures: 1, cooldown: "10m", whenOpen: "fail" };
  const { a, ask, clock, story } = await watched({ breaker, alerts: { minCalls: 1000 } });
  a.always({ error: "overloaded" });
  for (let minute = 0; minute < 24; minute += 2) {
    await ask();
    await clock.run(2 * MINUTE);
  }
  expect(story()).toEqual(["breaker_open firing"]);
  await clock.run(20 * MINUTE);
  expect(story()).toEqual(["breaker_open firing", "breaker_open resolved"]);
});

test("a breaker's alert resolves once its key has been replaced by one that works", async () => {
  const options = { ...ROUTED, breaker: { failures: 1 } };
  const { a, ask, clock, story, reconfigure, instance } = await watched(options);
  a.next({ error: "overloaded" });
  await ask();
  await clock.run(MINUTE);
  reconfigure(options, "new-key");
  for (let minute = 0; minute < 4; minute++) {
    expect(await ask()).toBe(200);
    await clock.run(MINUTE);
  }
  expect(story()).toEqual(["breaker_open firing", "breaker_open resolved"]);
  expect(instance.stats.read().targets["openai/gpt-4o"].health).toBe("closed");
});

test("a tenant's last call counts though it ends while the store is being read", async () => {
  const budgets = [{ usd: 0.004, per: "day", each: "tenant", soft: true }];
  const { a, ask, clock, story, instance } = await watched({ budgets });
  const { store } = instance.engine.ledger;
  const read = store.balances.bind(store);
  vi.spyOn(store, "balances").mockImplementationOnce((...asked) => {
    const balances = read(...asked);
    return clock.sleep(50).then(() => balances);
  });
  a.always({ usage: { inputTokens: 1000, outputTokens: 0 } });
  await ask();
  await clock.run(100);
  await ask();
  await clock.run(1000);
  expect(story()).toEqual(["budget_warning firing", "budget_spent firing"]);
});

test("the look after a call keeps the process alive, even when a later look was due first", async () => {
  const { ask, clock } = await watched();
  await ask();
  await clock.run(5050);
  const after = vi.spyOn(clock, "after");
  await ask();
  expect(after.mock.calls.map(([ms]) => ms)).toContain(100);
});
