import { readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { get } from "../gateway/requests.js";
import { inRepository } from "../processes/build.js";
import { server } from "../support/harness.js";
import { card, headline, rows, textOf, useDashboard } from "./support/dashboard.js";

const { open, gateway, build } = useDashboard();

/** Whether a chart has a pixel in exactly this colour of the present theme. */
const isPainted = (page, chart, color) =>
  card(page, chart)
    .locator("canvas")
    .evaluate((canvas, name) => {
      const hex = getComputedStyle(canvas).getPropertyValue(name).trim().slice(1);
      const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
      copy.drawImage(canvas, 0, 0);
      const pixels = new Uint32Array(copy.getImageData(0, 0, canvas.width, canvas.height).data.buffer);
      return pixels.includes(Number.parseInt(`ff${hex.match(/../g).reverse().join("")}`, 16));
    }, color);

test("with no calls it says how to send one, and then follows an outage live", async () => {
  const { a, url, call } = await gateway({ budgets: [{ usd: 10, per: "day" }] });
  const page = await open(url);
  await headline(page).toBe("No calls yet");
  await textOf(card(page, "Send your first call")).toContain(`OPENAI_BASE_URL=${url}/v1`);

  a.next({ usage: { inputTokens: 1_000_000, outputTokens: 0 } }).always({ error: "no_credit" });
  await call();
  await headline(page).toBe("Calls are getting through");
  await textOf(card(page, "Budgets")).toContain("$2.50 of $10.00 25%");

  for (let calls = 0; calls < 3; calls++) await call();
  await textOf(card(page, "Rescued")).toContain("0 by retry, 3 by a backup");
  await headline(page).toBe("Calls are getting through, despite trouble");
  await textOf(card(page, "Targets")).toMatch(/a\/gpt-4o Unusable: no credit.*b\/gpt-4o Healthy/);
  await textOf(page.getByRole("list", { name: "Open alerts" })).toContain("Critical a/gpt-4o is unusable");
  await expect.poll(() => isPainted(page, "Calls", "--backup")).toBe(true);
  expect(await isPainted(page, "Calls", "--bad")).toBe(false);
});

test("the keyboard changes the range, reads a chart and opens a call's timeline, which then holds still", async () => {
  const { a, url, call } = await gateway();
  a.next({ error: "overloaded", retryAfterMs: 200 });
  await call();
  const page = await open(url);
  await rows(page).waitFor();
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };

  await press("Tab", "Tab", "Tab", "Enter");
  await textOf(card(page, "Calls")).toMatch(/per 1 min.*Retried 1/);
  await press("Tab", "Tab", "Home");
  await textOf(card(page, "Calls")).toMatch(/at \d\d:\d\d:00.*Retried 0/);

  await press(...Array(9).fill("Tab"), "Enter");
  const timeline = page.getByRole("list", { name: "Attempts and waits" });
  await textOf(timeline).toMatch(/^1\. a\/gpt-4o overloaded \(503\) .* Waited .* 2\. a\/gpt-4o answered \(200\)/);
  await call();
  await textOf(card(page, "Answered")).toContain("2 of 2 calls");
  expect(await rows(page).count()).toBe(1);

  await press("Escape", "Shift+Tab");
  await expect.poll(() => rows(page).count()).toBe(2);
  expect(await timeline.count()).toBe(0);
});

test("shows callers' markup as text", async () => {
  const { url, call } = await gateway({ budgets: [{ usd: 0, per: "day", soft: true, each: "tenant" }] });
  const tenant = '"><img id=planted src=x onerror=alert(1)>';
  const model = "a/<script id=planted>alert(1)</script>";
  await call({}, { "x-stormjib-tenant": tenant });
  await call({ model: `${model}\u202e` });
  const page = await open(url);
  await rows(page).first().click();
  await textOf(page.getByRole("list", { name: "Attempts and waits" })).toContain(`${model}\ufffd`);
  await textOf(card(page, "Targets")).toContain(model);
  for (const name of ["Recent calls", "Spend by tenant", "Budgets"]) await textOf(card(page, name)).toContain(tenant);
  await textOf(page.getByRole("list", { name: "Open alerts" })).toContain("<img id=planted");
  expect(await page.locator("#planted").count()).toBe(0);
});

