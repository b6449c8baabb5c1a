import { ANSWER, promptOf, sdks } from "../sdks.js";
import { prepareCpuPerCall } from "./cpu.js";
import { startReplayServer } from "./replay-server.js";

const CONCURRENCY = 16;

/** The `fetch` that each contender hands to the SDK. */
const fetches = {
  "bare dispatch": async () => (await import("./dispatch-fetch.js")).dispatchFetch,

  "no wrapper": async () => undefined,

  async Stormjib() {
    const { createStormjib } = await import("../../dist/index.js");
    const jib = createStormjib();
    // With a listener, no work on the call's record can be skipped.
    jib.on("call", () => {});
    return jib.fetch;
  },
};

/** The body of a row that measures the client's CPU for one healthy call through an official SDK. */
export function sdkCalls({ sdk, calls, streamed = false, promptBytes = 1000 }) {
  async function prepare(contender, { url }) {
    const client = await sdks[sdk]({ url, fetch: await fetches[contender]() });
    const ask = streamed ? client.stream : client.ask;
    const prompt = promptOf(promptBytes);
    const call = async () => {
      if ((await ask(prompt)) !== ANSWER) throw new Error(`${contender} gave a wrong answer.`);
    };
    return prepareCpuPerCall(call, { calls, concurrency: CONCURRENCY });
  }

  return { contenders: Object.keys(fetches), serve: () => startReplayServer({ text: ANSWER }), prepare };
}
