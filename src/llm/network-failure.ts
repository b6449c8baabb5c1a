import type { TokenSource } from "../config/options.js";
import type { Clock } from "../core/clock.js";
import { LATE, withTimeLimit } from "../core/time-limit.js";
import { describeNetworkError, headerLimitPassed, networkFault } from "../transport/network-errors.js";
import { RedirectError } from "../transport/redirects.js";
import { type LlmOutcome, tooLarge } from "./outcome.js";

/** An error from the transport, as an outcome. */
export function networkFailure(
  error: unknown,
  origin: string,
  hasHead: boolean,
  originHasAnswered: boolean,
): LlmOutcome {
  const headerLimit = headerLimitPassed(error);
  if (headerLimit) return tooLarge("The response's headers", headerLimit);
  const fault = networkFault(error);
  const neverSent = !hasHead && (fault === "unreachable" || fault === "untrusted");
  const reason = neverSent ? "unreachable" : "connection_lost";
  const what = neverSent ? `Could not reach ${origin}` : `The connection to ${origin} failed`;
  return {
    verdict: "transient",
    reason,
    refused: neverSent,
    billed: hasHead,
    // An error that is not the network's, from a stubbed `fetch` perhaps, is as likely to be a mistake as a typo is.
    unknownAddress: !hasHead && fault !== "connection_lost" && !originHasAnswered,
    final: fault === "untrusted" || error instanceof RedirectError ? "target" : undefined,
    error: { status: 502, code: reason, message: `${what}: ${describeNetworkError(error)}` },
  };
}

/** A source of tokens that hangs must not hold up the next target. */
const TOKEN_MS = 10_000;

/** A token, or the failure to get one. What the function threw stays out of the message, since it may quote a secret. */
export async function tokenFrom(source: TokenSource, target: string, clock: Clock): Promise<string | LlmOutcome> {
  let cause = "not a token";
  try {
    const token = await withTimeLimit(source(), TOKEN_MS, clock);
    if (typeof token === "string" && /^[\x21-\x7e]+$/.test(token)) return token;
    if (token === LATE) cause = "TimeoutError";
  } catch (error) {
    cause = error instanceof Error ? error.name : "it threw";
  }
  const message = `The apiKey function for ${target} gave no token (${cause}).`;
  return { verdict: "transient", reason: "no_token", refused: true, error: { status: 502, code: "no_token", message } };
}
