import { passesThrough, type TargetSettings, targetSettings } from "../../config/defaults.js";
import type { Config, GuardConfig } from "../../config/schema.js";
import { invalidOptions } from "../../config/validate.js";
import type { JsonObject } from "../../util/json.js";
import { endpointFor, type Provider, readProviders } from "./providers.js";

/** One entry of a route. */
export interface RouteEntry {
  readonly name: string;
  readonly provider: Provider;
  readonly model: string;
  readonly rank: number;
  readonly params: JsonObject | undefined;
  readonly settings: TargetSettings;
}

/** In order of rank; never empty. */
export type Route = readonly RouteEntry[];

type RouteConfig = NonNullable<Config["routes"]>[string];

/** What a model's name means, for every door and for `stormjib check`. */
export class RouteTable {
  readonly providers: readonly Provider[];
  readonly names: ReadonlySet<string>;
  /** Of all the routes. */
  readonly entries: readonly RouteEntry[];
  readonly #providers: ReadonlyMap<string, Provider>;
  readonly #routes: ReadonlyMap<string, Route>;
  readonly #passesThrough: boolean;

  constructor(config: Config) {
    this.#providers = readProviders(config);
    this.#routes = readRoutes(config, this.#providers);
    this.#passesThrough = passesThrough(config);
    this.providers = [...this.#providers.values()];
    this.names = new Set(this.#routes.keys());
    this.entries = [...this.#routes.values()].flat();
  }

  /** The route that is configured for a model. */
  match(model: string): Route | undefined {
    return this.#routes.get(model);
  }

  /**
   * For a request with no origin of its own: its route, else `provider/model`, else the `usual` provider. That last is
   * only under `passThrough`, since a mistyped name must not send a private prompt out to the API's own vendor.
   */
  resolve(model: string, usual: string | undefined): Route | undefined {
    const route = this.match(model);
    if (route) return route;
    const slash = model.indexOf("/");
    const named = slash > 0 && slash < model.length - 1 ? this.#providers.get(model.slice(0, slash)) : undefined;
    const provider = named ?? (this.#passesThrough && model && usual ? this.#providers.get(usual) : undefined);
    if (!provider) return undefined;
    const bare = named ? model.slice(slash + 1) : model;
    const { name, settings } = provider;
    return [
      {
        name: `${name}/${bare}`,
        provider: endpointFor(provider, bare),
        model: bare,
        rank: 0,
        params: undefined,
        settings,
      },
    ];
  }
}

function readRoutes(config: Config, providers: ReadonlyMap<string, Provider>): Map<string, Route> {
  const readRoute = (requested: string, route: RouteConfig) =>
    route.flatMap((entry, rank) =>
      [entry].flat().map((member, place): RouteEntry => {
        const own = typeof member === "string" ? { target: member } : member;
        const name = own.target as string;
        const slash = name.indexOf("/");
        const provider = providers.get(name.slice(0, slash));
        if (!provider) {
          const path = ["routes", requested, rank, ...(Array.isArray(entry) ? [place] : [])];
          const known = [...providers.keys()].join(", ");
          throw invalidOptions([
            { path, message: `names the provider "${name.slice(0, slash)}", which is not one of ${known}` },
          ]);
        }
        const { params } = own as { params?: JsonObject };
        return {
          name,
          provider: endpointFor(provider, name.slice(slash + 1)),
          model: name.slice(slash + 1),
          rank,
          params,
          settings: targetSettings(config, provider.config, own as GuardConfig),
        };
      }),
    );
  return new Map(
    Object.entries(config.routes ?? {}).map(([requested, route]) => [requested, readRoute(requested, route)]),
  );
}
