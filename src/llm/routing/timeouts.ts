import {
  DEFAULT_FIRST_CONTENT_MS,
  DEFAULT_IDLE_MS,
  DEFAULT_STREAM_RESPONSE_MS,
  KEEP_ALIVE_MS,
  type TargetSettings,
} from "../../config/defaults.js";
import type { AttemptTimeouts } from "../../core/settings.js";
import type { LlmRequest } from "../request.js";

/** What the user set holds exactly. The defaults give way wherever they could fail a call that would have worked. */
export function attemptTimeouts(
  set: TargetSettings["timeouts"],
  request: LlmRequest,
  hasBackup: boolean,
): AttemptTimeouts {
  const { inference, sdk } = request;
  const sdkMs = sdk.timeoutMs === Infinity ? 0 : sdk.timeoutMs;
  const patienceIsSet = set.firstContent !== undefined || set.attempt !== undefined;
  let responseMs = Infinity;
  if (inference?.stream) {
    // The headers that we send for a held stream stop the SDK's own clock, so we keep it on the SDK's behalf.
    if (sdkMs > KEEP_ALIVE_MS) responseMs = sdkMs;
    if (hasBackup && !patienceIsSet && request.mayResend(true))
      responseMs = Math.min(responseMs, DEFAULT_STREAM_RESPONSE_MS);
  }
  return {
    attemptMs: set.attempt ?? Infinity,
    // An upload takes as long as it takes.
    firstContentMs: set.firstContent ?? (inference ? Math.max(DEFAULT_FIRST_CONTENT_MS, sdkMs) : Infinity),
    responseMs,
    idleMs: set.idle ?? Math.max(DEFAULT_IDLE_MS, sdkMs),
  };
}

/** Our waiting ends a little before the SDK's timeout, so that it gets an error to show and does not start over. */
export function waitLimitMs({ sdk }: LlmRequest): number {
  return Math.max(0.9 * sdk.timeoutMs, sdk.timeoutMs - 1000);
}
