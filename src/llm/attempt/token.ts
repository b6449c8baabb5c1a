import type { TokenSource } from "../../config/options.js";
import type { Clock } from "../../util/clock.js";
import { LATE, withTimeLimit } from "../../util/time-limit.js";
import type { LlmOutcome } from "../outcome.js";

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
