import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { type Provider, startProvider } from "./index.js";

let provider: Provider;
beforeEach(async () => {
  provider = await startProvider();
});
afterEach(() => provider.close());

const bodyFor = (model: string, stream = false) => JSON.stringify({ model, stream, input: "Hi" });
const ask = (model = "m", stream = false) =>
  fetch(`${provider.url}/any/prefix/v1/responses?x=1`, { method: "POST", body: bodyFor(model, stream) });

async function chunksOf({ body }: Response): Promise<string[]> {
  const chunks = [];
  for await (const chunk of body ?? []) chunks.push(Buffer.from(chunk).toString());
  return chunks;
}

test("serves the queue in order, then the standing reply", async () => {
  provider.always(({ model }) => (model === "gone" ? { error: "unknown_model" } : {}));
  provider.next({ error: "overloaded" }).next({ error: "rate_limit" });
  for (const model of ["m", "m", "gone", "m"]) await ask(model);
  expect(provider.requests.map(({ status }) => status)).toEqual([503, 429, 404, 200]);
});

test("records each request", async () => {
  const before = performance.now();
  provider.next({ usage: { outputTokens: 3, cacheReadTokens: 100 } });
  await ask();
  expect(provider.requests).toEqual([
    {
      api: "responses",
      method: "POST",
      path: "/any/prefix/v1/responses?x=1",
      headers: expect.objectContaining({ host: new URL(provider.url).host }),
      body: { model: "m", stream: false, input: "Hi" },
      raw: Buffer.from(bodyFor("m")),
      model: "m",
      stream: false,
      at: expect.toSatisfy((at) => at > before && at < performance.now()),
      status: 200,
      state: "answered",
      usage: { inputTokens: 111, outputTokens: 3, cacheReadTokens: 100, cacheWriteTokens: 0, reasoningTokens: 0 },
    },
  ]);
});

test("counts the requests being served, and their peak", async () => {
  provider.always({ delayMs: 150 });
  await Promise.all([ask(), ask(), ask()]);
  expect(provider).toMatchObject({ open: 0, peak: 3 });
});

test("delayMs holds back the headers", async () => {
  provider.next({ delayMs: 60, headers: { "X-Request-Id": "mine" } });
  const start = performance.now();
  expect((await ask()).headers.get("x-request-id")).toBe("mine");
  expect(performance.now() - start).toBeGreaterThanOrEqual(60);
});

test.each([false, true])("durationMs spreads the body after the headers, streamed: %s", async (stream) => {
  provider.next({ durationMs: 150 });
  const start = performance.now();
  const response = await ask("m", stream);
  expect(provider.open).toBe(1);
  expect((await chunksOf(response)).length).toBeGreaterThan(1);
  expect(performance.now() - start).toBeGreaterThanOrEqual(150);
});

test("raw replies go as they are, on any path", async () => {
  provider.next(
    { raw: { status: 502, headers: { "content-type": "text/html" }, body: "<h1>Bad gateway</h1>" } },
    { raw: { body: [{ id: "file-1" }] } },
    { raw: { body: ["one", Buffer.from("two")] }, durationMs: 100 },
  );
  const page = await ask();
  expect([page.status, page.headers.get("content-type")]).toEqual([502, "text/html"]);
  expect(await page.text()).toBe("<h1>Bad gateway</h1>");
  expect(await (await fetch(`${provider.url}/v1/files`)).json()).toEqual([{ id: "file-1" }]);
  expect(await chunksOf(await ask())).toEqual(["one", "two"]);
});

test("a reset can follow a raw body", async () => {
  provider.next({ raw: { body: "half" }, fault: "reset" });
  await expect((await ask()).text()).rejects.toThrow("terminated");
});

test("an unknown path gets a scripted error, or else a 404 that uses up no reply", async () => {
  provider.next({ error: "overloaded" }, { text: "Kept" });
  const list = () => fetch(`${provider.url}/v1/files`, { headers: { "anthropic-version": "2023-06-01" } });
  expect([(await list()).status, (await list()).status]).toEqual([529, 404]);
  expect(await (await ask()).text()).toContain("Kept");
});

test("close cuts what is open, without waiting for its timers, and frees the port", async () => {
  provider.next({ delayMs: 60_000 });
  const cut = expect(ask()).rejects.toThrow("fetch failed");
  await vi.waitFor(() => expect(provider.open).toBe(1), { interval: 5 });
  await provider.close();
  await cut;
  expect(provider.open).toBe(0);
  provider = await startProvider({ port: Number(new URL(provider.url).port) });
  expect((await ask()).status).toBe(200);
});

test("a port in use is an error", async () => {
  await expect(startProvider({ port: Number(new URL(provider.url).port) })).rejects.toThrow("EADDRINUSE");
});

test("what a script throws reaches the test", async () => {
  provider.always(() => {
    throw new Error("a failed expectation");
  });
  expect(await (await ask()).text()).toContain("a failed expectation");
  await expect(provider.close()).rejects.toThrow("a failed expectation");
});

test.each([
  [{ error: "overload" }, "error"],
  [{ delay: 5 }, "delay"],
  [{ delayMs: -1 }, "delayMs"],
  [{ headers: { "a b": "c" } }, "headers.a b"],
  [{ raw: { status: 42, body: "" } }, "raw.status"],
])("a mistaken reply is refused at once: %o", (reply, path) => {
  expect(() => provider.next(reply as never)).toThrow(`Invalid reply at ${path}`);
  expect(() => provider.always(reply as never)).toThrow(TypeError);
});
