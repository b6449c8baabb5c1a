import { repeat, WARM_UP_PASSES } from "../overhead/cpu.js";
import { startReplayServer } from "../overhead/replay-server.js";
import { ANSWER } from "../sdks.js";
import { chatClient } from "./client.js";
import { gateways } from "./gateways.js";

const CONCURRENCY = 16;

/** The body of a row that measures a gateway's own CPU for one healthy Chat call. */
export function gatewayCalls({ calls, provider = "openai", ...request }) {
  async function prepare(contender, { url }) {
    const gateway = await gateways[contender](url, provider);
    const { ask, textOf, close } = chatClient(gateway, { provider, ...request });
    await repeat(ask, WARM_UP_PASSES * calls, CONCURRENCY);
    return async () => {
      const before = await gateway.used();
      await repeat(ask, calls, CONCURRENCY);
      const after = await gateway.used();
      if (textOf(await ask()) !== ANSWER) throw new Error(`${contender} gave a wrong answer.`);
      await Promise.all([close(), gateway.stop()]);
      return { cpuUs: (after.cpuUs - before.cpuUs) / calls };
    };
  }

  const contenders = [...(provider === "openai" ? ["bare proxy"] : []), "Portkey", "Stormjib"];
  return { contenders, serve: () => startReplayServer({ text: ANSWER }), prepare };
}
