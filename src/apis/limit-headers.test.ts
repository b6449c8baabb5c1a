import { expect, test } from "vitest";
import { anthropic } from "./anthropic/vendor.js";
import { openai } from "./openai/vendor.js";

const claude = (name, limit, remaining) => ({
  [`anthropic-ratelimit-${name}-limit`]: `${limit}`,
  [`anthropic-ratelimit-${name}-remaining`]: `${remaining}`,
  [`anthropic-ratelimit-${name}-reset`]: "2027-01-04T10:00:50Z",
  date: "Mon, 04 Jan 2027 10:00:00 GMT",
});
const gpt = (name, limit, remaining, reset) => ({
  [`x-ratelimit-limit-${name}`]: `${limit}`,
  [`x-ratelimit-remaining-${name}`]: `${remaining}`,
  [`x-ratelimit-reset-${name}`]: reset,
});

test("Anthropic's combined limit counts only where it is one of its own", () => {
  const separate = {
    ...claude("requests", 50, 5),
    ...claude("input-tokens", 30_000, 29_000),
    ...claude("output-tokens", 8000, 8000),
  };
  const units = (combined) =>
    anthropic.limitsIn({ ...separate, ...claude("tokens", combined, 1000) }).map(({ unit }) => unit);
  expect(anthropic.limitsIn(separate)[0]).toEqual({ unit: "requests", limit: 50, remaining: 5, resetMs: 50_000 });
  expect([units(38_000).length, units(8000).length, units(20_000).at(-1)]).toEqual([3, 3, "tokens"]);
});

test("OpenAI's tighter token limit counts, and Azure's -1 says nothing", () => {
  const headers = {
    ...gpt("requests", -1, -1, "0"),
    ...gpt("tokens", 90_000, 80_000, "6s"),
    ...gpt("project-tokens", 10_000, 100, "1m0.5s"),
  };
  expect(openai.limitsIn(headers)).toEqual([{ unit: "tokens", limit: 10_000, remaining: 100, resetMs: 60_500 }]);
});
