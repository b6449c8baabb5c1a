import {
  DEFAULT_FIRST_CONTENT_MS,
  DEFAULT_IDLE_MS,
  KEEP_ALIVE_MS,
  type TargetSettings,
} from "../../config/defaults.js";
import type { AttemptTimeouts } from "../../core/settings.js";
import type { LlmRequest } from "../request.js";

/** The default of the Anthropic and OpenAI SDKs. OpenAI's does not say so in a header. */
const USUAL_SDK_TIMEOUT_MS = 10 * 60_000;

/** How long the caller's SDK gives one try, as far as we can tell. */
export function tryLimitMs({ sdk }: LlmRequest): number {
  return sdk.timeoutMs === Infinity ? USUAL_SDK_TIMEOUT_MS : sdk.timeoutMs;
}

/** What the user set holds exactly. The defaults give way wherever they could fail a call that would have worked. */
export function attemptTimeouts(set: TargetSettings["timeouts"], request: LlmRequest): AttemptTimeouts {
  const { inference, sdk } = request;
  const sdkMs = sdk.timeoutMs === Infinity ? 0 : sdk.timeoutMs;
  const patienceMs = sdkMs > 0 ? 0 : (set.firstContent ?? set.attempt ?? 0);
  return {
    attemptMs: set.attempt ?? Infinity,
    // An upload takes as long as it takes.
    firstContentMs: set.firstContent ?? (inference ? Math.max(DEFAULT_FIRST_CONTENT_MS, sdkMs) : Infinity),
    responseMs: keepsSdkTimeout(request) ? Math.max(tryLimitMs(request), patienceMs) : Infinity,
    idleMs: set.idle ?? Math.max(DEFAULT_IDLE_MS, sdkMs),
  };
}

/** The headers that we send for a held stream stop the SDK's own clock, so we keep it, and retry, on its behalf. */
export function keepsSdkTimeout({ inference, sdk }: LlmRequest): boolean {
  return inference?.stream === true && sdk.timeoutMs > KEEP_ALIVE_MS;
}

/** Our waiting ends a little before the SDK's timeout, so that it gets an error to show and does not start over. */
export function waitLimitMs({ sdk }: LlmRequest): number {
  return Math.max(0.9 * sdk.timeoutMs, sdk.timeoutMs - 1000);
}
