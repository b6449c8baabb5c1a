import { expect, test } from "vitest";
import { createStormjib, policy } from "./index.js";

test.each([
  ["an instance", createStormjib, "call, attempt, health, alert"],
  ["a policy", policy, "call, attempt, health"],
])("%s refuses a listener that could never run", (_, create, names) => {
  const { on } = create();
  expect(() => on("calls", () => {})).toThrow(new TypeError(`"calls" is not an event; the events are ${names}`));
  expect(() => on("call")).toThrow("must be a function");
});
