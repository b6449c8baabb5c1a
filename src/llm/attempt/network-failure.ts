import { describeNetworkError, headerLimitPassed, networkFault } from "../../transport/network-errors.js";
import { RedirectError } from "../../transport/redirects.js";
import { type LlmFailure, ownFailure, tooLarge } from "../outcome.js";

/** An error from the transport, as an outcome. */
export function networkFailure(
  error: unknown,
  origin: string,
  hasHead: boolean,
  originHasAnswered: boolean,
): LlmFailure {
  const headerLimit = headerLimitPassed(error);
  if (headerLimit) return tooLarge("The response's headers", headerLimit);
  const fault = networkFault(error);
  const neverSent = !hasHead && (fault === "unreachable" || fault === "untrusted");
  const reason = neverSent ? "unreachable" : "connection_lost";
  // An error in mid-answer may be shown to a gateway's users, who have no business with its addresses.
  const lost = `The connection to ${hasHead ? "the provider" : origin} failed`;
  const what = neverSent ? `Could not reach ${origin}` : lost;
  return {
    ...ownFailure(reason, `${what}: ${describeNetworkError(error)}.`),
    refused: neverSent,
    billed: hasHead,
    // An error that is not the network's, from a stubbed `fetch` perhaps, is as likely to be a mistake as a typo is.
    unknownAddress: !hasHead && fault !== "connection_lost" && !originHasAnswered,
    final: fault === "untrusted" || error instanceof RedirectError ? "target" : undefined,
  };
}
