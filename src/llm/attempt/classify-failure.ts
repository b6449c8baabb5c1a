import { secretsAmong, withoutSecrets } from "../../apis/secrets.js";
import { REASONS } from "../../core/reasons.js";
import { decode, encode } from "../../util/bytes.js";
import { parseJson } from "../../util/json.js";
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
  (outcome, outgoing, { isCommitted, mayHaveRun }) => {
    if (outcome.verdict === "ok" || outcome.reason === "empty") return outcome;
    const failure = unlessFromProxy(outcome, outgoing);
    const amended = failure.amended || (!isCommitted && ifRewritable(() => requests?.amend(outgoing.target, failure)));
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

/** A 4xx that is not JSON came from something in the way, and says nothing about the request. */
function unlessFromProxy(failure: LlmFailure, { worded, target }: Outgoing): LlmFailure {
  const { reason, reply, status } = failure;
  if (reason !== "bad_request" || !worded || !reply || parseJson(decode(reply.body)) !== undefined) return failure;
  // A limit on size or a check of the body would only refuse it again.
  if (status === 413 || status === 422) return { ...failure, verdict: "unfit" };
  return {
    ...failure,
    verdict: "transient",
    reason: "proxy_error",
    unknownAddress: target.gate.answeredAt === -Infinity,
  };
}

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
  // A backup's overflow must be put in the words that the caller's agent knows, even in the same API.
  if (target.api !== request.inference?.api || (reason === "context_length" && target.rank > 0)) {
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
