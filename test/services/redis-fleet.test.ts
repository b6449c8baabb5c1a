import { join } from "node:path";
import { afterAll, beforeEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { DEFAULT_TEXT } from "../../src/testing/index.js";
import { CALL_USD, linesOf, workbench } from "../batch/workbench.js";
import { useSpenders } from "../processes/spenders.js";
import { anthropic, chat } from "../support/clients.js";
import { gateway } from "../support/doors.js";
import { provider, stormjib } from "../support/harness.js";
import { RedisServer } from "./redis-server.js";

const { start } = useSpenders();
const server = new RedisServer();
beforeEach(() => server.start());
afterAll(() => server.remove());

const spanMs = ({ requests }) => requests.at(-1).at - requests[0].at;

describe("a fleet on Redis", () => {
  it("keeps one rate limit between four processes, and uses all of it", async () => {
    const a = await provider();
    const options = { store: server.place().url, limits: { requestsPerMinute: 2400 } };
    const processes = await Promise.all(
      Array.from({ length: 4 }, () => start({ options, url: a.url, lanes: 10, calls: 4 })),
    );
    expect(await Promise.all(processes.map(({ run }) => run()))).toMatchObject(Array(4).fill({ exit: 0, errors: "" }));
    expect(a.requests).toHaveLength(160);
    const perSecond = (1000 * a.requests.length) / spanMs(a);
    expect(perSecond).toBeLessThan(43);
    expect(perSecond).toBeGreaterThan(30);
  });

  it("keeps one token limit, by what answers really used", async () => {
    const a = (await provider()).always({ usage: { inputTokens: 900, outputTokens: 100 } });
    const options = { store: server.place().url, limits: { tokensPerMinute: 600_000 } };
    const members = Array.from({ length: 4 }, () => anthropic.connect(a.url, stormjib(options).jib.fetch));
    for (let round = 0; round < 5; round++) await Promise.all(members.map(({ ask }) => ask()));
    expect(spanMs(a)).toBeGreaterThan(1500);
  });

  it("shares a pause that the provider asks of one member", async () => {
    const a = (await provider()).next({ error: "rate_limit", retryAfterMs: 1000 });
    const store = server.place().url;
    const [told, other] = [0, 1].map(() => stormjib({ store, retry: { maxAttempts: 1 } }).jib);
    await expect(chat.connect(a.url, told.fetch).ask()).rejects.toMatchObject({ status: 429 });
    await told.flush();
    expect(await chat.connect(a.url, other.fetch).ask()).toBe(DEFAULT_TEXT);
    expect(spanMs(a)).toBeGreaterThanOrEqual(1000);
  });

  it("of gateways shares a budget, a limit and a pause", async () => {
    const a = (await provider()).always({ usage: { inputTokens: 10, outputTokens: 100 } });
    a.next({ error: "rate_limit", retryAfterMs: 1000 });
    const options = {
      store: server.place().url,
      limits: { requestsPerMinute: 300 },
      retry: { maxAttempts: 1 },
      prices: { "claude-sonnet-4-6": { input: 0, output: 10_000 } },
      budgets: [{ usd: 4.5, per: "total" }],
    };
    const [told, other] = await Promise.all([gateway(a.url, options), gateway(a.url, options)]);
    const ask = ({ url }) =>
      anthropic
        .connect(url)
        .ask()
        .catch(({ status }) => status);
    expect(await ask(told)).toBe(429);
    await told.instance.flush();
    expect(await ask(other)).toBe(DEFAULT_TEXT);
    expect(spanMs(a)).toBeGreaterThanOrEqual(1000);
    const answers = await Promise.all([told, other, told, other, told, other].map(ask));
    expect(answers.toSorted()).toEqual([402, 402, 402, DEFAULT_TEXT, DEFAULT_TEXT, DEFAULT_TEXT]);
    expect(spanMs({ requests: a.requests.slice(2) })).toBeGreaterThan(300);
  });

  it("sends a budget alert once", async () => {
    const a = (await provider()).always({ usage: { inputTokens: 1000, outputTokens: 0 } });
    const options = { store: server.place().url, budgets: [{ usd: 0.008, per: "total", soft: true }] };
    const members = Array.from({ length: 3 }, () => stormjib(options).jib);
    const alerts = [];
    for (const jib of members) jib.on("alert", ({ name }) => alerts.push(name));
    await Promise.all(members.map((jib) => chat.connect(a.url, jib.fetch).ask()));
    for (let look = 0; look < 2; look++) await Promise.all(members.map((jib) => jib.flush()));
    expect(alerts).toEqual(["budget_warning"]);
  });

  it("alerts again, and once, for a budget that resolved and has run out again", async () => {
    vi.useFakeTimers({ toFake: ["Date"], now: new Date("2027-01-04T12:00:00Z") });
    onTestFinished(() => void vi.useRealTimers());
    const a = (await provider()).always({ usage: { inputTokens: 1000, outputTokens: 0 } });
    const store = server.place().url;
    const capped = (usd) => ({ store, budgets: [{ usd, per: "day", soft: true }] });
    const members = await Promise.all([gateway(a.url, capped(0.001)), gateway(a.url, capped(0.001))]);
    const story = [];
    for (const { instance } of members)
      instance.alerts.events.on("alert", ({ name, status }) => name === "budget_spent" && story.push(status));
    const look = () => Promise.all(members.map(({ instance }) => instance.flush()));
    const spend = () => Promise.all(members.map(({ url }) => chat.connect(url).ask())).then(look);

    await spend();
    for (const usd of [100, 0.001]) {
      for (const { reconfigure } of members) reconfigure(capped(usd));
      await look();
    }
    expect(story).toEqual(["firing", "resolved", "firing"]);
    vi.setSystemTime(new Date("2027-01-05T12:00:00Z"));
    await look();
    await spend();
    expect(story.slice(3)).toEqual(["resolved", "firing"]);
  });

  it("alerts for each batch's own budget, though two have the same", async () => {
    const sink = (await provider()).always({ raw: { status: 200, body: "ok" } });
    const bench = await workbench(linesOf(5), { store: server.place().url, alerts: { webhook: `${sink.url}/hook` } });
    for (const name of ["monday", "tuesday"]) await bench.run({ budgetUsd: 3 * CALL_USD }, join(bench.folder, name));
    const spent = sink.requests.map(({ body }) => body).filter(({ name }) => name === "budget_spent");
    expect(spent.map(({ message }) => /(\w+) is spent/.exec(message)?.[1])).toEqual(["monday", "tuesday"]);
  });

  it("carries on under its own limit while Redis is down", async () => {
    const a = await provider();
    const { jib } = stormjib({ store: server.place().url, limits: { requestsPerMinute: 600 } });
    const sdk = chat.connect(a.url, jib.fetch);
    await sdk.ask();
    await server.stop();
    expect(await Promise.all(Array.from({ length: 6 }, () => sdk.ask()))).toEqual(Array(6).fill(DEFAULT_TEXT));
    expect(spanMs(a)).toBeGreaterThan(500);
    await server.start();
    await expect.poll(() => jib.flush().then(() => "landed", String), { timeout: 10_000 }).toBe("landed");
  });
});
