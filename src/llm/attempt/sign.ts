import { SIGNATURE_LIFE_MS } from "../../apis/bedrock/signer.js";
import { MissingCredentials, type Signer } from "../../apis/host.js";
import type { Clock } from "../../util/clock.js";
import { LATE, withTimeLimit } from "../../util/time-limit.js";
import { ownFailure } from "../outcome.js";
import type { Halt, Outgoing, PrepareStage, SettleStage } from "./stages.js";

/** A source of credentials that hangs must not hold up the next target. */
const CREDENTIALS_MS = 10_000;

/** Signs the final bytes, for a target that takes no key. A caller's own signature goes as it is, while it lasts. */
export function sign(clock: Clock): PrepareStage {
  const expiresAt = clock.now() + SIGNATURE_LIFE_MS;
  return (outgoing) => {
    const { signer, keepsSignature } = outgoing.target;
    if (signer) return signWith(signer, outgoing, clock);
    return keepsSignature && clock.now() > expiresAt ? EXPIRED : undefined;
  };
}

const EXPIRED: Halt = { kind: "skip", reason: "the caller's signature has expired" };

/** Credentials that were refused may have been replaced since they were read. */
export const forgetRefusedCredentials: SettleStage = (outcome, { target }) => {
  if (outcome.reason === "bad_key") target.signer?.forgetCredentials();
  return outcome;
};

/** What another's code threw stays out of the message, since it may quote a secret. */
async function signWith(signer: Signer, outgoing: Outgoing, clock: Clock): Promise<Halt | undefined> {
  const { name, timeouts } = outgoing.target;
  let cause = "TimeoutError";
  try {
    const limitMs = Math.min(CREDENTIALS_MS, timeouts.attemptMs, timeouts.firstContentMs);
    const signed = await withTimeLimit(signer.sign(outgoing.http, clock.wallTime()), limitMs, clock);
    if (signed !== LATE) {
      outgoing.http = { ...outgoing.http, headers: signed.headers };
      outgoing.key = signed.secret;
      return undefined;
    }
  } catch (error) {
    if (error instanceof MissingCredentials) return { kind: "skip", reason: `it has no credentials: ${error.message}` };
    cause = error instanceof Error ? error.name : "it threw";
  }
  const failure = ownFailure("no_token", `No credentials were found to sign the request to ${name} (${cause}).`);
  return { kind: "fail", failure: { ...failure, refused: true } };
}
