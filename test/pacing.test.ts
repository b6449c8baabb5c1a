import { describe, expect, test } from "vitest";
import { createStormjib } from "../src/index.js";
import { DEFAULT_TEXT, startProvider } from "../src/testing/index.js";
import { chat, OFFICIAL } from "./support/clients.js";
import { alone } from "./support/harness.js";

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
