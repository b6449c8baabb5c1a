import type { PlainError } from "../../apis/wire-api.js";
import { clip } from "../../util/clip.js";
import type { LlmRequest } from "../request.js";
import type { Skipped } from "./plan.js";
import type { RouteEntry } from "./route-table.js";

export const NO_KEY = "it has no key";
export const DISABLED = "its provider has enabled: false";

/** For a request that is left with no target of its route, and may not go where it was addressed either. */
export function nowhereToGo(
  { inference, controls }: LlmRequest,
  route: readonly RouteEntry[],
  skipped: readonly Skipped[],
): PlainError {
  if (controls.target !== undefined && skipped.length === 0) return notOnRoute(controls.target, route);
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

function notOnRoute(target: string, route: readonly RouteEntry[]): PlainError {
  const choices = route.map(({ name }) => clip(name)).join(", ");
  const problem = choices ? `which is not one of this route's: ${choices}` : "but no route applies to this request";
  const message = `The x-stormjib-target header names ${JSON.stringify(clip(target))}, ${problem}.`;
  return { status: 400, code: "bad_header", message };
}

export function noTarget(skipped: readonly Skipped[]): PlainError {
  const reasons = skipped.map(({ target, reason }) => `${target}: ${reason}`).join("; ");
  const message = `No target can take this request (${reasons}).`;
  if (skipped.some(({ reason }) => reason === DISABLED)) return { status: 503, code: "provider_disabled", message };
  const lacksKeys = skipped.every(({ reason }) => reason.startsWith(NO_KEY));
  return lacksKeys ? { status: 401, code: "no_key", message } : { status: 400, code: "no_target", message };
}
