import { API_KEY, CLAUDE, GPT, joinText, MAX_TOKENS, sdks } from "../sdks.js";

// What a careful user would give a peer: enough attempts and delay to outlast every outage measured here.
const ATTEMPTS = 7;
const BASE_DELAY_MS = 400;
const UNHURRIED_MS = 60_000;

function unlessEmpty(text) {
  if (!text) throw new Error("The answer is empty.");
  return text;
}

/**
 * Each contender builds `{ ask, stream }`: two functions from a prompt to the whole text of its answer.
 * It imports its own libraries, so that a process holds those of one contender only.
 * It is given the primary's `url` and, where the row has them, an OpenAI `backupUrl` and an attempt's `timeoutMs`.
 * In a `quiet` row, a peer sets that limit on the whole of the primary's answer, gives the backup all the time that it
 * needs, and takes an empty answer for a failure.
 */
export const contenders = {
  "Anthropic SDK": ({ url }) => sdks.anthropic({ url }),

  async cockatiel({ url, backupUrl, timeoutMs, quiet }) {
    const { ConsecutiveBreaker, ExponentialBackoff, circuitBreaker, handleAll, retry, timeout } = await import(
      "cockatiel"
    );
    // Despite its name, `maxAttempts` counts retries.
    const retries = retry(handleAll, {
      maxAttempts: ATTEMPTS - 1,
      backoff: new ExponentialBackoff({ initialDelay: BASE_DELAY_MS }),
    });
    const breaker = circuitBreaker(handleAll, { breaker: new ConsecutiveBreaker(5), halfOpenAfter: 5000 });
    const primary = await sdks.anthropic({ url, maxRetries: 0, timeout: timeoutMs });
    const backup =
      backupUrl && (await sdks.openai({ url: backupUrl, maxRetries: 0, timeout: quiet ? UNHURRIED_MS : timeoutMs }));
    const attempt = (ask) => (quiet ? timeout(timeoutMs, "aggressive").execute(ask).then(unlessEmpty) : ask());
    const guarded = (method) => (prompt) =>
      retries.execute(() => {
        const answer = breaker.execute(() => attempt(() => primary[method](prompt)));
        return backup ? answer.catch(() => backup[method](prompt)) : answer;
      });
    return { ask: guarded("ask"), stream: guarded("stream") };
  },

  async "ai-retry"({ url, backupUrl, timeoutMs, quiet }) {
    const { generateText, streamText } = await import("ai");
    const { createAnthropic } = await import("@ai-sdk/anthropic");
    const { createOpenAI } = await import("@ai-sdk/openai");
    const { createRetryableModel, error, result } = await import("ai-retry/language-model");
    const anthropic = createAnthropic({ baseURL: `${url}/v1`, apiKey: API_KEY });
    const backup = backupUrl && createOpenAI({ baseURL: `${backupUrl}/v1`, apiKey: API_KEY }).chat(GPT);
    const anyError = error(() => true);
    const retries = [
      ...(backup ? [anyError.switch({ model: backup, timeout: quiet ? UNHURRIED_MS : timeoutMs })] : []),
      ...(quiet ? [result(({ content }) => !content.some((part) => part.text)).switch({ model: backup })] : []),
      anyError.retry({ maxAttempts: ATTEMPTS, delay: BASE_DELAY_MS, backoffFactor: 2, timeout: timeoutMs }),
    ];
    const request = (prompt) => ({
      // A new model for each call, since a shared one loses concurrent calls.
      model: createRetryableModel({ model: anthropic(CLAUDE), retries }),
      prompt,
      maxOutputTokens: MAX_TOKENS,
      maxRetries: 0,
      timeout: timeoutMs,
    });
    const { experimental_retryableStreamText: retryableStreamText } = await import("ai-retry/stream-text");
    const conditions = await import("ai-retry/stream-text/conditions");
    // Only a retry around the call can recover from a stream's timeout, and only before its first content.
    const open = (prompt) =>
      quiet && backup
        ? retryableStreamText({
            ...request(prompt),
            timeout: { firstChunkMs: timeoutMs },
            retry: [conditions.timeout().switch({ model: backup, timeout: UNHURRIED_MS })],
            onError() {},
          })
        : streamText({ ...request(prompt), onError() {} });
    return {
      ask: async (prompt) => (await generateText(request(prompt))).text,
      // `fullStream` reports errors and early ends; `textStream` would hide them, and count as silent losses.
      stream: async (prompt) =>
        joinText((await open(prompt)).fullStream, (part) => {
          if (part.type === "error") throw part.error;
          if (part.type === "finish" && part.finishReason !== "stop") throw new Error(part.finishReason);
          return part.type === "text-delta" ? part.text : "";
        }),
    };
  },

  async LangChain({ url, backupUrl, timeoutMs, quiet, streamed }) {
    const { ChatAnthropic } = await import("@langchain/anthropic");
    const { ChatOpenAI } = await import("@langchain/openai");
    // Its base delay of 1 s cannot be set.
    // It falls back in the middle of a stream only if `invoke` gathers that stream, as cockatiel's caller does.
    // The backup is not streamed, since `ChatOpenAI` would then download a tokenizer.
    const gathers = quiet && streamed;
    const shared = { maxTokens: MAX_TOKENS, apiKey: API_KEY, maxRetries: ATTEMPTS - 1 };
    const primary = { ...shared, model: CLAUDE, anthropicApiUrl: url, clientOptions: { timeout: timeoutMs } };
    // A fallback begins only after the primary's last retry, so with a backup the primary gets none.
    const once = new ChatAnthropic({ ...primary, streaming: gathers, maxRetries: 0 });
    const watched = streamed
      ? once.withConfig({ timeout: timeoutMs })
      : once.pipe((message) => unlessEmpty(message.text) && message);
    const model = backupUrl
      ? (quiet ? watched : once).withFallbacks([
          new ChatOpenAI({
            ...shared,
            model: GPT,
            timeout: quiet ? UNHURRIED_MS : timeoutMs,
            configuration: { baseURL: `${backupUrl}/v1` },
          }),
        ])
      : new ChatAnthropic(primary);
    return {
      ask: async (prompt) => (await model.invoke(prompt)).text,
      stream: async (prompt) =>
        gathers ? (await model.invoke(prompt)).text : joinText(await model.stream(prompt), (chunk) => chunk.text),
    };
  },

  async Stormjib({ url, backupUrl, timeoutMs, quiet, options }) {
    const { createStormjib } = await import("../../dist/index.js");
    const route = backupUrl && {
      providers: {
        primary: { api: "anthropic", baseUrl: url, apiKey: API_KEY },
        backup: { api: "openai", baseUrl: `${backupUrl}/v1`, apiKey: API_KEY },
      },
      routes: { [CLAUDE]: [`primary/${CLAUDE}`, `backup/${GPT}`] },
    };
    const jib = createStormjib({
      ...route,
      ...(timeoutMs && !quiet && { timeouts: { attempt: timeoutMs } }),
      ...options,
    });
    return sdks.anthropic({ url, fetch: jib.fetch });
  },
};
