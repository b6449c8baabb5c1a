import { API_KEY, CLAUDE, joinText, MAX_TOKENS, sdks } from "../sdks.js";

// What a careful user would give a peer: enough attempts and delay to outlast every outage measured here.
const ATTEMPTS = 7;
const BASE_DELAY_MS = 400;

/**
 * Each contender builds `{ ask, stream }`: two functions from a prompt to the whole text of its answer.
 * It imports its own libraries, so that a process holds those of one contender only.
 */
export const contenders = {
  "Anthropic SDK": ({ url }) => sdks.anthropic({ url }),

  async cockatiel({ url }) {
    const { ConsecutiveBreaker, ExponentialBackoff, circuitBreaker, handleAll, retry, wrap } = await import(
      "cockatiel"
    );
    const policy = wrap(
      // Despite its name, `maxAttempts` counts retries.
      retry(handleAll, { maxAttempts: ATTEMPTS - 1, backoff: new ExponentialBackoff({ initialDelay: BASE_DELAY_MS }) }),
      circuitBreaker(handleAll, { breaker: new ConsecutiveBreaker(5), halfOpenAfter: 5000 }),
    );
    const client = await sdks.anthropic({ url, maxRetries: 0 });
    return {
      ask: (prompt) => policy.execute(() => client.ask(prompt)),
      stream: (prompt) => policy.execute(() => client.stream(prompt)),
    };
  },

  async "ai-retry"({ url }) {
    const { generateText, streamText } = await import("ai");
    const { createAnthropic } = await import("@ai-sdk/anthropic");
    const { createRetryableModel, error } = await import("ai-retry/language-model");
    const anthropic = createAnthropic({ baseURL: `${url}/v1`, apiKey: API_KEY });
    const retries = [error(() => true).retry({ maxAttempts: ATTEMPTS, delay: BASE_DELAY_MS, backoffFactor: 2 })];
    const request = (prompt) => ({
      // A new model for each call, since a shared one loses concurrent calls.
      model: createRetryableModel({ model: anthropic(CLAUDE), retries }),
      prompt,
      maxOutputTokens: MAX_TOKENS,
      maxRetries: 0,
    });
    return {
      ask: async (prompt) => (await generateText(request(prompt))).text,
      // `fullStream` reports errors and early ends; `textStream` would hide them, and count as silent losses.
      stream: (prompt) =>
        joinText(streamText({ ...request(prompt), onError() {} }).fullStream, (part) => {
          if (part.type === "error") throw part.error;
          if (part.type === "finish" && part.finishReason !== "stop") throw new Error(part.finishReason);
          return part.type === "text-delta" ? part.text : "";
        }),
    };
  },

  async LangChain({ url }) {
    const { ChatAnthropic } = await import("@langchain/anthropic");
    // Its base delay of 1 s cannot be set.
    const model = new ChatAnthropic({
      model: CLAUDE,
      maxTokens: MAX_TOKENS,
      anthropicApiUrl: url,
      apiKey: API_KEY,
      maxRetries: ATTEMPTS - 1,
    });
    return {
      ask: async (prompt) => (await model.invoke(prompt)).text,
      stream: async (prompt) => joinText(await model.stream(prompt), (chunk) => chunk.text),
    };
  },

  async Stormjib({ url, options }) {
    const { createStormjib } = await import("../../dist/index.js");
    return sdks.anthropic({ url, fetch: createStormjib(options).fetch });
  },
};
