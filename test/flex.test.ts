import { describe, expect, it } from "vitest";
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
