import { afterEach, expect, test } from "vitest";
import { type Provider, type RateLimits, startProvider } from "./index.js";

let provider: Provider;
afterEach(() => provider.close());

async function start(limits: RateLimits) {
  provider = await startProvider({ limits });
  return provider;
}

const post = (path: string, body: object) =>
  fetch(provider.url + path, {
    method: "POST",
    headers: { "anthropic-version": "2023-06-01" },
    body: JSON.stringify(body),
  });
const messages = [{ role: "user", content: "Hi" }];
const claude = (model = "m") => post("/v1/messages", { model, max_tokens: 50_000, messages });
const gpt = () => post("/v1/chat/completions", { model: "m", max_tokens: 4000, messages });
const gemini = () => post("/v1beta/models/m:generateContent", { contents: [{ parts: [{ text: "Hi" }] }] });

test("a request over the limit is refused and uses up no reply, while another model is served", async () => {
  (await start({ requestsPerMinute: 6, burstSeconds: 10 })).next({}, { text: "Kept" });
  await claude();
  const refusal = await claude();
  expect(refusal.status).toBe(429);
  expect(Object.fromEntries(refusal.headers)).toMatchObject({
    "retry-after": "10",
    "anthropic-ratelimit-requests-limit": "6",
    "anthropic-ratelimit-requests-remaining": "0",
  });
  expect(await (await claude("other")).text()).toContain("Kept");
});

test("a bucket refills", async () => {
  await start({ requestsPerMinute: 300, burstSeconds: 0.2 });
  const refusal = (await Promise.all([gpt(), gpt()])).find(({ ok }) => !ok);
  await new Promise((done) => setTimeout(done, Number(refusal?.headers.get("retry-after-ms"))));
  expect((await gpt()).status).toBe(200);
});

test("Anthropic exempts cache reads, and counts output as it is used", async () => {
  await start({ inputTokensPerMinute: 10_000, outputTokensPerMinute: 1000 });
  provider.always({ usage: { inputTokens: 9000, cacheReadTokens: 6000, outputTokens: 1500 } });
  expect((await claude()).headers.get("anthropic-ratelimit-input-tokens-remaining")).toBe("7000");
  expect((await claude()).headers.get("retry-after")).toBe("30");
});

test("OpenAI charges the output cap when it is larger than the prompt", async () => {
  await start({ tokensPerMinute: 6000 });
  expect(Object.fromEntries((await gpt()).headers)).toMatchObject({
    "x-ratelimit-remaining-tokens": "2000",
    "x-ratelimit-reset-tokens": "40s",
  });
  expect((await gpt()).status).toBe(429);
});

test("Gemini gives its wait in the body", async () => {
  await start({ requestsPerMinute: 1 });
  await gemini();
  expect(await (await gemini()).text()).toMatch(/"retryDelay":"(59|60)/);
});

test("the headers and the wait can be withheld", async () => {
  await start({ requestsPerMinute: 1, headers: false, retryAfter: false });
  await claude();
  const refusal = await claude();
  expect(refusal.status).toBe(429);
  expect([...refusal.headers.keys()].join()).not.toMatch(/ratelimit|retry/);
});

test("a mistaken limit is refused", async () => {
  await start({});
  await expect(start({ requestsPerMinute: 0 })).rejects.toThrow("Invalid limits.requestsPerMinute");
  await expect(start({ rpm: 5 } as never)).rejects.toThrow("Invalid limits.rpm");
});
