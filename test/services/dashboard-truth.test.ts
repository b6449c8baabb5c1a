import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { CHAT, chatBody, get } from "../gateway/requests.js";
import { temporaryFolder } from "../support/spend-entries.js";
import { RedisServer } from "./redis-server.js";
import { card, headline, rows, textOf, useDashboard } from "./support/dashboard.js";

const dashboard = useDashboard();
const { gateway } = dashboard;
const redis = new RedisServer();
beforeAll(() => redis.start());
afterAll(() => redis.remove());

const ALONE = { model: "a/gpt-4o" };
const ADMIN = { httpCredentials: { username: "any", password: "admin" }, allowedErrors: /401/ };
const KEY = { authorization: "Bearer app" };
const A_DOLLAR = { usage: { inputTokens: 400_000, outputTokens: 0 } };
const alerts = (page) => textOf(page.getByRole("list", { name: "Open alerts" }));

describe.for([390, 1280])("at %i px", (width) => {
  const open = (url, options = {}) => dashboard.open(url, { viewport: { width, height: 800 }, ...options });

  test("a hundred calls that hang are no healthy target", async () => {
    const { a, url, call, begin } = await gateway({ experiments: false });
    await call(ALONE);
    a.always({ fault: "stall" });
    for (let calls = 0; calls < 100; calls++) begin(ALONE);
    const page = await open(url);
    await headline(page).toBe("Calls are hanging");
    await textOf(card(page, "Targets")).toMatch(/a\/gpt-4o Not answering: waited for .* 100 running, 100 overdue/);
  });

  test("failed attempts count before their call ends, and a mistyped model does not take the headline", async () => {
    const { a, url, call, begin } = await gateway();
    a.always(({ model }) =>
      model === "aaa"
        ? { error: "unknown_model" }
        : a.requests.length > 10
          ? { fault: "stall" }
          : { error: "overloaded" },
    );
    begin(ALONE);
    const page = await open(url);
    await textOf(card(page, "Targets")).toMatch(/Degraded: overloaded .* 10 attempts ended 100% failed/);
    await call({ model: "a/aaa" });
    await textOf(page.locator(".banner")).toMatch(/^No call is getting through a\/gpt-4o is failing .* 1 refused/);
    await textOf(card(page, "Targets")).toMatch(/a\/gpt-4o .* a\/aaa No such model/);
    await textOf(card(page, "Sick targets")).toContain("1 of 2 a/gpt-4o");
  });

  test("a pause shows, with the call that waits it out", async () => {
    const { a, url, begin } = await gateway();
    a.next({ error: "rate_limit", retryAfterMs: 20_000 });
    begin(ALONE);
    const page = await open(url);
    await headline(page).toBe("Calls are waiting out a pause");
    await textOf(card(page, "Targets")).toMatch(/Paused: \d+ s more/);
    await textOf(page.locator(".banner")).toContain("Now: 1 waiting.");
  });

  test("a wrong admin key gets words, the first call has a key to copy, and a key's refusals count", async () => {
    const keys = [{ key: "app", requestsPerMinute: 2 }];
    const { url, call } = await gateway({ gateway: { adminKey: "admin", keys } });
    const locked = await open(url, { ...ADMIN, httpCredentials: { username: "any", password: "wrong" } });
    await headline(locked).toBe("This dashboard needs its admin key");

    const page = await open(url, { ...ADMIN, permissions: ["clipboard-read", "clipboard-write"] });
    await page.getByRole("button", { name: "Copy the command" }).click();
    await page.getByRole("button", { name: "Copied" }).waitFor();
    expect(await page.evaluate(() => navigator.clipboard.readText())).toMatch(
      /^curl .*Bearer \$STORMJIB_KEY.*"gpt-4o"/s,
    );
    for (let calls = 0; calls < 50; calls++) await call({}, KEY);
    await textOf(card(page, "Answered")).toContain("4% 2 of 50 calls; 48 refused");
    await headline(page).toBe("Calls are being refused");
  });

  test("a budget shows its limit, remainder, reservations and waiting calls, even before it is used", async () => {
    const budgets = [{ usd: 1, per: "day", each: "tenant" }];
    const prices = { "gpt-4o": { input: 0, output: 100 } };
    const { a, url, begin } = await gateway({ budgets, prices, timeZone: "Asia/Tokyo", experiments: false });
    const page = await open(url);
    await textOf(card(page, "Budgets")).toContain("Each tenant $0.00 of $1.00");
    a.always({ fault: "stall" });
    for (let calls = 0; calls < 2; calls++) begin({ max_tokens: 7000 });
    await textOf(card(page, "Budgets")).toMatch(/default .* \$0.30 left, \$0.70 reserved, 1 call waiting/);
    await textOf(card(page, "Spent")).toContain("today, Asia/Tokyo");
  });

  test("an alert follows its figure, and charts, calls and a spent budget outlast a restart", async () => {
    const options = { store: temporaryFolder(), budgets: [{ usd: 1, per: "total", soft: true }] };
    const first = await gateway(options);
    first.a.always(A_DOLLAR);
    const before = await open(first.url, { allowedErrors: /net::ERR_/ });
    for (const spent of ["$1.00 of", "$2.00 of"]) {
      await first.call();
      await alerts(before).toContain(spent);
    }
    await first.close();

    const page = await open((await gateway({ ...options, budgets: [{ usd: 1, per: "total" }] })).url);
    await headline(page).toBe("The budget is spent");
    await alerts(page).toContain("is spent: $2.00");
    await textOf(card(page, "Calls")).toContain("First try 2");
    await expect.poll(() => rows(page).count()).toBe(2);
  });

  test("a filter and a call have addresses, and a timeline gives costs and reasons", async () => {
    const routes = { "gpt-4o": ["anthropic/claude-sonnet-4-6", "a/gpt-4o"] };
    const { a, url, call, reconfigure } = await gateway({ routes });
    reconfigure({
      providers: { anthropic: { enabled: false }, a: { api: "openai", baseUrl: `${a.url}/v1`, apiKey: "key-a" } },
    });
    await call();
    a.next({ error: "overloaded", retryAfterMs: 100 }, A_DOLLAR);
    const tenant = "Société Générale 東京";
    const headers = { "x-stormjib-tenant": Buffer.from(tenant).toString("latin1"), "x-stormjib-tags": "user=7" };
    await fetch(url + CHAT, { method: "POST", headers, body: JSON.stringify(chatBody()) });
    const page = await open(`${url}#1h`);
    await page.getByText("Filters").click();
    await page.getByLabel("Tag").fill("user=7");
    await page.getByRole("button", { name: "Apply" }).click();
    await expect.poll(() => page.url()).toBe(`${url}/#1h?tag=user%3D7`);
    await expect.poll(() => rows(page).count()).toBe(1);
    const name = rows(page).getByText(tenant);
    expect(await name.evaluate((text) => text.scrollWidth <= text.clientWidth)).toBe(true);

    await rows(page).click();
    const shared = await open(url + (await page.getByText("Link to this call").getAttribute("href")));
    await textOf(shared.locator(".call-details")).toMatch(
      /overloaded \(503\) .* Waited as the provider asked .* answered \(200\) .* \$1.0000 .* Skipped anthropic\/.*enabled: false/,
    );
    expect(await shared.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBe(0);
  });

  test("a route says whether its backup could take its calls, and prompts how much was cached", async () => {
    const { a, url, call } = await gateway({ routes: { "gpt-4o": ["a/gpt-4o", "anthropic/claude-sonnet-4-6"] } });
    a.always({ usage: { inputTokens: 1000, cacheReadTokens: 750 } });
    await call();
    const page = await open(url);
    await textOf(card(page, "Routes")).toContain("gpt-4o Backups can carry it");
    await call({ n: 2 });
    await textOf(card(page, "Routes")).toMatch(
      /No backup can carry its traffic .* could not take 1 of 2 calls checked/,
    );
    await textOf(card(page, "Caches")).toContain("Read from providers' caches 75%");
  });

  test("the response cache shows its hits and what they saved", async () => {
    const { a, url, call } = await gateway({ cache: { ttl: "1h" } });
    a.always(A_DOLLAR);
    for (let calls = 0; calls < 4; calls++) await call();
    await textOf(card(await open(url), "Caches")).toContain("3 hits in 4 calls 75% The response cache saved $3.00.");
  });

  test("two gateways on one Redis are one dashboard", async () => {
    const options = { store: redis.place().url };
    const [one, other] = [await gateway(options), await gateway(options)];
    await one.call();
    other.a.always({ error: "no_credit" });
    const { headers } = await other.call();
    const page = await open(`${one.url}#5m?id=${headers["x-stormjib-call-id"]}`);
    await textOf(page.locator(".link")).toBe("Live, 2 gateways");
    await textOf(card(page, "Answered")).toContain("2 of 2 calls");
    await textOf(card(page, "Targets")).toContain("a/gpt-4o Unusable");
    await textOf(page.locator(".call-details")).toContain("no credit");
    await other.close();
    await textOf(page.locator(".link")).toBe("Live");
  });
});

test("with 100,000 tenants it reads Redis a page at a time, and still finds the dearest", {
  timeout: 90_000,
}, async () => {
  const { url: store, prefix } = redis.place();
  const fill = `for i = 1, 100000 do redis.call("HSET", KEYS[1], 'spent "t' .. i .. '"', i * 1000) end`;
  await redis.call("EVAL", fill, 1, `${prefix}balances:${new Date().toISOString().slice(0, 10)}`);
  const { url, call } = await gateway({ store, budgets: [{ usd: 1, per: "day", each: "tenant" }] });
  await call();
  await redis.call("CONFIG", "RESETSTAT");
  const page = await dashboard.open(url);
  await expect.poll(() => card(page, "Spend by tenant").innerText(), { timeout: 60_000 }).toMatch(/t100000.*t99999/s);
  await textOf(card(page, "Budgets")).toContain("6 of 100,001");
  expect(await redis.call("INFO", "commandstats")).toMatch(/cmdstat_hscan:calls=\d{3}/);
  expect((await get(url, "/dashboard/state")).body.length).toBeLessThan(50_000);
});
