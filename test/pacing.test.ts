import { describe, expect, test } from "vitest";
import { limitsIn } from "../src/apis/openai/limits.js";
import { createStormjib } from "../src/index.js";
import { DEFAULT_TEXT, startProvider } from "../src/testing/index.js";
import { chat, OFFICIAL } from "./support/clients.js";
import { alone } from "./support/harness.js";
import { bucket, burst, limited } from "./support/limited-target.js";
import { Simulation } from "./support/simulation.js";

describe.concurrent.each(OFFICIAL)("$name", (client) => {
  test("a burst finishes at a limit that it was not told, with few refusals", async ({ expect, onTestFinished }) => {
    const a = await startProvider({ limits: { requestsPerMinute: 6000, burstSeconds: 0.5 } });
    onTestFinished(() => a.close());
    const sdk = client.connect(a.url, createStormjib().fetch);
    a.always({ delayMs: 20 });
    expect(new Set(await Promise.all(Array.from({ length: 200 }, () => sdk.ask())))).toEqual(new Set([DEFAULT_TEXT]));
    expect(a.requests.length).toBeLessThan(300);
    // The provider really was limiting: its bucket of 50 refills at 100 a second.
    expect(a.requests.at(-1).at - a.requests[0].at).toBeGreaterThan(1400);
  });
});

test("a call whose turn cannot come before its deadline is told when to come back", async () => {
  const { a, sdk } = await alone(chat, { limits: { requestsPerMinute: 6 } });
  await sdk.ask();
  const refusal = await sdk.ask({ headers: { "x-stormjib-timeout": "5s" } }).catch((error) => error);
  expect([refusal.status, refusal.code, refusal.headers.get("retry-after"), a.requests.length]).toEqual([
    429,
    "rate_limited",
    "10",
    1,
  ]);
});

describe("a burst is paced by", () => {
  const seconds = (ms) => String(ms / 1000);
  const duration = (ms) => `${Math.floor(ms / 60_000)}m${((ms % 60_000) / 1000).toFixed(2)}s`;
  const inHeaders = (limit, name, format) => ({
    ...limit,
    reading() {
      const { limit: most, remaining, resetMs } = limit.reading();
      const values = Object.entries({ limit: most, remaining, reset: format(resetMs) });
      return limitsIn(
        Object.fromEntries(values.map(([part, value]) => [`x-ratelimit-${part}-${name}`, `${value}`])),
      )[0];
    },
  });

  test.each([
    ["Cerebras's headers", "tokens-minute", "requests-day", seconds],
    ["Groq's, whose requests count a day", "tokens", "requests", duration],
  ])("%s", (_, tokens, requests, format) => {
    const sim = new Simulation();
    const limits = [
      inHeaders(bucket(sim, "tokens", 1000, 60_000), tokens, format),
      inHeaders(bucket(sim, "requests", 1000 / 86_400, 1000, 1000), requests, format),
    ];
    const result = burst(sim, [limited(sim, limits)], 200, () => ({ inputTokens: 1000, outputCap: 0, outputs: 1 }));
    // The tokens allow no less than 200 s. With no headers, 72 attempts are wasted.
    expect(result.lost).toBe(0);
    expect(result.wasted).toBeLessThan(25);
    expect(result.seconds).toBeLessThan(210);
  });
});
