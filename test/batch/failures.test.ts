import { existsSync, rmSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { temporaryFolder } from "../support/spend-entries.js";
import { CALL_USD, chatLine, idsUpTo, linesOf, says, USAGE, workbench } from "./workbench.js";

describe("a line that fails", () => {
  it("is final if it was refused, and otherwise is tried by the next run", async () => {
    const bench = await workbench([
      ...["fine", "wrong", "long", "unlucky"].map((id) => chatLine(id)),
      chatLine("typo", "Hi", "typo"),
    ]);
    const errors = {
      wrong: "bad_request",
      long: "context_length",
      unlucky: "server_error",
      typo: "unknown_model",
    } as const;
    bench.provider.always((request) => ({ error: Object.entries(errors).find(([word]) => says(request, word))?.[1] }));
    for (const _ of ["first", "again"]) {
      expect(await bench.run()).toMatchObject({
        earlyEnd: undefined,
        progress: { answered: 1, refused: 2, failed: 2 },
      });
      expect([bench.ids(), bench.ids(".failed")]).toEqual([
        ["fine", "long", "wrong"],
        ["typo", "unlucky"],
      ]);
    }
    bench.provider.always({});
    expect((await bench.run()).progress).toMatchObject({ answered: 3, refused: 2, failed: 0 });
    expect(existsSync(`${bench.output}.failed`)).toBe(false);
  });

  it("is not final because a backup refused it while its first choice was down", async () => {
    const bench = await workbench([chatLine("a")], { routes: { m: ["openai/down", "openai/small"] } });
    bench.provider.always(({ model }) => ({ error: model === "down" ? "overloaded" : "context_length" }));
    await bench.run();
    expect([bench.ids(), bench.ids(".failed")]).toEqual([[], ["a"]]);
  });

  it("goes last in the next run", async () => {
    const bench = await workbench([chatLine("poison")], { retry: { maxAttempts: 1 } });
    bench.provider.always((request) => (says(request, "poison") ? { error: "server_error" } : {}));
    await bench.run();
    bench.write([chatLine("poison"), chatLine("fine")]);
    await bench.run({ window: 1 });
    expect(bench.provider.requests.map((request) => says(request, "poison"))).toEqual([true, false, true]);
  });

  it.each([
    [0, 60, 5],
    [20, 80, 4000],
    [10, 177, 20],
  ])("holds up no other, though all from %i to %i always fail, in a window of %i", async (from, to, window) => {
    const isPoison = (index) => index >= from && index < to;
    const lines = idsUpTo(180).map((id, index) => chatLine(id, isPoison(index) ? "poison" : id));
    const bench = await workbench(lines, { breaker: { cooldown: 5 } });
    bench.provider.always((request) => (says(request, "poison") ? { error: "server_error" } : {}));
    await bench.run({ window });
    expect(bench.ids()).toEqual(
      idsUpTo(180)
        .filter((_, index) => !isPoison(index))
        .sort(),
    );
  });
});

it("never times out or turns away a line for waiting behind others", async () => {
  const bench = await workbench(linesOf(20), {
    limits: { concurrency: 1, queue: 2 },
    timeouts: { call: 300 },
    retry: { maxWait: 20 },
  });
  bench.provider.always({ delayMs: 20 });
  expect((await bench.run()).progress).toMatchObject({ answered: 20 });
});

it("waits out a pause longer than maxWait while lines are being answered", async () => {
  const bench = await workbench(linesOf(6), { limits: { concurrency: 1 }, retry: { maxWait: 20 } });
  bench.provider.next({}, { error: "rate_limit", retryAfterMs: 100 });
  expect(await bench.run()).toMatchObject({ earlyEnd: undefined, progress: { answered: 6 } });
});

describe("a run stops, and later resumes,", () => {
  it.each([
    ["bad_key", "bad_key"],
    ["no_credit", "no_credit"],
    ["unknown_model", "unknown_model"],
    ["overloaded", "outage"],
  ] as const)("when every request gets %s", async (error, code) => {
    const bench = await workbench(linesOf(100), { retry: { baseDelay: 1, maxWait: 50 } });
    bench.provider.always({ error });
    const { earlyEnd, progress } = await bench.run({ window: 20 });
    expect([earlyEnd?.code, bench.text()]).toEqual([code, ""]);
    expect(progress.remaining).toBeGreaterThan(60);
    bench.provider.always({});
    await bench.run();
    expect(bench.ids()).toEqual(idsUpTo(100).sort());
  });

  it("when the provider's address is wrong", async () => {
    const bench = await workbench(linesOf(30));
    bench.provider.always({ raw: { status: 404, body: "Not Found" } });
    expect([(await bench.run({ window: 2 })).earlyEnd?.code, bench.text()]).toEqual(["outage", ""]);
  });

  it("at its budget, which counts earlier runs until the output is deleted", async () => {
    const bench = await workbench(linesOf(3));
    await bench.run();
    bench.write(linesOf(30));
    for (const [budgetUsd, answered] of [
      [0.1, 10],
      [0.1, 10],
      [0.2, 22],
    ] as const) {
      expect(await bench.run({ budgetUsd })).toMatchObject({
        earlyEnd: { code: "budget_exceeded" },
        progress: { answered },
      });
      expect(bench.provider.requests.length * CALL_USD).toBeLessThanOrEqual(budgetUsd);
    }
    rmSync(bench.output);
    expect((await bench.run({ budgetUsd: 0.1 })).progress).toMatchObject({ answered: 10, failed: 0 });
  });

  it("at a configured budget, though its own has room", async () => {
    const budgets = [{ usd: 0.05, per: "day", each: "tenant" }] as const;
    const bench = await workbench(linesOf(30), { budgets, store: temporaryFolder() });
    bench.provider.always({ usage: USAGE });
    const { earlyEnd, progress } = await bench.run({ budgetUsd: 10 });
    expect([earlyEnd?.message, progress.answered]).toEqual([expect.stringContaining("$0.05 a day"), 5]);
  });
});
