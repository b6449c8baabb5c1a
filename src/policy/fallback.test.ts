import { expect, test, vi } from "vitest";
import { fallback } from "./fallback.js";

const down = Object.assign(new Error("Down."), { status: 503 });
const failing = (name, error = down) => ({ name, run: vi.fn(() => Promise.reject(error)) });
const serving = (name) => ({ name, run: vi.fn(() => `${name} answer`) });

test("the first strategy that serves wins, and each is run once", async () => {
  expect(await fallback([serving("rag"), serving("plain")])).toEqual({
    value: "rag answer",
    strategy: "rag",
    degraded: false,
    errors: [],
  });

  const bug = new TypeError("Bug.");
  const ladder = [failing("rag"), failing("cheap", bug), serving("stored"), serving("unused")];
  expect(await fallback(ladder)).toEqual({
    value: "stored answer",
    strategy: "stored",
    degraded: true,
    errors: [
      { name: "rag", error: down },
      { name: "cheap", error: bug },
    ],
  });
  expect(ladder.map(({ run }) => run.mock.calls.length)).toEqual([1, 1, 1, 0]);
});

test("strategies that time out are told so, however many there are", async () => {
  const signals = [];
  const slow = (name) => ({ name, timeout: "5ms", run: ({ signal }) => new Promise(() => signals.push(signal)) });
  const { strategy, errors } = await fallback([..."abcde"].map(slow).concat(serving("last")));
  expect(strategy).toBe("last");
  expect(errors.map(({ error }) => error.code)).toEqual(Array(5).fill("timeout"));
  expect(signals.map(({ aborted }) => aborted)).toEqual(Array(5).fill(true));
});

test("a last resort is always marked as degraded; without one, all the errors are thrown", async () => {
  expect(await fallback([failing("a")], { lastResort: "Sorry." })).toMatchObject({
    value: "Sorry.",
    strategy: "lastResort",
    degraded: true,
  });
  expect(await fallback([failing("a")], { lastResort: null })).toMatchObject({ value: null });
  expect(await fallback([failing("a")], { lastResort: async (errors) => errors.length })).toMatchObject({ value: 1 });
  await expect(fallback([failing("a"), failing("b")])).rejects.toMatchObject({
    name: "AggregateError",
    errors: [down, down],
  });
});

test("an abort never falls through", async () => {
  const controller = new AbortController();
  const next = serving("next");
  const aborting = { name: "first", run: () => Promise.reject(controller.abort("left")) };
  await expect(fallback([aborting, next], { signal: controller.signal, lastResort: "Sorry." })).rejects.toBe("left");
  expect(next.run).not.toHaveBeenCalled();
});

test("retryIf buys a strategy one retry", async () => {
  const first = failing("first");
  expect(await fallback([first, serving("next")], { retryIf: (error) => error === down })).toMatchObject({
    strategy: "next",
  });
  expect(first.run).toHaveBeenCalledTimes(2);
  expect(await fallback([first, serving("next")], { retryIf: (error) => error.no.such })).toMatchObject({
    strategy: "next",
  });
});

test("a bad ladder is refused by its path", async () => {
  await expect(fallback([serving("a"), { name: "b" }])).rejects.toThrow(
    "strategies[1] needs a name and a run function",
  );
});
