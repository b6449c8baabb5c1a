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
