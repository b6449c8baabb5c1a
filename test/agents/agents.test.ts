import { describe, expect, test } from "vitest";
import { promptText, sharedStart } from "../support/prompts.js";
import { AGENTS } from "./agents.js";
import { hasTools, session, turnOf } from "./session.js";

const VENDORS = [
  { provider: "spare", api: "anthropic", model: "claude-sonnet-5" },
  { provider: "spare", api: "openai", model: "gpt-6-sol" },
  { provider: "spare", api: "gemini", model: "gemini-3.5-flash" },
];
const BY_NAME = [
  { provider: "deepseek", model: "deepseek-reasoner" },
  { provider: "mistral", model: "devstral-medium" },
];
const DOWN = { error: "overloaded" };

describe.each(AGENTS)("$name", (agent) => {
  const older = { provider: "spare", api: agent.vendor, model: agent.older };
  const others = VENDORS.filter(({ api }) => api !== agent.vendor);

  test("works while its provider does, and its backup could have taken every call", async () => {
    const { expectDone, own, other, instance } = await session(agent, { backup: others[0] });
    expectDone();
    expect(other.requests).toEqual([]);
    expect(instance.stats.read().backups).toMatchObject([
      { route: agent.route, checked: own.requests.length, blocked: 0 },
    ]);
  });

  // Chat has no web search, and one is never just dropped.
  test.each([...others, older, ...(agent.searchesWeb ? [] : BY_NAME)])(
    "works on $model with its provider down, and over ten turns each prompt begins with the one before",
    async (backup) => {
      const { expectDone, other } = await session(agent, { backup, primary: () => DOWN, files: 9 });
      expectDone();
      const prompts = other.requests.filter(hasTools).map(({ body }) => promptText(body));
      expect(prompts).toHaveLength(11);
      const shares = prompts.slice(1).map((next, index) => sharedStart(prompts[index], next));
      expect(Math.min(...shares)).toBeGreaterThanOrEqual(0.95);
    },
  );

  test.each([...others, older])("moves to $model in the middle of its loop, and back", async (backup) => {
    const primary = (request, reply) => (hasTools(request) && [1, 2].includes(turnOf(request)) ? DOWN : reply);
    const { expectDone, own, other } = await session(agent, { backup, primary, files: 3, detour: true });
    expectDone();
    expect(other.requests.map(turnOf).slice(0, 2)).toEqual([1, 2]);
    expect([0, -1].map((index) => own.requests.filter(hasTools).at(index).state)).toEqual(["answered", "answered"]);
    // The tool that the backup searched for has been loaded.
    if (agent.detour)
      expect(other.requests[1].raw.toString()).toMatch(/can now be called|"tool_reference"|"tool_addition"/);
  });

  test.each(["reset", "end"])("gets over a stream that is cut by a %s", async (fault) => {
    let cuts = 0;
    const primary = (request, reply) =>
      hasTools(request) && turnOf(request) === 1 && cuts++ === 0
        ? { text: "Here is a long text that will never be finished at all.", fault, at: "midway" }
        : reply;
    const { expectDone, records } = await session(agent, { backup: others[0], primary });
    expectDone();
    expect(records.filter(({ outcome }) => outcome === "failed")).toMatchObject([{ status: 200 }]);
  });
});

test.each([AGENTS[0], AGENTS[4]])(
  "$name compacts its conversation when its backup's context is full",
  async (agent) => {
    let overflows = 0;
    const { expectDone, other } = await session(agent, {
      backup: VENDORS[1],
      files: 4,
      primary: () => DOWN,
      secondary: (request, reply) => (turnOf(request) === 3 && overflows++ === 0 ? { error: "context_length" } : reply),
      options: { retry: { maxAttempts: 4 } },
    });
    // opencode finishes its work, and then still exits with the error that made it compact.
    expectDone(agent.name === "opencode" ? 1 : 0);
    const afterOverflow = other.requests.slice(4).map(turnOf);
    expect(Math.min(...afterOverflow)).toBeLessThan(3);
  },
);

test("Gemini CLI and Codex sit out a first text that takes longer than their patience for silence", async () => {
  const [, codex, , gemini] = AGENTS;
  const impatient = (...given) => {
    const launch = codex.launch(...given);
    return { ...launch, flags: [...launch.flags, "-c", "model_providers.stormjib.stream_idle_timeout_ms=20000"] };
  };
  const primary = (request, reply) =>
    hasTools(request) && turnOf(request) === 0 ? { ...reply, delayMs: 23_000 } : reply;
  const sessions = [gemini, { ...codex, launch: impatient }].map((agent) =>
    session(agent, { backup: VENDORS[0], primary, options: { experiments: false, timeouts: { firstContent: "1m" } } }),
  );
  for (const { expectDone, records, other } of await Promise.all(sessions)) {
    expectDone();
    expect([records.filter(({ outcome }) => outcome !== "ok"), other.requests]).toEqual([[], []]);
  }
});

test.each(AGENTS)("$name works on its default model under a budget of two dollars", async (agent) => {
  const options = { store: "memory", budgets: [{ usd: 2, per: "day" }] };
  const { expectDone, records } = await session(agent, { backup: VENDORS[0], files: 3, options });
  expectDone();
  expect(records.filter(({ outcome, skipped }) => outcome === "failed" || skipped.length > 0)).toEqual([]);
  expect(records.filter(({ costUsd }) => costUsd > 0).length).toBeGreaterThanOrEqual(5);
});
