import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished } from "vitest";
import { createStormjib, type StormjibOptions } from "../../src/index.js";
import { startProvider } from "../../src/testing/index.js";
import { openForTest } from "../support/spend-entries.js";
import { inRepository, useBuild } from "./build.js";

export const PRICES = { m: { input: 1, output: 100 } };
const USAGE = { inputTokens: 10, outputTokens: 90 };
export const CALL_USD = 0.00901;

/** A provider on which every call costs `CALL_USD`, and a prompt of "hang" is never answered. */
export async function startMeteredProvider() {
  const provider = await startProvider();
  onTestFinished(() => provider.close());
  const hanging = () => provider.requests.filter(({ raw }) => Buffer.from(raw).includes("hang"));
  provider.always(({ raw }) => (Buffer.from(raw).includes("hang") ? { fault: "stall" } : { usage: USAGE, delayMs: 5 }));
  return { url: provider.url, requests: () => provider.requests.length, hanging: () => hanging().length };
}

export async function spendIn(store: string) {
  const jib = createStormjib({ store, budgets: [{ usd: 1, per: "total" }] });
  try {
    return (await jib.spend()).budgets[0];
  } finally {
    await jib.close();
  }
}

interface Plan {
  options: StormjibOptions;
  url: string;
  prompt?: string;
  /** Added to each request. */
  more?: object;
  lanes?: number;
  calls?: number;
  exits?: "naturally" | "at once" | "mid-flush";
}

/** Builds the package for this file's tests, and runs applications on it as real processes. */
export function useSpenders() {
  const build = useBuild();

  async function start(plan: Plan) {
    const entry = pathToFileURL(join(build(), "index.js")).href;
    const argument = JSON.stringify({ entry, prompt: "Hello", lanes: 1, calls: 1, ...plan });
    const child = spawn(process.execPath, [inRepository("test/processes/spender.mjs"), argument]);
    const kill = () => void child.kill("SIGKILL");
    onTestFinished(kill);
    let [output, errors] = ["", ""];
    child.stdout.on("data", (chunk) => (output += chunk));
    child.stderr.on("data", (chunk) => (errors += chunk));
    const closed = once(child, "close");
    await Promise.race([once(child.stdout, "data"), closed]);
    return {
      kill,
      /** Resolves when the process has ended. */
      async run() {
        child.stdin.end();
        const [code, signal] = await closed;
        return { exit: code ?? signal, errors, ...JSON.parse(output.split("\n")[1] || "{}") };
      },
    };
  }

  /** Four processes spend one budget until they are refused. One is killed with calls in flight. */
  async function expectRaceToHoldBudget(store: string): Promise<void> {
    const usd = 2;
    const provider = await startMeteredProvider();
    const options: StormjibOptions = { store, prices: PRICES, budgets: [{ usd, per: "total" }] };
    const plan = { options, url: provider.url, lanes: 6, calls: 1000 };
    const [victim, ...others] = await Promise.all(["hang", "a", "b", "c"].map((prompt) => start({ ...plan, prompt })));
    const killed = victim.run();
    await expect.poll(provider.hanging, { timeout: 10_000, interval: 5 }).toBe(plan.lanes);
    const finished = Promise.all(others.map((spender) => spender.run()));
    await expect.poll(provider.requests, { timeout: 10_000, interval: 5 }).toBeGreaterThan(60);
    victim.kill();

    expect(await killed).toMatchObject({ exit: "SIGKILL" });
    expect(await finished).toMatchObject(Array(3).fill({ exit: 0, errors: "", statuses: [402] }));

    const { spentUsd, reservedUsd } = await spendIn(store);
    const lost = (await openForTest(store).history(1000)).filter(({ kind }) => kind === "lost");
    expect(lost).toMatchObject(Array(plan.lanes).fill({ estimated: true }));
    const holdUsd = (lost[0].nanos ?? 0) / 1e9;
    expect(holdUsd).toBeGreaterThan(CALL_USD);
    expect(spentUsd).toBeCloseTo((provider.requests() - plan.lanes) * CALL_USD + plan.lanes * holdUsd, 9);
    expect(spentUsd).toBeLessThanOrEqual(usd);
    expect(spentUsd).toBeGreaterThan(usd - holdUsd);
    expect(reservedUsd).toBe(0);
  }

  return { start, expectRaceToHoldBudget };
}
