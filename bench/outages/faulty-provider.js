import { createHash } from "node:crypto";
import { startProvider } from "../../dist/testing/index.js";
import { answerTo } from "./traffic.js";

/**
 * Gives the reply to one request, or `false` to let it have its healthy `answer`.
 * `second` counts from the first call, and `chance` is a seeded draw from 0 to 1. `call` counts calls.
 * @typedef {(request: { second: number, chance: number, answer: object, call: number }) => object | false} Fault
 */

const FASTEST_ANSWER_MS = 800;
const SLOWEST_ANSWER_MS = 1200;

export async function startFaultyProvider({ fault, seed, streamed, limits }) {
  const provider = await startProvider({ limits });
  const attempts = new Map();
  let startedAt;

  provider.always((request) => {
    const prompt = promptOf(request.body);
    const attempt = (attempts.get(prompt) ?? 0) + 1;
    attempts.set(prompt, attempt);

    // Drawn by call and attempt, not in order of arrival, so that every contender meets the same luck.
    const [chance, slowness] = drawTwo(`${seed} ${prompt} ${attempt}`);
    const latencyMs = FASTEST_ANSWER_MS + slowness * (SLOWEST_ANSWER_MS - FASTEST_ANSWER_MS);
    const answer = { text: answerTo(prompt), [streamed ? "durationMs" : "delayMs"]: latencyMs };
    return (
      fault({ second: (performance.now() - startedAt) / 1000, chance, answer, call: Number(/\d+/.exec(prompt)) }) ||
      answer
    );
  });

  return {
    url: provider.url,
    startClock() {
      startedAt = performance.now();
    },
    countRequests: () => provider.requests.length,
    countInputTokens: () => provider.requests.reduce((sum, { usage }) => sum + (usage?.inputTokens ?? 0), 0),
    /** When the latest request came, in seconds from the first call; 0 if none did. */
    lastRequestSecond: () => ((provider.requests.at(-1)?.at ?? startedAt) - startedAt) / 1000,
  };
}

function promptOf({ messages: [{ content }] }) {
  return typeof content === "string" ? content : content[0].text;
}

function drawTwo(key) {
  const digest = createHash("sha256").update(key).digest();
  return [digest.readUInt32BE(0) / 2 ** 32, digest.readUInt32BE(4) / 2 ** 32];
}
