import { secretsAmong, withoutSecrets } from "../../apis/secrets.js";
import { REASONS } from "../../core/reasons.js";
import { decode, encode } from "../../util/bytes.js";
import { jsonReply, type LlmFailure, type Reply } from "../outcome.js";
import type { LlmRequest } from "../request.js";
import type { Outgoing, SettleStage } from "./stages.js";
import type { TargetRequests } from "./target-requests.js";

/** Adds to a failure what the response alone cannot say: whose fault it is, and whether the call may go on. */
export const classifyFailure =
  (
    request: LlmRequest,
    requests: TargetRequests | undefined,
    continueAfter: (failure: LlmFailure) => boolean,
  ): SettleStage =>
  (failure, outgoing, { isCommitted, mayHaveRun }) => {
    if (failure.verdict === "ok") return failure;
    const amended = !isCommitted && ifRewritable(() => requests?.amend(outgoing.target, failure));
    const verdict = amended ? "unfit" : verdictOn(failure, outgoing);
    const mayGoOn =
      request.mayResend(mayHaveRun) &&
      (!isCommitted || (verdict !== "caller" && ifRewritable(() => continueAfter(failure))));
    return {
      ...failure,
      verdict,
      amended,
      reply: failure.reply && forCaller(failure, failure.reply, outgoing, request),
      final: mayGoOn ? failure.final : "call",
    };
  };

/** A request that passed through as it came may be one that a codec refuses, or too deep to write again. */
function ifRewritable(rewrite: () => boolean | undefined): boolean | undefined {
  try {
    return rewrite();
  } catch {
    return false;
  }
}

function verdictOn({ verdict, reason }: LlmFailure, { target, worded }: Outgoing): LlmFailure["verdict"] {
  // A key that may not list files, say, is still good for inference.
  if (verdict === "unusable" && !worded) return "caller";
  if (target.isCustomers && REASONS[reason].isAccountFault) return "caller";
  return verdict === "caller" && reason === "bad_request" && worded?.isReworded ? "unfit" : verdict;
}

/** A provider's error as the caller may see it: in the caller's API, and without a key that is not the caller's. */
function forCaller(
  { reason, message }: LlmFailure,
  reply: Reply,
  { target, key }: Outgoing,
  request: LlmRequest,
): Reply {
  let { head, body } = reply;
  if (target.api !== request.inference?.api) {
    const error = { status: head.status, code: reason, message: message || `The provider answered ${head.status}.` };
    ({ head, body } = jsonReply(head, request.vendor.errorBody(error)));
  }
  const sent = secretsAmong([key, ...Object.values(target.entry?.provider.headers ?? {})]);
  const ours = sent.filter((secret) => secret !== request.credential);
  const text = ours.length > 0 ? decode(body) : "";
  const redacted = withoutSecrets(text, ours);
  if (redacted === text) return { head, body };
  delete head.headers["content-length"];
  return { head, body: encode(redacted) };
}
