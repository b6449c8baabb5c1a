import { secretsAmong, withoutSecrets } from "../../apis/secrets.js";
import type { Verdict } from "../../core/loop/outcome.js";
import { decode, encode } from "../../util/bytes.js";
import type { CallContext } from "../call-context.js";
import { jsonReply, type LlmAttempt, type LlmOutcome, type Reply } from "../outcome.js";
import type { LlmTarget } from "../routing/target.js";

/** What an attempt knows about itself, beyond its response. */
export interface Circumstances {
  /** The caller has been sent some of its answer. */
  readonly committed: boolean;
  readonly mayHaveRun: boolean;
  /** The key that it was sent with. */
  readonly key: string;
}

const ACCOUNT_FAULTS = new Set(["bad_key", "no_credit", "daily_quota"]);

/** Adds to a failure what the response alone cannot say: whose fault it is, and whether the call may go on. */
export function classifyFailure(
  failure: LlmOutcome,
  attempt: LlmAttempt,
  circumstances: Circumstances,
  context: CallContext,
): LlmOutcome {
  const { target } = attempt;
  const { committed, mayHaveRun, key } = circumstances;
  const now = attempt.clock.now();
  const amended = !committed && ifRewritable(() => context.drafts?.amend(target, failure));
  const verdict = amended ? "unfit" : verdictOn(failure, target, context);
  const mayGoOn =
    context.request.mayResend(mayHaveRun) &&
    (!committed || (verdict !== "caller" && ifRewritable(() => takeUp(failure, context, now))));
  return {
    ...failure,
    verdict,
    amended,
    reply: failure.reply && forCaller(failure, failure.reply, target, key, context),
    final: mayGoOn ? failure.final : "call",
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

function verdictOn({ verdict, reason = "" }: LlmOutcome, target: LlmTarget, { request, drafts }: CallContext): Verdict {
  // A key that may not list files, say, is still good for inference.
  if (verdict === "unusable" && !request.inference) return "caller";
  if (target.isCustomers && ACCOUNT_FAULTS.has(reason)) return "caller";
  if (verdict !== "caller" || reason !== "bad_request") return verdict;
  return drafts?.for(target)?.isReworded ? "unfit" : "caller";
}

/** Turns the call into one for the rest of its answer, if it is allowed to be and can be. */
function takeUp(failure: LlmOutcome, { continuation, drafts, delivery }: CallContext, now: number): boolean {
  const patch = continuation?.takeUp(failure.bill?.usage);
  if (!patch) return false;
  drafts?.rebase(patch);
  delivery.hold(now);
  return true;
}

/** A provider's error as the caller may see it: in the caller's API, and without a key that is not the caller's. */
function forCaller(
  { reason, message }: LlmOutcome,
  reply: Reply,
  target: LlmTarget,
  key: string,
  { request }: CallContext,
): Reply {
  let { head, body } = reply;
  if (target.api !== request.inference?.api) {
    const error = {
      status: head.status,
      code: reason ?? "error",
      message: message || `The provider answered ${head.status}.`,
    };
    ({ head, body } = jsonReply(head, request.vendor.errorBody(error)));
  }
  const sent = secretsAmong([key, ...Object.values(target.stop?.provider.headers ?? {})]);
  const ours = sent.filter((secret) => secret !== request.credential);
  const text = ours.length > 0 ? decode(body) : "";
  const redacted = withoutSecrets(text, ours);
  if (redacted === text) return { head, body };
  delete head.headers["content-length"];
  return { head, body: encode(redacted) };
}
