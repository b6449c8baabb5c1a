import type { PlainError } from "../../apis/wire-api.js";
import { clip } from "../../util/clip.js";
import type { LlmRequest } from "../request.js";
import type { Skipped } from "./plan.js";

export const NO_KEY = "it has no key";

/** For a request that has no origin of its own to go to, and no route either. */
export function nowhereToGo({ inference }: LlmRequest, skipped: readonly Skipped[]): PlainError {
  if (!inference)
    return {
      status: 400,
      code: "bad_request",
      message: "The request body is not valid JSON, or is not an object that names a model.",
    };
  if (skipped.length > 0) return noTarget(skipped);
  const message = `The model ${JSON.stringify(clip(inference.model))} is neither a route nor provider/model. Set passThrough to send such names to the API's own provider.`;
  return { status: 404, code: "unknown_model", message };
}

export function noTarget(skipped: readonly Skipped[]): PlainError {
  const reasons = skipped.map(({ target, reason }) => `${target}: ${reason}`).join("; ");
  const lacksKeys = skipped.every(({ reason }) => reason.startsWith(NO_KEY));
  return {
    status: lacksKeys ? 401 : 400,
    code: lacksKeys ? "no_key" : "no_target",
    message: `No target can take this request (${reasons}).`,
  };
}
