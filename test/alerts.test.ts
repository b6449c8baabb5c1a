import { hostname } from "node:os";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { anthropic, chat } from "./support/clients.js";
import { alone, server, withBackup } from "./support/harness.js";

const once = { retry: { maxAttempts: 1 }, breaker: { failures: 1000 } };
const times = (count, call) => Promise.allSettled(Array.from({ length: count }, call));

/** A loopback sink. `statuses` are what it answers first. */
async function sink(...statuses) {
  const received = [];
  const { url } = await server(async (request, response) => {
    const body = await json(request);
    const status = statuses.shift() ?? 200;
    if (status === 200) received.push(body);
    response.writeHead(status).end();
  });
  const story = () => received.map(({ name, severity, status }) => `${name} ${severity} ${status}`);
  return {
    url,
    received,
    story,
    hears: (...expected) => vi.waitFor(() => expect(story()).toEqual(expected), { timeout: 5000, interval: 20 }),
  };
}

test("the error rate needs minCalls, ignores callers' faults, fires once and resolves when traffic stops", async () => {
  const { url, story, hears } = await sink(503);
  const { a, jib, sdk } = await alone(chat, { ...once, alerts: { webhook: url, window: 1000, minCalls: 5 } });
  a.always({ error: "bad_request" });
  await times(10, () => sdk.ask());
  a.always({ error: "server_error" });
  await times(4, () => sdk.ask());
  await jib.flush();
  expect(story()).toEqual([]);
  await times(10, () => sdk.ask());
  await hears("error_rate critical firing", "error_rate critical resolved");
});

test("calls that were rescued raise no error rate", async () => {
  const { url, story } = await sink();
  const { a, jib, sdk } = await withBackup(chat, { alerts: { webhook: url, minCalls: 1 } });
  a.always({ error: "overloaded" });
  for (let i = 0; i < 8; i++) await sdk.ask();
  await jib.flush();
  expect(story()).toEqual([]);
  expect(jib.stats()).toMatchObject({
    count: 8,
    errorRate: 0,
    rescued: 8,
    targets: { "a/gpt-4o": { errorRate: 1, health: "open" }, "b/gpt-4o": { count: 8, errors: 0, health: "closed" } },
  });
});

test("slow answers raise the latency alert, also as an event", async () => {
  const { url, hears } = await sink();
  const { a, jib, sdk } = await alone(chat, { alerts: { webhook: url, window: 500, minCalls: 3, p95Latency: 50 } });
  const events = [];
  jib.on("alert", ({ status }) => events.push(status));
  a.always({ delayMs: 100 });
  await times(3, () => sdk.ask());
  expect(jib.stats().p50Ms).toBeGreaterThan(98);
  await hears("p95_latency warning firing", "p95_latency warning resolved");
  expect(events).toEqual(["firing", "resolved"]);
});

test("a breaker that stays open is reported while a backup hides it, and resolves with no traffic", async () => {
  const { url, received, hears } = await sink();
  const { a, sdk } = await withBackup(chat, { alerts: { webhook: url, window: 600, breakerOpen: 100 } });
  a.always({ error: "overloaded" });
  await times(8, () => sdk.ask());
  await hears("breaker_open warning firing", "breaker_open warning resolved");
  expect(received[0]).toMatchObject({ target: "a/gpt-4o", message: expect.stringContaining("overloaded") });
});

test("a target with no credit is reported while a backup hides it, and resolves when it answers", async () => {
  const { url, hears } = await sink();
  const { a, sdk } = await withBackup(chat, { alerts: { webhook: url, window: 500 } });
  a.next({ error: "no_credit" });
  await sdk.ask();
  await hears("target_unusable critical firing");
  await sdk.ask({ headers: { "x-stormjib-fallback": "off" } });
  await hears("target_unusable critical firing", "target_unusable critical resolved");
});

test("a budget warns, is spent, and resolves when its day turns over; Slack and PagerDuty get their own forms", async () => {
  vi.useFakeTimers({ toFake: ["Date"], now: new Date("2027-01-04T23:00:00Z") });
  onTestFinished(() => vi.useRealTimers());
  const [webhook, slack, pagerduty] = await Promise.all([sink(), sink(), sink()]);
  const { a, jib, sdk } = await alone(anthropic, {
    store: "memory",
    budgets: [{ usd: 0.01, per: "day", each: "tenant" }],
    alerts: { window: 500, webhook: webhook.url, slack: slack.url, pagerduty: { routingKey: "R", url: pagerduty.url } },
  });
  const ask = () => sdk.ask({ headers: { "x-stormjib-tenant": "<!channel> & co" } });
  a.always({ usage: { inputTokens: 3000, outputTokens: 0 } });
  await ask();
  await webhook.hears("budget_warning warning firing");
  await expect(ask()).rejects.toMatchObject({ status: 402 });
  await jib.flush();
  vi.setSystemTime(new Date("2027-01-05T00:00:00Z"));
  await webhook.hears(
    "budget_warning warning firing",
    "budget_spent critical firing",
    "budget_warning warning resolved",
    "budget_spent critical resolved",
  );
  await jib.flush();

  expect(JSON.stringify(slack.received)).not.toContain("<!channel>");
  expect(slack.received[0].text).toContain("&lt;!channel&gt; &amp; co");
  const [warned, spent, warningOver] = pagerduty.received;
  expect(spent).toMatchObject({
    routing_key: "R",
    event_action: "trigger",
    payload: { severity: "critical", source: `${hostname()}:${process.pid}` },
  });
  expect(warningOver).toMatchObject({ event_action: "resolve", dedup_key: warned.dedup_key });
  expect(spent.dedup_key).not.toBe(warned.dedup_key);
});

test("a sink that hangs or refuses delays no call, and its URL is not shown", async () => {
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  const held = [];
  const hanging = await server((_, response) => held.push(response));
  const { a, jib, sdk } = await withBackup(chat, { alerts: { webhook: `${hanging.url}/secret-token` } });
  a.next({ error: "bad_key" });
  await sdk.ask();
  await vi.waitFor(() => expect(held).toHaveLength(1));
  expect((await times(3, () => sdk.ask())).map(({ status }) => status)).toEqual(Array(3).fill("fulfilled"));
  held[0].writeHead(404).end();
  await jib.flush();
  expect(warn.mock.calls).toEqual([
    ["stormjib: the target_unusable alert could not be sent to alerts.webhook: it answered 404"],
  ]);
});

test("a sink that has moved is reported, though the page that it points to answers", async () => {
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  const moved = await server(({ url }, response) =>
    response.writeHead(url === "/" ? 200 : 301, { location: "/" }).end(),
  );
  const { a, jib, sdk } = await withBackup(chat, { alerts: { webhook: `${moved.url}/old` } });
  a.next({ error: "bad_key" });
  await sdk.ask();
  await jib.flush();
  expect(warn.mock.calls).toEqual([[expect.stringContaining("alerts.webhook: it redirects")]]);
});
