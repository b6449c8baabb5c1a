import type { WireApi } from "../../apis/wire-api.js";
import type { TokenSource } from "../../config/options.js";
import type { LlmRequest } from "../request.js";
import type { Provider } from "./providers.js";
import type { RouteEntry } from "./route-table.js";

/** The caller's credential goes to the origin that it was addressed to, and nowhere else. */
export function credentialFor(provider: Provider, request: LlmRequest): string | TokenSource {
  if (request.routesByModel) {
    // A client must give its SDK some key, so here ours comes first. Theirs is taken to be for their API's own vendor.
    return (
      provider.apiKey ??
      provider.environmentKey ??
      (provider.name === request.vendor.provider ? request.credential : "")
    );
  }
  const callers = provider.origin === request.http.origin ? request.credential : "";
  return provider.apiKey ?? (callers || provider.environmentKey) ?? "";
}

/** The API that the provider is told to prefer, else the caller's own, else its best that the call can be put into. */
export function apiFor({ provider, model }: RouteEntry, callers: WireApi): WireApi | undefined {
  const served = provider.host.apis(model);
  const reachable = callers.codec ? served.filter((api) => api.codec) : [];
  return (
    reachable.find(({ name }) => name === provider.config.prefer) ?? (served.includes(callers) ? callers : reachable[0])
  );
}
