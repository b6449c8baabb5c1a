import { createHash } from "node:crypto";
import { type ReceivedRequest, type Reply, startProvider } from "../../testing/index.js";
import { ANSWER, type Scenario } from "./scenarios.js";

/** One side's own simulated providers: the primary, which suffers the scenario, and a backup that is always well. */
export interface Providers {
  primaryUrl: string;
  backupUrl: string;
  countRequests(): number;
  close(): Promise<void>;
}

/** The scenario's clock starts here. */
export async function startProviders(scenario: Scenario): Promise<Providers> {
  const [primary, backup] = await Promise.all([startProvider(), startProvider()]);
  return {
    primaryUrl: primary.always(outageOf(scenario)).url,
    backupUrl: backup.always(ANSWER).url,
    countRequests: () => primary.requests.length + backup.requests.length,
    async close() {
      await Promise.all([primary.close(), backup.close()]);
    },
  };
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
