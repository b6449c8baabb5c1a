import type { PlainError, WireApi } from "../apis/wire-api.js";
import { type Guards, guards } from "../config/defaults.js";
import type { TokenSource } from "../config/options.js";
import type { Config } from "../config/schema.js";
import type { Target } from "../core/target.js";
import { apiFor, credentialFor } from "./fit.js";
import type { Gates } from "./gates.js";
import { loadOf } from "./load.js";
import { NO_KEY, nowhereToGo } from "./no-target.js";
import type { Inference, LlmRequest } from "./request.js";
import { keyRemedy, type Provider, readProviders, readRoutes, type Stop } from "./routes.js";
import { attemptTimeouts } from "./timeouts.js";

export interface LlmTarget extends Target {
  /** Absent where the request goes just as the caller addressed it. */
  readonly stop: Stop | undefined;
  /** The wire API that it is called in. Absent for a request that passes through unread. */
  readonly api: WireApi | undefined;
  readonly origin: string;
  /** Its address, credential and model: what its shared state is kept by. A secret. */
  readonly identity: string;
  /** The key that is sent, which may be empty, or the source of a token. */
  readonly credential: string | TokenSource;
  /** The credential is the caller's and none of ours, so it may be a customer's. */
  readonly isCustomers: boolean;
  readonly callTimeoutMs: number | undefined;
}

/** A target of the route that this call could not use. */
export interface Skipped {
  readonly target: string;
  readonly reason: string;
}

export interface Itinerary {
  /** At least one. */
  readonly targets: readonly LlmTarget[];
  readonly skipped: readonly Skipped[];
  /** Why the request has nowhere to go. Its one target then only lends it a name. */
  readonly problem?: PlainError;
}

type Place = Pick<LlmTarget, "name" | "rank" | "stop" | "api" | "origin" | "credential" | "identity">;

const NONE: readonly Skipped[] = Object.freeze([]);

/** Decides where a request may go, and with which key. */
export class Router {
  readonly #gates: Gates;
  readonly #providers: readonly Provider[];
  readonly #routes: ReadonlyMap<string, readonly Stop[]>;
  readonly #guards: Guards;
  readonly #passesThrough: boolean;
  readonly #ownKeys: ReadonlySet<unknown>;
  readonly #warned = new Set<string>();

  constructor(config: Config, gates: Gates) {
    const providers = readProviders(config);
    this.#gates = gates;
    this.#providers = [...providers.values()];
    this.#routes = readRoutes(config, providers);
    this.#guards = guards(config);
    this.#passesThrough = config.passThrough ?? this.#routes.size === 0;
    this.#ownKeys = new Set(this.#providers.flatMap(({ apiKey, environmentKey }) => [apiKey, environmentKey]));
  }