test("fits a phone with no sideways scroll, however long the names", async () => {
  const { a, url, call } = await gateway({ budgets: [{ usd: 5, per: "day", soft: true, each: "tenant" }] });
  const page = await open(url, { viewport: { width: 1200, height: 700 } });
  const overflowAt = async (width) => {
    await page.setViewportSize({ width, height: 700 });
    return page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  };
  await headline(page).toBe("No calls yet");
  expect(await overflowAt(320)).toBe(0);

  await overflowAt(1200);
  await call({}, { "x-stormjib-tenant": "T".repeat(250) });
  a.next({ error: "no_credit" });
  await call({ model: `a/${"M".repeat(500)}` });
  await page.getByRole("list", { name: "Open alerts" }).waitFor();
  await rows(page).first().click();
  for (const width of [901, 768, 390, 320]) expect(await overflowAt(width), `${width} px`).toBe(0);
  await expect.poll(async () => (await page.locator("canvas").first().boundingBox()).width).toBeLessThan(300);
});

test("follows the system into dark mode, charts included", async () => {
  const { url, call } = await gateway();
  await call();
  const page = await open(url, { colorScheme: "light" });
  const brightness = (property) =>
    page.evaluate((name) => Number(/\d+/.exec(getComputedStyle(document.body)[name])), property);
  await expect.poll(() => isPainted(page, "Calls", "--good")).toBe(true);
  expect((await brightness("backgroundColor")) - (await brightness("color"))).toBeGreaterThan(200);

  await page.emulateMedia({ colorScheme: "dark" });
  expect((await brightness("color")) - (await brightness("backgroundColor"))).toBeGreaterThan(200);
  await expect.poll(() => isPainted(page, "Calls", "--good"), { timeout: 5000 }).toBe(true);
});

test("takes adminKey as the browser's password, and says so when it stops working", async () => {
  const keys = [{ key: "client-key-of-some-length" }];
  const adminKey = "admin-key-of-some-length";
  const { url, reconfigure } = await gateway({ gateway: { keys, adminKey } });
  for (const path of ["/", "/dashboard/app.js", "/dashboard/state/1m"]) expect((await get(url, path)).status).toBe(401);

  const page = await open(url, { httpCredentials: { username: "any", password: adminKey }, allowedErrors: /401/ });
  await headline(page).toBe("No calls yet");
  reconfigure({ gateway: { keys, adminKey: "another-key-of-some-length" } });
  await headline(page).toBe("The admin key was turned down");
});

test("says when the gateway goes away, keeps what it knew, and recovers by itself", async () => {
  const first = await gateway();
  await first.call({}, { "x-stormjib-tenant": "before" });
  const page = await open(first.url, { allowedErrors: /net::ERR_(CONNECTION|EMPTY)/ });
  await rows(page).waitFor();

  await first.close();
  await headline(page).toBe("The gateway is not answering");
  await textOf(rows(page)).toContain("before");

  const second = await gateway({}, Number(new URL(first.url).port));
  await second.call({}, { "x-stormjib-tenant": "after" });
  await headline(page).toBe("Calls are getting through");
  await textOf(rows(page)).toContain("after");
});

test("works behind a proxy that adds a prefix and changes Host", async () => {
  const { url } = await gateway();
  const proxy = await server((incoming, response) => {
    if (!incoming.url.startsWith("/llm/")) return response.writeHead(404).end();
    const headers = { ...incoming.headers, host: new URL(url).host };
    const relay = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    request(url + incoming.url.slice("/llm".length), { headers }, relay).end();
  });
  await textOf(card(await open(`${proxy.url}/llm/`), "Send your first call")).toContain(`${proxy.url}/llm/v1`);
});

test("the bundle carries its libraries' licences", () => {
  const bundle = readFileSync(join(build(), "dashboard/app.js"), "utf8");
  for (const name of ["preact", "uplot"])
    expect(bundle).toContain(readFileSync(inRepository(`node_modules/${name}/LICENSE`), "utf8").trim());
});
