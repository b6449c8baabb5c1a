import { setTimeout as sleep } from "node:timers/promises";

const MAX_RETRIES = 2;
const FIRST_DELAY_MS = 500;
const JITTER = 0.25;

/**
 * Plain `fetch` with the default retry of the Anthropic and OpenAI SDKs. They also obey `Retry-After`, which no
 * scenario sends.
 */
export const fetchWithSdkRetry: typeof fetch = async (input, init) => {
  for (let retry = 0; retry < MAX_RETRIES; retry++) {
    const response = await fetch(input, init).catch(() => undefined);
    if (response && !isRetried(response.status)) return response;
    await response?.body?.cancel();
    const delayMs = FIRST_DELAY_MS * 2 ** retry * (1 - JITTER * Math.random());
    await sleep(delayMs, undefined, { signal: init?.signal ?? undefined });
  }
  return fetch(input, init);
};

function isRetried(status: number): boolean {
  return status === 408 || status === 409 || status === 429 || status >= 500;
}