  plan(request: LlmRequest): Itinerary {
    const { inference } = request;
    const route =
      inference &&
      (request.isServed ? this.#servedRoute(inference) : this.#routeFor(inference.model, request.http.origin));
    if (!route) return this.#unrouted(request, NONE);

    const skipped: Skipped[] = [];
    const stops = (request.controls.fallback ? route : route.slice(0, 1)).filter((stop) => {
      const reason = this.#obstacle(stop, route, request, inference);
      if (reason) skipped.push({ target: stop.name, reason });
      return !reason;
    });
    const hasBackup = (stop: Stop) => stops.some((other) => other !== stop && other.rank >= stop.rank);
    const targets = stops.map((stop) => this.#routed(stop, request, hasBackup(stop)));
    return targets.length > 0 ? { targets, skipped } : this.#unrouted(request, skipped);
  }

  /** The models that a door with no origin of its own can list. */
  get routeNames(): string[] {
    return [...this.#routes.keys()];
  }

  #unrouted(request: LlmRequest, skipped: readonly Skipped[]): Itinerary {
    const targets = [this.#direct(request)];
    return request.isServed ? { targets, skipped, problem: nowhereToGo(request, skipped) } : { targets, skipped };
  }

  /** Once there are routes, a mistyped name must not send a private prompt out to the API's own vendor. */
  #servedRoute({ model, api }: Inference): readonly Stop[] | undefined {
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
  #routeFor(model: string, origin: string): readonly Stop[] | undefined {
    const route = this.#routes.get(model);
    if (!route || route.some(({ provider }) => provider.origin === origin)) return route;
    this.#warnOnce(
      `route ${model}`,
      `the route for "${model}" was not used: the call was addressed to ${origin}, where none of its targets is.`,
    );
    return undefined;
  }

  #obstacle(stop: Stop, route: readonly Stop[], request: LlmRequest, inference: Inference): string | undefined {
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
      const reference = route.find((other) => other.model === model) ?? (route[0] as Stop);
      const isSame = stop.model === reference.model && JSON.stringify(stop.params) === JSON.stringify(reference.params);
      if (!isSame) return "another model's vectors would not match";
    }
    // What can cross to another API is for its codec to say.
    if (targetApi !== api) return undefined;
    const home = (route.find((other) => other.provider.origin === request.http.origin) ?? (route[0] as Stop)).provider;
    const isHome = provider.origin === home.origin && credentialFor(provider, request) === credentialFor(home, request);
    return isHome || !api.usesStoredState(body) ? undefined : "the request refers to state stored in another account";
  }

  #routed(stop: Stop, request: LlmRequest, hasBackup: boolean): LlmTarget {
    const { provider, model } = stop;
    const credential = credentialFor(provider, request);
    const api = apiFor(stop, (request.inference as Inference).api);
    const account = typeof credential === "string" ? credential : `token of ${provider.name}`;
    const identity = identityOf(
      provider.origin + provider.basePath,
      account,
      api?.isFree ? `${model} ${api.name}` : model,
    );
    return this.#target(
      { name: stop.name, rank: stop.rank, stop, api, origin: provider.origin, credential, identity },
      stop.guards,
      request,
      hasBackup,
    );
  }

  #direct(request: LlmRequest): LlmTarget {
    const { inference, pathname, credential, http } = request;
    const { origin } = http;
    const host = origin.slice(origin.lastIndexOf("/") + 1);
    // Other endpoints have health and limits of their own, by kind: `/v1/files`, `/v1/models`.
    const basePath = inference ? pathname.slice(0, inference.pathStart) : pathname.split("/", 3).join("/");
    const provider = this.#providers.find(
      (known) => known.origin === origin && pathname.startsWith(`${known.basePath}/`),
    );
    const identity = identityOf(origin + basePath, credential, inference?.model ?? "");
    const name = host && inference ? `${host}/${inference.model}` : host || (inference?.model ?? "");
    return this.#target(
      { name, rank: 0, stop: undefined, api: inference?.api, origin, credential, identity },
      provider?.guards ?? this.#guards,
      request,
      false,
    );
  }

  #target(place: Place, { timeouts, breaker, limits }: Guards, request: LlmRequest, hasBackup: boolean): LlmTarget {
    const { name, rank, stop, api, origin, credential, identity } = place;
    return {
      name,
      rank,
      stop,
      api,
      origin,
      credential,
      identity,
      gate: this.#gates.for(identity, name),
      breaker,
      limits,
      load: api && request.inference && loadOf(request.inference, api),
      isCustomers: credential !== "" && !this.#ownKeys.has(credential),
      timeouts: attemptTimeouts(timeouts, request, hasBackup),
      callTimeoutMs: timeouts.call,
    };
  }

  #warnOnce(topic: string, message: string): void {
    if (this.#warned.has(topic)) return;
    this.#warned.add(topic);
    console.warn(`stormjib: ${message}`);
  }
}

const identityOf = (address: string, credential: string, model: string) => `${address}\n${credential}\n${model}`;
