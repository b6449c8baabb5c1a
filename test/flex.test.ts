import { describe, expect, it } from "vitest";
import { linesOf, workbench } from "./batch/workbench.js";
import { DOORS } from "./support/doors.js";
import { provider } from "./support/harness.js";

describe.each(DOORS)("the flex tier, through $name", (door) => {
  it("falls back to the standard tier at once, and holds up no other call", async () => {
    const upstream = await provider();
    upstream.always(({ body }) => (body.service_tier ? { error: "rate_limit", retryAfterMs: 50_000 } : {}));
    const { url, fetch = globalThis.fetch, records } = await door.to(upstream.url);
    const ask = (service_tier?) =>
      fetch(`${url}/v1/chat/completions`, {
        method: "POST",
        headers: { "content-type": "application/json", authorization: "Bearer any" },
        body: JSON.stringify({ model: "gpt-4o", service_tier, messages: [{ role: "user", content: "Hi" }] }),
      }).then((response) => response.json());

    for (let call = 0; call < 12; call++) expect(await ask("flex")).toHaveProperty("choices");
    await ask();
    expect(upstream.requests.map(({ body }) => body.service_tier)).toEqual([
      ...Array(12).fill(["flex", undefined]).flat(),
      undefined,
    ]);
    expect(records[0]).toMatchObject({ outcome: "ok", dropped: ["service_tier"] });
  });
});

describe("the flex tier, in a batch", () => {
  const flexLines = (count) => linesOf(count).map((line) => line.replace('"model"', '"service_tier":"flex","model"'));

  it("falls back to the standard tier", async () => {
    const bench = await workbench(flexLines(20));
    bench.provider.always(({ body }) => (body.service_tier ? { error: "rate_limit", retryAfterMs: 50_000 } : {}));
    expect((await bench.run()).progress.answered).toBe(20);
    expect(bench.provider.requests).toHaveLength(40);
  });

  it("waits for the account's own limit, and does not pay double for it", async () => {
    const bench = await workbench(flexLines(1));
    const limit = { limit: "6000", remaining: "0", reset: "60s" };
    const headers = Object.fromEntries(Object.entries(limit).map(([name, n]) => [`x-ratelimit-${name}-requests`, n]));
    bench.provider.next({ error: "rate_limit", retryAfterMs: 10, headers });
    await bench.run();
    expect(bench.provider.requests.map(({ body }) => body.service_tier)).toEqual(["flex", "flex"]);
  });
});
