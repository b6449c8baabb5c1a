import type { PlainError } from "../../apis/wire-api.js";
import { guards, passesThrough } from "../../config/defaults.js";
import type { Config } from "../../config/schema.js";
import type { Inference, LlmRequest } from "../request.js";
import type { GateRegistry } from "./gate-registry.js";
import { NO_KEY, nowhereToGo } from "./no-target.js";
import { keyRemedy, type Provider, type RouteEntry, readProviders, readRoutes } from "./route-table.js";
import { type LlmTarget, TargetFactory } from "./target.js";
import { apiFor, credentialFor } from "./target-access.js";

/** A target of the route that this call could not use. */
export interface Skipped {
  readonly target: string;
  readonly reason: string;
}

export interface RoutePlan {
  /** At least one. */
  readonly targets: readonly LlmTarget[];
  readonly skipped: readonly Skipped[];
  /** Why the request has nowhere to go. Its one target is then never called, and only names the record. */
  readonly problem?: PlainError;
}

const NONE: readonly Skipped[] = Object.freeze([]);

/** Decides where a request may go. */
export class Router {
  readonly routeNames: ReadonlySet<string>;
  /** The name of every target on a route. */
  readonly routedTargets: readonly string[];
  readonly #providers: readonly Provider[];
  readonly #routes: ReadonlyMap<string, readonly RouteEntry[]>;
  readonly #targets: TargetFactory;
  readonly #passesThrough: boolean;
  readonly #warned = new Set<string>();

  constructor(config: Config, gates: GateRegistry) {
    const providers = readProviders(config);
    this.#providers = [...providers.values()];
    this.#routes = readRoutes(config, providers);
    this.routeNames = new Set(this.#routes.keys());
    this.routedTargets = [...this.#routes.values()].flat().map(({ name }) => name);
    this.#targets = new TargetFactory(this.#providers, guards(config), gates);
    this.#passesThrough = passesThrough(config);
  }

  plan(request: LlmRequest): RoutePlan {
    const { inference } = request;
    const route =
      inference &&
      (request.routesByModel ? this.#servedRoute(inference) : this.#routeFor(inference.model, request.http.origin));
    if (!route) return this.#unrouted(request, NONE);

    const skipped: Skipped[] = [];
    const stops = (request.controls.fallback ? route : route.slice(0, 1)).filter((stop) => {
      const reason = this.#obstacle(stop, route, request, inference);
      if (reason) skipped.push({ target: stop.name, reason });
      return !reason;
    });
    const hasBackup = (stop: RouteEntry) => stops.some((other) => other !== stop && other.rank >= stop.rank);
    const targets = stops.map((stop) => this.#targets.routed(stop, request, hasBackup(stop)));
    return targets.length > 0 ? { targets, skipped } : this.#unrouted(request, skipped);
  }

  #unrouted(request: LlmRequest, skipped: readonly Skipped[]): RoutePlan {
    const targets = [this.#targets.direct(request)];
    return request.routesByModel ? { targets, skipped, problem: nowhereToGo(request, skipped) } : { targets, skipped };
  }

  /** Once there are routes, a mistyped name must not send a private prompt out to the API's own vendor. */
  #servedRoute({ model, api }: Inference): readonly RouteEntry[] | undefined {
    const route = this.#routes.get(model);
    if (route) return route;
    const named = this.#providers.find(({ name }) => model.startsWith(`${name}/`) && model.length > name.length + 1);
    const provider =
      named ??
      (this.#passesThrough && model ? this.#providers.find(({ name }) => name === api.vendor.provider) : undefined);
    const bare = named ? model.slice(named.name.length + 1) : model;
    return (
      provider && [
        {
          name: `${provider.name}/${bare}`,
          provider,
          model: bare,
          rank: 0,
          params: undefined,
          guards: provider.guards,
        },
      ]
    );
  }

  /** A prompt meant for a private server must never leave it just because of a model's name. */
  #routeFor(model: string, origin: string): readonly RouteEntry[] | undefined {
    const route = this.#routes.get(model);
    if (!route || route.some(({ provider }) => provider.origin === origin)) return route;
    this.#warnOnce(
      `route ${model}`,
      `the route for "${model}" was not used: the call was addressed to ${origin}, where none of its targets is.`,
    );
    return undefined;
  }

  /** Why this request cannot go to this stop, if it cannot. */
  #obstacle(
    stop: RouteEntry,
    route: readonly RouteEntry[],
    request: LlmRequest,
    inference: Inference,
  ): string | undefined {
    const { api, body, model } = inference;
    const { provider } = stop;
    const targetApi = apiFor(stop, api);
    if (!targetApi) return "it does not serve this API";
    if (provider.needsKey && !credentialFor(provider, request)) {
      const remedy = keyRemedy(provider);
      if (route.length > 1)
        this.#warnOnce(
          `key ${provider.name}`,
          `the provider "${provider.name}" is skipped because it has no key: ${remedy}.`,
        );
      return `${NO_KEY}: ${remedy}`;
    }
    if (api.modelBound) {
      const reference = route.find((other) => other.model === model) ?? (route[0] as RouteEntry);
      const isSame = stop.model === reference.model && JSON.stringify(stop.params) === JSON.stringify(reference.params);
      if (!isSame) return "another model's vectors would not match";
    }
    // What can cross to another API is for its codec to say.
    if (targetApi !== api) return undefined;
    const home = (route.find((other) => other.provider.origin === request.http.origin) ?? (route[0] as RouteEntry))
      .provider;
    const isHome = provider.origin === home.origin && credentialFor(provider, request) === credentialFor(home, request);
    return isHome || !api.usesStoredState(body) ? undefined : "the request refers to state stored in another account";
  }

  #warnOnce(topic: string, message: string): void {
    if (this.#warned.has(topic)) return;
    this.#warned.add(topic);
    console.warn(`stormjib: ${message}`);
  }
}
