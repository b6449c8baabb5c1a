import { shapesAnswer } from "../../apis/headers.js";
import { usesOutsideInput } from "../../apis/state/outside-input.js";
import { encode, toBase64 } from "../../util/bytes.js";
import type { MaybePromise } from "../../util/maybe-promise.js";
import type { Inference, LlmRequest } from "../request.js";
import type { RoutePlan } from "../routing/plan.js";

/** Changes with the form of a stored answer, so that older ones are not found. */
const VERSION = 1;

/** Whether a call's answer is one that the same request could be given again. */
export function isCacheable({ inference, controls, signature }: LlmRequest, plan: RoutePlan): boolean {
  const { settings, problem } = plan;
  if (!settings.cache || !inference || problem || controls.cache === "off" || controls.target !== undefined)
    return false;
  // Only the provider can tell whether a signature is good, so none earns its caller an answer here.
  if (signature) return false;
  const { api, body, model } = inference;
  if (api.isFree || api.hasSideEffects(body)) return false;
  // A route may name another model, and add a search in its `params`.
  return !firstChoices(plan).some(
    ({ entry, api: targetApi }) =>
      usesOutsideInput(api, body, entry?.model ?? model) ||
      (entry?.params && usesOutsideInput(targetApi ?? api, entry.params, entry.model)),
  );
}

/** The targets whose answers are kept. Any other is a backup, whose answer would outlive the outage. */
export const firstChoices = ({ targets }: RoutePlan) => targets.filter(({ rank }) => rank === targets[0].rank);

/** A digest of who asks, where the request would go, and all that it says. */
export function cacheKey(request: LlmRequest, plan: RoutePlan): MaybePromise<string> {
  const { http, controls, credential, gatewayKey, inference } = request;
  const headers = Object.entries(http.headers).filter(([name]) => shapesAnswer(name));
  const targets = firstChoices(plan).map(({ identity, api, entry }) => [
    identity,
    api?.name,
    entry?.params,
    entry?.provider.headers,
  ]);
  const about = [VERSION, controls.tenant, gatewayKey, credential, http.origin, http.path, headers.sort(), targets];
  return sha256(JSON.stringify(about) + (inference as Inference).source);
}

const nodeCrypto = () => globalThis.process?.getBuiltinModule?.("node:crypto");

/** Web Crypto runs everywhere, but by way of another thread, which costs more than all the rest of a hit. */
function sha256(text: string): MaybePromise<string> {
  return (
    nodeCrypto()?.hash("sha256", text, "base64") ??
    crypto.subtle.digest("SHA-256", encode(text)).then((digest) => toBase64(new Uint8Array(digest)))
  );
}
