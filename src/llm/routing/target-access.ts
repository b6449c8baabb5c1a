import type { WireApi } from "../../apis/wire-api.js";
import type { TokenSource } from "../../config/options.js";
import type { Inference, LlmRequest } from "../request.js";
import type { Provider } from "./providers.js";
import type { RouteEntry } from "./route-table.js";

/** The caller's credential goes to the origin that it was addressed to, and nowhere else. */
export function credentialFor(provider: Provider, request: LlmRequest): string | TokenSource {
  if (provider.config.credentials) return "";
  // A signature is good for one request alone.
  const given = request.signature ? "" : request.credential;
  if (request.routesByModel) {
    // A client must give its SDK some key, so here ours comes first. Theirs is taken to be for their API's own vendor.
    return provider.apiKey ?? provider.environmentKey ?? (provider.name === request.vendor.provider ? given : "");
  }
  const callers = provider.origin === request.http.origin ? given : "";
  return provider.apiKey ?? (callers || provider.environmentKey) ?? "";
}

/** Whether the entry is just what a caller signed its request for, so that the request can go there as it is. */
export function keepsSignature({ provider, model, params }: RouteEntry, request: LlmRequest): boolean {
  const { signature, inference, http } = request;
  if (!signature || !inference || params) return false;
  return (
    provider.origin === http.origin && request.pathname.startsWith(`${provider.basePath}/`) && model === inference.model
  );
}

/**
 * The API that the provider is told to prefer, else the caller's own, else its best that the call can be put into. One
 * in which the model would refuse the request is chosen only for want of another.
 */
export function apiFor({ provider, model }: RouteEntry, inference: Inference): WireApi | undefined {
  const callers = inference.api;
  const served = provider.host.apis(model);
  if (!callers.codec) return served.includes(callers) ? callers : undefined;
  const reachable = served.filter((api) => api.codec);
  const choices = reachable.includes(callers) ? [callers, ...reachable] : reachable;
  return (
    reachable.find(({ name }) => name === provider.config.prefer) ??
    choices.find((api) => api.suits?.(model, inference) ?? true) ??
    choices[0]
  );
}
