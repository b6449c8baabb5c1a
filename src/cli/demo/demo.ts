import { setMaxListeners } from "node:events";
import { createStormjib, type StormjibOptions } from "../../index.js";
import { type Output, Terminal } from "../terminal.js";
import { API_KEY, MODEL } from "./client.js";
import { type Providers, startProviders } from "./providers.js";
import { type Comparison, heading, introduction, progress, summary } from "./report.js";
import { SCENARIOS, type Scenario } from "./scenarios.js";
import { fetchWithSdkRetry } from "./sdk-retry.js";
import { runTraffic, Tally } from "./traffic.js";

/** However slow the machine, the demo ends: calls that are still open by then count as failed. */
const TIME_LIMIT_MS = 27_000;
const REDRAW_MS = 80;
const BACKUP_TARGET = "backup/simulated-gpt";

/** Runs each scenario with and without Stormjib at the same time, and prints what it measured. */
export async function runDemo(output: Output, scenarios: Scenario[] = SCENARIOS): Promise<Comparison[]> {
  const terminal = new Terminal(output);
  const signal = AbortSignal.timeout(TIME_LIMIT_MS);
  setMaxListeners(0, signal);
  terminal.print(...introduction(terminal));

  const comparisons: Comparison[] = [];
  for (const scenario of scenarios) {
    const comparison = { scenario, plain: new Tally(), guarded: new Tally(), rescued: 0, translated: 0 };
    terminal.print("", heading(scenario, terminal));
    const redraw = setInterval(() => terminal.show(...progress(comparison, terminal)), REDRAW_MS);
    await measure(comparison, signal).finally(() => clearInterval(redraw));
    terminal.print(...progress(comparison, terminal));
    comparisons.push(comparison);
  }

  terminal.print("", ...summary(comparisons, terminal));
  return comparisons;
}

async function measure(comparison: Comparison, signal: AbortSignal): Promise<void> {
  const { scenario, plain, guarded } = comparison;
  const [plainProviders, guardedProviders] = await Promise.all([startProviders(scenario), startProviders(scenario)]);
  // Given the same `fetch` as the other side, it has no faster transport, and no proxy setting can divert it.
  const jib = createStormjib({
    fetch,
    stream: { recover: "buffer" },
    ...(scenario.hasBackup && routeOver(guardedProviders)),
  });
  jib.on("call", ({ outcome, attempts, target }) => {
    if (outcome === "ok" && attempts.length > 1) comparison.rescued++;
    if (outcome === "ok" && target === BACKUP_TARGET) comparison.translated++;
  });
  await Promise.all([
    runTraffic(scenario, plainProviders, fetchWithSdkRetry, plain, signal),
    runTraffic(scenario, guardedProviders, jib.fetch, guarded, signal),
  ]);
  await jib.close();
  await Promise.all([plainProviders.close(), guardedProviders.close()]);
}

function routeOver({ primaryUrl, backupUrl }: Providers): StormjibOptions {
  return {
    providers: {
      primary: { api: "anthropic", baseUrl: primaryUrl, apiKey: API_KEY },
      backup: { api: "openai", baseUrl: `${backupUrl}/v1`, apiKey: API_KEY },
    },
    routes: { [MODEL]: [`primary/${MODEL}`, BACKUP_TARGET] },
  };
}
