import { expect, test, vi } from "vitest";
import { CHAT, chatBody, get, post } from "../gateway/requests.js";
import { chat } from "../support/clients.js";
import { gateway } from "../support/doors.js";
import { provider, twoTargets } from "../support/harness.js";

const stateOf = async (url, range = "") => (await get(url, `/dashboard/state${range}`)).json;

test("tells of an outage: the sick target, the rescues, the alert and the spend", async () => {
  const { a, routing } = await twoTargets(chat);
  a.always({ error: "no_credit" });
  const { url } = await gateway(a.url, { ...routing, budgets: [{ usd: 10, per: "day" }] });
  for (const tenant of ["red", "blue"]) await post(url, CHAT, chatBody(), { "x-stormjib-tenant": tenant });
  const state = await vi.waitUntil(async () => stateOf(url).then((state) => state.alerts.length > 0 && state), 5000);

  expect(state.targets).toMatchObject([
    { name: "a/gpt-4o", condition: "unusable", reason: "no_credit" },
    { name: "b/gpt-4o", condition: "healthy" },
  ]);
  expect(state.period.total).toMatchObject({ direct: 0, switched: 2, failed: 0 });
  expect(state.alerts).toMatchObject([{ severity: "critical", message: expect.stringContaining("a/gpt-4o") }]);
  const { calls } = (await get(url, "/dashboard/calls?outcome=rescued")).json;
  expect(calls.map(({ tenant, attemptCount }) => [tenant, attemptCount])).toEqual([
    ["blue", 1],
    ["red", 2],
  ]);
  expect(state.spend.spentUsd).toBeGreaterThan(0);
  expect(state.spend.budgets).toMatchObject([
    { limitUsd: 10, spentUsd: expect.closeTo(state.period.total.costUsd, 9) },
  ]);
});

test("says that a target is down, and why, while its calls are still waiting", async () => {
  const a = (await provider()).always({ error: "overloaded" });
  const { url } = await gateway(a.url, { breaker: { failures: 1, cooldown: "30s" } });
  const waiting = post(url, CHAT, chatBody(), { authorization: "Bearer key" }).catch(() => {});
  await vi.waitFor(async () => {
    expect((await stateOf(url)).targets).toMatchObject([{ condition: "down", reason: "overloaded", queued: 1 }]);
  }, 5000);
  expect(await Promise.race([waiting, "waiting"])).toBe("waiting");
});

test("a budget that is spent hides its own warning", async () => {
  const a = (await provider()).always({ usage: { inputTokens: 360_000, outputTokens: 0 } });
  const { url, instance } = await gateway(a.url, { budgets: [{ usd: 1, per: "day", soft: true }] });
  for (const open of [1, 2]) {
    await post(url, CHAT, chatBody(), { authorization: "Bearer key" });
    await vi.waitUntil(() => instance.alerts.open.length === open, 5000);
  }
  expect(await stateOf(url)).toMatchObject({
    alertCount: 1,
    alerts: [{ message: expect.stringContaining("is spent") }],
  });
});

test("holds no prompt, answer, key, address or provider's message", async () => {
  const a = await provider();
  a.next({ raw: { status: 500, body: { error: { message: "SECRET echo" } } } }, { text: "SECRET answer" });
  const { url } = await gateway(a.url);
  const body = chatBody({ messages: [{ role: "user", content: "SECRET prompt" }] });
  await post(url, CHAT, body, { authorization: "Bearer SECRET-key" });
  const [state, log] = await Promise.all([get(url, "/dashboard/state"), get(url, "/dashboard/calls")]);
  expect(log.json.calls).toMatchObject([{ fate: "retried" }]);
  expect(state.body + log.body).not.toContain("SECRET");
  expect(state.body + log.body).not.toContain(a.url);
});

test("serves the page and each range, and nothing else", async () => {
  const { url } = await gateway((await provider()).url);
  expect((await get(url, "/")).body).toContain("<title>Stormjib</title>");
  const states = await Promise.all(["/1m", "", "/1h", "/24h"].map((range) => stateOf(url, range)));
  expect(states.map(({ period }) => (period.stepMs * period.steps.length) / 60_000)).toEqual([1, 5, 60, 1440]);
  for (const path of ["/dashboard/state/2m", "/dashboard/state/constructor", "/dashboard/../index.js", "/dashboard/"])
    expect((await get(url, path)).status, path).toBe(404);
});
