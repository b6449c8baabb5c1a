import { startProvider } from "../../dist/testing/index.js";
import { chatClient } from "./client.js";
import { gateways } from "./gateways.js";

/** The body of a row that holds `streams` answers open at once, each a word at a time for `seconds`. */
export function openStreams({ streams, seconds, words, contenders }) {
  const text = Array(words).fill("sail").join(" ");

  async function prepare(contender) {
    const provider = (await startProvider()).always({ text, durationMs: 1000 * seconds });
    const gateway = await gateways[contender](provider.url, "openai");
    const { ask, textOf, close } = chatClient(gateway, { stream: true });
    return async () => {
      const answers = await Promise.all(Array.from({ length: streams }, () => ask().then(textOf).catch(String)));
      const { peakBytes } = await gateway.used();
      await Promise.all([close(), gateway.stop(), provider.close()]);
      return { lost: answers.filter((answer) => answer !== text).length, open: provider.peak, peakBytes };
    };
  }

  return { contenders, prepare, rounds: 1 };
}
