import { isApiError, messageIn, outOfList } from "../../apis/failure.js";
import type { Vendor } from "../../apis/wire-api.js";
import { traitsOf } from "../../core/reasons.js";
import { decode } from "../../util/bytes.js";
import { fields, isObject, isTooDeep, parseJson } from "../../util/json.js";
import { jsonReply, type LlmAttempt, type Reply } from "../outcome.js";
import type { Skipped } from "../routing/plan.js";
import type { FinalError } from "./final-error.js";

const LONGEST_QUOTE = 300;

/**
 * Adds to an outage's error why each backup was no help. The error's own words stay first and whole, since clients
 * match on them.
 */
export function namingOtherTargets(
  error: FinalError,
  attempts: readonly LlmAttempt[],
  skipped: readonly Skipped[],
  vendor: Vendor,
): FinalError {
  const { failure, attempt } = error;
  if (attempt?.outcome?.verdict === "caller" && "head" in failure) return error;
  const lastAt = new Map(attempts.map((tried) => [tried.target.name, tried]));
  const refusals = [...lastAt.values()].filter(
    (tried) => tried.target.name !== attempt?.target.name && isRefusal(tried),
  );
  const notes = [...skipped.map(({ target, reason }) => `${target} was skipped: ${reason}`), ...refusals.map(describe)];
  if (notes.length === 0) return error;
  const note = notes.join("; ");
  const noted =
    "head" in failure
      ? withNote(failure, `(Stormjib: ${note})`, vendor)
      : { ...failure, message: `${failure.message} (${note})` };
  return { ...error, failure: noted };
}

const isRefusal = ({ outcome }: LlmAttempt) => outcome?.verdict === "unfit" || outcome?.verdict === "unusable";

/** The words are taken from the reply, which has already been cleared of our keys. */
function describe({ target, outcome }: LlmAttempt): string {
  if (traitsOf(outcome?.reason).isRejection) return `${target.name} answered badly too: ${outcome?.reason}`;
  const words = outcome?.reply && messageIn(parseJson(decode(outcome.reply.body)));
  return `${target.name} refused with ${outcome?.reason}${words ? `: ${words.slice(0, LONGEST_QUOTE)}` : ""}`;
}

/** A proxy's page, or an empty body, has no place for a note, and so is quoted in an error of the caller's API. */
function withNote(reply: Reply, note: string, vendor: Vendor): Reply {
  const source = decode(reply.body);
  const body = outOfList(parseJson(source));
  if (!isObject(body) || isTooDeep(body)) {
    const { status } = reply.head;
    const words = source.trim().slice(0, LONGEST_QUOTE) || `The provider answered ${status}.`;
    return jsonReply(reply.head, vendor.errorBody({ status, code: "provider_error", message: `${words} ${note}` }));
  }
  const message = `${messageIn(body) ?? ""} ${note}`.trim();
  return jsonReply(
    reply.head,
    isApiError(body) ? { ...body, error: { ...fields(body.error), message } } : { ...(body as object), message },
  );
}
