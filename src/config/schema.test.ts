import { expect, test } from "vitest";
import { createStormjib } from "../index.js";
import { parseDuration } from "./duration.js";

test.each([
  [{ retries: 3 }, "retries is not an option"],
  [{ retry: { maxAttempt: 3 } }, "retry.maxAttempt is not an option; the options here are maxAttempts"],
  [{ retry: { maxAttempts: 0 } }, "retry.maxAttempts must be a whole number of 1 or more, not 0"],
  [{ retry: [] }, "retry must be an object"],
  [
    { timeouts: { idle: "soon" } },
    'timeouts.idle must be a duration above zero, in milliseconds or as text such as "30s", not "soon"',
  ],
  [{ timeouts: { call: 0 } }, "timeouts.call must be a duration above zero"],
  [{ breaker: { whenOpen: "queue" } }, "breaker.whenOpen must be one of wait, fail"],
  [{ providers: { mine: {} } }, "providers.mine.api must be one of"],
  [{ providers: { openai: { baseUrl: "localhost:8080" } } }, "providers.openai.baseUrl must be an http or https URL"],
  [{ routes: { m: [] } }, "routes.m must name at least one target"],
  [{ routes: { m: ["gpt-4o"] } }, 'routes.m[0] must be "provider/model"'],
  [{ routes: { m: ["openai/a", ["openai/b", "azure/b"]] } }, 'routes.m[1][1] names the provider "azure"'],
  [{ routes: { m: [{ target: "openai/a", limits: { concurrency: -1 } }] } }, "routes.m[0].limits.concurrency must be"],
  [{ routes: { m: [{ params: {} }] } }, "routes.m[0] needs a target"],
  [null, "options must be an object"],
])("%j is refused with its path", (options, message) => {
  expect(() => createStormjib(options)).toThrow(message);
});

test("a bad key is not quoted in the error", () => {
  const create = () => createStormjib({ providers: { openai: { apiKey: "sk-secret\nmore" } } });
  expect(create).toThrow(/^(?!.*sk-secret).*providers\.openai\.apiKey/s);
});

test("an option that is undefined is one that was not given", () => {
  expect(
    createStormjib({ retry: { maxAttempts: undefined }, providers: { openai: { apiKey: undefined } } }).fetch,
  ).toBeTypeOf("function");
});

test("durations", () => {
  expect([250, "250", "250ms", "1.5s", "5 m", "2h", "1d", "1m30s"].map(parseDuration)).toEqual([
    250, 250, 250, 1500, 3e5, 72e5, 864e5, 9e4,
  ]);
  expect(["", "s", "-1s", "5 minutes", "1e3", -1, Number.NaN].map(parseDuration)).toEqual(Array(7).fill(undefined));
});
