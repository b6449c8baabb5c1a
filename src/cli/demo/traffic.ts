import { setTimeout as sleep } from "node:timers/promises";
import { ask } from "./client.js";
import type { Providers } from "./providers.js";
import type { Scenario } from "./scenarios.js";

/** What one side has measured so far. */
export class Tally {
  whole = 0;
  failed = 0;
  cut = 0;
  /** Requests that reached a provider, counted at the end. */
  requests = 0;
  /** How long each whole answer took. */
  readonly timesMs: number[] = [];

  get p95Ms(): number | undefined {
    return this.timesMs.toSorted((a, b) => a - b)[Math.ceil(this.timesMs.length * 0.95) - 1];
  }
}

/** Sends a scenario's calls through `send` to the primary provider. A call still open at `signal` has failed. */
export async function runTraffic(
  scenario: Scenario,
  providers: Providers,
  send: typeof fetch,
  tally: Tally,
  signal: AbortSignal,
) {
  async function call(number: number): Promise<void> {
    await sleep((number * scenario.spanMs) / scenario.calls);
    const startedAt = performance.now();
    const outcome = await ask(send, providers.primaryUrl, `Question ${number}`, signal);
    tally[outcome]++;
    if (outcome === "whole") tally.timesMs.push(performance.now() - startedAt);
  }

  await Promise.all(Array.from({ length: scenario.calls }, (_, number) => call(number)));
  tally.requests = providers.countRequests();
}
