import Anthropic from "@anthropic-ai/sdk";
import { expect, test, vi } from "vitest";
import { type Reply, startProvider } from "../../testing/index.js";
import { runDemo } from "./demo.js";
import { SCENARIOS, type Scenario } from "./scenarios.js";
import { fetchWithSdkRetry } from "./sdk-retry.js";

const ESCAPE = "\x1b";

async function run(scenarios: Scenario[], terminal = {}) {
  let printed = "";
  const comparisons = await runDemo({ write: (text) => (printed += text), ...terminal }, scenarios);
  return { comparisons, printed };
}

const shortened = (name: string, calls: number) =>
  SCENARIOS.filter((scenario) => scenario.name === name).map((scenario) => ({ ...scenario, calls, spanMs: 300 }));

test("prints what each side measured, in plain lines off a terminal", async () => {
  const { comparisons, printed } = await run([...shortened("Healthy", 5), ...shortened("Broken streams", 20)]);
  const [healthy, broken] = comparisons;
  expect(healthy).toMatchObject({ plain: { whole: 5, requests: 5 }, guarded: { whole: 5, requests: 5 }, rescued: 0 });
  expect(broken).toMatchObject({ plain: { requests: 20 }, guarded: { whole: 20 } });

  // Both sides meet the same faults, so the calls that one lost are the calls that the other rescued.
  const lost = 20 - (broken?.plain.whole ?? 0);
  expect(lost).toBeGreaterThan(0);
  expect(broken?.rescued).toBe(lost);
  expect(printed).toContain("The providers are simulated");
  expect(printed).toMatch(new RegExp(`^Broken streams +${20 - lost} +${lost} +20 +[\\d.]+ s │ +20 +0 `, "m"));
  expect(printed).toContain(`Lost, of 25 calls: ${lost} without Stormjib, 0 with it.`);
  expect(printed).not.toContain(ESCAPE);
  expect(printed.split("\n").filter((line) => line.length > 80)).toEqual([]);
});

test("fails over to the OpenAI backup, whose answers reach the caller as whole Anthropic streams", async () => {
  const down = shortened("Failover", 10).map((scenario) => ({
    ...scenario,
    reply: (): Reply => ({ error: "overloaded" }),
  }));
  const { comparisons, printed } = await run(down);
  expect(comparisons).toMatchObject([{ plain: { failed: 10 }, guarded: { whole: 10 }, translated: 10 }]);
  expect(printed).toContain("and 10 that the OpenAI backup answered");
  expect(printed.split("\n").filter((line) => line.length > 80)).toEqual([]);
});

test("redraws its progress on a terminal", async () => {
  vi.stubEnv("TERM", "xterm");
  const { printed } = await run(shortened("Healthy", 5), { isTTY: true, columns: 100 });
  expect(printed).toContain(`${ESCAPE}[2F`);
});

test.concurrent.for<Reply>([{ error: "overloaded" }, { fault: "reset" }, { error: "bad_request" }])(
  "the side without Stormjib retries %o as the real SDK does",
  async (reply, { expect }) => {
    const provider = await startProvider();
    provider.always(reply);
    const params = { max_tokens: 9, messages: [{ role: "user" as const, content: "Hi" }] };
    const init = { method: "POST", headers: { "anthropic-version": "2023-06-01" } };
    await Promise.allSettled([
      new Anthropic({ baseURL: provider.url, apiKey: "any" }).messages.create({ ...params, model: "sdk" }),
      fetchWithSdkRetry(`${provider.url}/v1/messages`, { ...init, body: JSON.stringify({ ...params, model: "ours" }) }),
    ]);
    await provider.close();

    const [theirs = [], ours = []] = ["sdk", "ours"].map((model) =>
      provider.requests.filter((request) => request.model === model).map(({ at }) => at),
    );
    expect(ours).toHaveLength(theirs.length);
    // Jitter alone can put the two up to 375 ms apart.
    expect(Math.abs((ours.at(-1) ?? 0) - (theirs.at(-1) ?? Infinity))).toBeLessThan(600);
  },
);
