import { sharesBodies } from "../../apis/wire-api.js";
import { targetSettings } from "../../config/defaults.js";
import type { Config } from "../../config/schema.js";
import type { Controls } from "../controls.js";
import type { Inference, LlmRequest } from "../request.js";
import { DISABLED, NO_KEY, noTarget, nowhereToGo } from "./no-target.js";
import type { RoutePlan, Skipped, Warning } from "./plan.js";
import { TargetPlanner } from "./planned-target.js";
import { isEnabled, keyRemedy, type Provider } from "./providers.js";
import { type Route, type RouteEntry, RouteTable } from "./route-table.js";
import { SettingsTable } from "./settings-table.js";
import { apiFor, credentialFor, keepsSignature } from "./target-access.js";

/** Decides where a request may go. */
export class Router {
  readonly table: RouteTable;
  readonly #targets: TargetPlanner;
  readonly #settings: SettingsTable;

  constructor(config: Config) {
    this.table = new RouteTable(config);
    this.#targets = new TargetPlanner(this.table.providers, targetSettings(config));
    this.#settings = new SettingsTable(config);
  }

  /** Pure: it depends on the request and the configuration alone, and changes nothing. */
  readonly plan = (request: LlmRequest): RoutePlan => {
    const { inference, controls } = request;
    const skipped: Skipped[] = [];
    const warnings: Warning[] = [];
    const route = inference && this.#routeFor(request, inference, warnings);
    const all = route?.entries ?? [];
    const entries = allowedBy(controls, all).filter((entry) => {
      const reason = obstacle(entry, all, request, warnings);
      if (reason) skipped.push({ target: entry.name, reason });
      return !reason;
    });
    const [first = this.#targets.direct(request), ...others] = entries.map((entry) =>
      this.#targets.routed(entry, request),
    );
    const isStranded = entries.length === 0 && (request.routesByModel || controls.target !== undefined);
    let problem = controls.problem ?? (isStranded ? nowhereToGo(request, all, skipped) : undefined);
    if (entries.length === 0 && isAddressedToDisabled(request, this.table.providers))
      problem ??= noTarget(skipped.length > 0 ? skipped : [{ target: first.name, reason: DISABLED }]);
    const settings = this.#settings.for(route?.config, request.client);
    return { route, targets: [first, ...others], skipped, settings, warnings, problem };
  };

  #routeFor(request: LlmRequest, { model, api }: Inference, warnings: Warning[]): Route | undefined {
    if (request.routesByModel) return this.table.resolve(model, api.vendor.provider);
    const { origin } = request.http;
    const route = this.table.match(model);
    // A prompt meant for a private server must never leave it just because of a model's name.
    if (!route || route.entries.some(({ provider }) => provider.origin === origin)) return route;
    const message = `the route for "${route.name}" was not used: the call was addressed to ${origin}, where none of its targets is.`;
    warnings.push({ topic: `route ${route.name}`, message });
    return undefined;
  }
}

/** The entries that the caller's headers leave in play. */
function allowedBy({ target, fallback }: Controls, entries: readonly RouteEntry[]): readonly RouteEntry[] {
  if (target !== undefined) return entries.filter(({ name }) => name === target);
  if (fallback) return entries;
  return entries.slice(0, 1 + entries.findIndex(({ provider }) => isEnabled(provider)) || undefined);
}

/** Providers may share an address, which is out only when all of them are. */
function isAddressedToDisabled({ http, pathname }: LlmRequest, providers: readonly Provider[]): boolean {
  if (providers.every(isEnabled)) return false;
  const there = providers.filter((provider) =>
    [provider, provider.second].some((at) => at?.origin === http.origin && pathname.startsWith(`${at.basePath}/`)),
  );
  return there.length > 0 && !there.some(isEnabled);
}

/** Why this request cannot go to this entry of its route, if it cannot. */
function obstacle(
  entry: RouteEntry,
  route: readonly RouteEntry[],
  request: LlmRequest,
  warnings: Warning[],
): string | undefined {
  const inference = request.inference as Inference;
  const { api, body, model } = inference;
  const { provider } = entry;
  const first = route[0] as RouteEntry;
  if (!isEnabled(provider)) return DISABLED;
  if (keepsSignature(entry, request)) return undefined;
  const targetApi = apiFor(entry, inference);
  if (!targetApi) return "it does not serve this API";
  if (provider.needsKey && !credentialFor(provider, request)) {
    const remedy = keyRemedy(provider);
    const message = `the provider "${provider.name}" is skipped because it has no key: ${remedy}.`;
    if (route.length > 1) warnings.push({ topic: `key ${provider.name}`, message });
    return `${NO_KEY}: ${remedy}`;
  }
  if (api.modelBound) {
    const reference = route.find((other) => other.model === model) ?? first;
    const isSame = entry.model === reference.model && JSON.stringify(entry.params) === JSON.stringify(reference.params);
    if (!isSame) return "another model's vectors would not match";
  }
  const isBound = api.isBoundToAccount?.(request.http.headers, body);
  // What can cross to another API is for its codec to say.
  if (!isBound && !sharesBodies(targetApi, api)) return undefined;
  const home = (route.find((other) => other.provider.origin === request.http.origin) ?? first).provider;
  const isHome = provider.origin === home.origin && credentialFor(provider, request) === credentialFor(home, request);
  return isHome || !(isBound || api.usesStoredState(body))
    ? undefined
    : "the request refers to state stored in another account";
}
