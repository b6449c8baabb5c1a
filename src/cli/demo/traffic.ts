import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type ReceivedRequest, type Reply, startProvider } from "../../testing/index.js";
import { ask } from "./client.js";
import type { Scenario } from "./scenarios.js";

/** What one side has measured so far. */
export class Tally {
  whole = 0;
  failed = 0;
  cut = 0;
  /** Requests that reached the provider. */
  requests = 0;
  /** How long each whole answer took. */
  readonly timesMs: number[] = [];

  get p95Ms(): number | undefined {
    return this.timesMs.toSorted((a, b) => a - b)[Math.ceil(this.timesMs.length * 0.95) - 1];
  }
}

/** Sends a scenario's calls through `send` to a provider of their own. A call still open at `signal` has failed. */
export async function runTraffic(scenario: Scenario, send: typeof fetch, tally: Tally, signal: AbortSignal) {
  const provider = await startProvider();
  const replyTo = outageOf(scenario);
  provider.always((request) => {
    tally.requests++;
    return replyTo(request);
  });

  async function call(number: number): Promise<void> {
    await sleep((number * scenario.spanMs) / scenario.calls);
    const startedAt = performance.now();
    const outcome = await ask(send, provider.url, `Question ${number}`, signal);
    tally[outcome]++;
    if (outcome === "whole") tally.timesMs.push(performance.now() - startedAt);
  }

  await Promise.all(Array.from({ length: scenario.calls }, (_, number) => call(number)));
  await provider.close();
}

/** Luck is a hash of the call and the number of its try, so that neither side can have more of it. */
function outageOf(scenario: Scenario): (request: ReceivedRequest) => Reply {
  const startedAt = performance.now();
  const tries = new Map<string, number>();
  return ({ body, at }) => {
    const call = JSON.stringify(body?.messages);
    const tried = tries.get(call) ?? 0;
    tries.set(call, tried + 1);
    const luck = createHash("sha256").update(`${scenario.name} ${call} ${tried}`).digest().readUInt32BE() / 2 ** 32;
    return scenario.reply({ elapsedMs: at - startedAt, luck });
  };
}
