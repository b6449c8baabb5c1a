import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { createStormjib } from "../../index.js";
import { runSpend } from "./spend.js";

let folder: string;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "stormjib-spend-"));
  vi.useFakeTimers({ toFake: ["Date"], now: new Date("2026-03-10T12:00:00Z") });
});
afterEach(() => {
  vi.useRealTimers();
  rmSync(folder, { recursive: true });
});

const optionsFor = () => ({
  store: join(folder, "store"),
  timeZone: "Europe/Oslo",
  prices: { mine: { input: 1, output: 10 } },
  budgets: [{ usd: 10, per: "day", name: "daily" }],
});

async function record(...charges) {
  const jib = createStormjib(optionsFor());
  for (const [model, tenant] of charges) {
    await jib.charge(model, { inputTokens: 1_500_000, outputTokens: 100_000 }, { tenant });
  }
  await jib.close();
}

async function spend(flags = {}) {
  const config = join(folder, "stormjib.json");
  writeFileSync(config, JSON.stringify(optionsFor()));
  const printed = { output: "", notices: "" };
  const to = (name) => ({ write: (text) => (printed[name] += text) });
  await runSpend({ config, ...flags }, to("output"), to("notices"));
  return printed;
}

test("shows budgets, breakdowns and single calls, and never takes an unknown price for $0", async () => {
  await record(["mine", "acme"], ["mystery", "東京"]);
  expect((await spend({ days: 7, calls: 5 })).output).toMatchInlineSnapshot(`
    "The 7 days to 2026-03-10 (Europe/Oslo)
    $2.50 spent, 2 calls answered, $0.00 reserved
    Of that spend: $0.00 on failed attempts, $0.00 on hedges, $0.00 estimated
    In no sum: 1 attempt with an unknown price (see the prices option)

    Budget   Limit  Spent  Reserved  Remaining  Used  Resets
    daily   $10.00  $2.50     $0.00      $7.50   25%  2026-03-11

    Day         Calls  Tokens in  Tokens out  Spent  Unpriced
    2026-03-10      2  3,000,000     200,000  $2.50         1

    Model    Calls  Tokens in  Tokens out    Spent  Unpriced
    mine         1  1,500,000     100,000    $2.50
    mystery      1  1,500,000     100,000  unknown         1

    Tenant  Calls  Tokens in  Tokens out    Spent  Unpriced
    acme        1  1,500,000     100,000    $2.50
    東京        1  1,500,000     100,000  unknown         1

    Time                 Model    Tenant         In      Out     Cost
    2026-03-10 13:00:00  mystery  東京    1,500,000  100,000  unknown
    2026-03-10 13:00:00  mine     acme    1,500,000  100,000    $2.50
    "
  `);
});

test("a caller's text cannot command the terminal, and is whole in JSON", async () => {
  const tenant = "a\x1b[2J\x9b\n\u202eb";
  await record(["mine", tenant]);
  const [table, json] = [(await spend({ calls: 1 })).output, (await spend({ json: true })).output];
  expect(table).toContain("a\\u001b[2J\\u009b\\u000a\\u202eb");
  expect(table + json).toMatch(/^[\n -~]*$/);
  expect(JSON.parse(json).byTenant[tenant].spentUsd).toBe(2.5);
});

test("with nothing recorded it says so, keeps JSON clean and creates no folder", async () => {
  expect((await spend()).output).toMatch(/^Nothing has been recorded in /);
  const { output, notices } = await spend({ json: true });
  expect(JSON.parse(output)).toMatchObject({ spentUsd: 0, budgets: [{ remainingUsd: 10 }] });
  expect(notices).toMatch(/^Nothing has been recorded in /);
  expect(existsSync(optionsFor().store)).toBe(false);
});

test("CSV covers a month, by tenant and tag, and a name stays text", async () => {
  const jib = createStormjib(optionsFor());
  const usage = { inputTokens: 1_000_000 };
  await jib.charge("mine", usage, { tenant: "acme" });
  vi.setSystemTime(new Date("2026-02-28T12:00:00Z"));
  await jib.charge("gpt-4o", { ...usage, cacheReadTokens: 400_000 }, { tenant: "acme", tags: { feature: "chat" } });
  await jib.charge("mine", usage, { tenant: "acme" });
  await jib.charge("mine", usage, { tenant: '=SUM(A1;"x")', tags: { feature: "a,b", user: "7" } });
  await jib.close();
  expect((await spend({ month: "2026-02", by: ["tenant,feature"], csv: true })).output.split("\n")).toEqual([
    "tenant,feature,spent_usd,calls,input_tokens,output_tokens,failed_usd,hedge_usd,estimated_usd,cache_saved_usd,unpriced",
    `"'=SUM(A1;""x"")","a,b",1,1,1000000,0,0,0,0,0,0`,
    'acme,"",1,1,1000000,0,0,0,0,0,0',
    "acme,chat,2,1,1000000,0,0,0,0,0.5,0",
    "",
  ]);
  expect((await spend({ from: "2026-02-28", to: "2026-02-28" })).output).toContain("Prompt caching saved $0.50");
  await expect(spend({ from: "2026-02-30" })).rejects.toThrow("from must be a day");
});

test("a correction needs a note, and gives a budget its money back", async () => {
  await record(["mine", "acme"]);
  await expect(spend({ correct: -2 })).rejects.toThrow("note must say why");
  const { output } = await spend({ correct: -2, note: "Refund", tenant: "acme", by: ["note"], json: true });
  expect(JSON.parse(output)).toMatchObject({
    calls: 1,
    failedUsd: 0,
    budgets: [{ spentUsd: 0.5 }],
    groups: [{ spentUsd: 2.5 }, { key: { note: "Refund" }, spentUsd: -2 }],
  });
});
