import { describe, expect, test, vi } from "vitest";
import { anthropic, OFFICIAL } from "./support/clients.js";
import { withBackup } from "./support/harness.js";

describe.each(OFFICIAL)("$name", (client) => {
  test.each(["ask", "stream"])(
    "a slow attempt's rival answers, and the loser is cancelled and recorded (%s)",
    async (way) => {
      const { a, b, sdk, records } = await withBackup(client, { hedge: "80ms" });
      a.always({ fault: "stall", at: "opening" });
      b.always({ text: "The rival." });
      expect(await (way === "ask" ? sdk.ask() : sdk.streams.iterator())).toBe("The rival.");
      await vi.waitFor(() => expect(a.requests[0].state).toBe("abandoned"));
      expect(records).toMatchObject([
        {
          outcome: "ok",
          target: `b/${client.model}`,
          attempts: [
            { reason: "lost_race", hedge: false },
            { verdict: "ok", hedge: true },
          ],
        },
      ]);
    },
  );
});

test("a stream that has begun, and a request with side effects, get no rival", async () => {
  const { a, b, sdk } = await withBackup(anthropic, { hedge: "150ms" });
  a.next({ durationMs: 300, text: "word ".repeat(60) }, { delayMs: 300 });
  await sdk.streams.iterator();
  await sdk.client.messages.create({
    ...sdk.body,
    tools: [{ type: "code_execution_20260120", name: "code_execution" }],
  });
  expect([a.requests.length, b.requests.length]).toEqual([2, 0]);
});
