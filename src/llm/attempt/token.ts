import type { TokenSource } from "../../config/options.js";
import type { Clock } from "../../util/clock.js";
import { LATE, withTimeLimit } from "../../util/time-limit.js";
import { ownFailure } from "../outcome.js";
import type { Halt, Outgoing, PrepareStage } from "./stages.js";

/** A source of tokens that hangs must not hold up the next target. */
const TOKEN_MS = 10_000;

/** Finds the key to send, which for an `apiKey` function is a fresh token. */
export const getToken =
  (clock: Clock): PrepareStage =>
  (outgoing) => {
    const { credential } = outgoing.target;
    if (typeof credential !== "string") return askForToken(credential, outgoing, clock);
    outgoing.key = credential;
    return undefined;
  };

/** What the function threw stays out of the message, since it may quote a secret. */
async function askForToken(source: TokenSource, outgoing: Outgoing, clock: Clock): Promise<Halt | undefined> {
  const { name, timeouts } = outgoing.target;
  let cause = "not a token";
  try {
    const token = await withTimeLimit(source(), Math.min(TOKEN_MS, timeouts.attemptMs, timeouts.firstContentMs), clock);
    if (typeof token === "string" && /^[\x21-\x7e]+$/.test(token)) {
      outgoing.key = token;
      return undefined;
    }
    if (token === LATE) cause = "TimeoutError";
  } catch (error) {
    cause = error instanceof Error ? error.name : "it threw";
  }
  const failure = ownFailure("no_token", `The apiKey function for ${name} gave no token (${cause}).`);
  return { kind: "fail", failure: { ...failure, refused: true } };
}
