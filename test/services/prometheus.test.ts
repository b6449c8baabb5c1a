import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { parse, stringify } from "yaml";
import { CHAT, chatBody, get, post } from "../gateway/requests.js";
import { inRepository } from "../processes/build.js";
import { gateway } from "../support/doors.js";
import { provider } from "../support/harness.js";
import { temporaryFolder } from "../support/spend-entries.js";

const RULES = inRepository("examples/gateway/prometheus-rules.yaml");
const promtool = (args, input?) => execFileSync("promtool", args, { input, encoding: "utf8", stdio: "pipe" });

/** A real scrape, after a bad key, an outage, a slow stream, a blocked backup and a spent budget. */
async function scrapeInTrouble() {
  const a = await provider();
  const { url } = await gateway(a.url, {
    retry: { maxAttempts: 1 },
    breaker: { failures: 1, cooldown: "1h" },
    providers: { keyed: { api: "openai", baseUrl: `${a.url}/v1`, apiKey: "ours" } },
    routes: { "gpt-4o": ["openai/gpt-4o", "anthropic/claude-sonnet-5"] },
    passThrough: true,
    prices: { "gpt-4o": { input: 0, output: 10_000 }, 'odd"\n\\name': { input: 0, output: 0 } },
    budgets: [{ usd: 1.1, per: "total" }],
  });
  const ask = (fields) => post(url, CHAT, chatBody({ max_tokens: 100, ...fields }));
  a.next({ error: "bad_key" }, { error: "overloaded" }, { usage: { inputTokens: 1, outputTokens: 100 } });
  await ask({ model: "keyed/gpt-4o" });
  await ask({ model: "gpt-4o-mini" });
  await ask({ stream: true, logprobs: true });
  await ask({ model: 'odd"\n\\name' });
  expect((await ask({ logprobs: true })).status).toBe(402);
  return (await get(url, "/metrics")).body;
}

it("promtool accepts /metrics", async () => {
  const scrape = await scrapeInTrouble();
  expect(scrape).toContain('stormjib_calls_total{stormjib_target="openai/gpt-4o",stormjib_outcome="ok"} 1');
  expect(promtool(["check", "metrics"], scrape)).toBe("");
});

it("each example rule fires on the series that the gateway really exposes, and none while they are at zero", async () => {
  expect(promtool(["check", "rules", RULES])).toContain("SUCCESS");
  const samples = [...(await scrapeInTrouble()).matchAll(/^(\w+\{.*\}) (\S+)$/gm)];
  const inTrouble = samples.map(([, series, value]) => {
    const isQuickStream = /first_chunk_seconds_bucket.*le="(\d|10|20|40)(\.\d+)?"/.test(series);
    const step = isQuickStream ? 0 : 10 * value;
    return { series, values: /_(total|bucket)\{/.test(series) ? `0+${step}x20` : `${value}+0x20` };
  });
  const alerts = parse(readFileSync(RULES, "utf8")).groups[0].rules.length;
  const firing = (input_series, up, count) => ({
    interval: "1m",
    input_series: [...input_series, { series: 'up{job="stormjib"}', values: `${up}+0x20` }],
    promql_expr_test: [
      {
        expr: 'count(count by (alertname) (ALERTS{alertstate="firing"})) or vector(0)',
        eval_time: "15m",
        exp_samples: [{ labels: "{}", value: count }],
      },
    ],
  });
  const atRest = inTrouble.map(({ series }) => ({ series, values: "0+0x20" }));
  const file = join(temporaryFolder(), "test.yaml");
  writeFileSync(file, stringify({ rule_files: [RULES], tests: [firing(inTrouble, 0, alerts), firing(atRest, 1, 0)] }));
  expect(promtool(["test", "rules", file])).toContain("SUCCESS");
});
