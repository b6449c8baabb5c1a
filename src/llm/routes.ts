import { PREDEFINED_PROVIDERS, PROVIDER_KINDS } from "../apis/index.js";
import type { JsonObject } from "../apis/json.js";
import type { Vendor, WireApi } from "../apis/wire-api.js";
import { type Guards, guards } from "../config/defaults.js";
import { API_NAMES } from "../config/options.js";
import type { Config, GuardConfig } from "../config/schema.js";
import { invalidOptions } from "../config/validate.js";

export interface Provider {
  readonly name: string;
  readonly vendor: Vendor;
  readonly serves: readonly WireApi[];
  readonly origin: string;
  /** With no slash at its end. */
  readonly basePath: string;
  readonly apiKey: string | undefined;
  /** The key in the environment, which only the vendor's own host or a predefined provider is given. */
  readonly environmentKey: string | undefined;
  /** Nothing but a key will get an answer here. */
  readonly needsKey: boolean;
  readonly config: GuardConfig;
  readonly guards: Guards;
}

/** One entry of a route. */
export interface Stop {
  readonly name: string;
  readonly provider: Provider;
  readonly model: string;
  readonly rank: number;
  readonly params: JsonObject | undefined;
  readonly guards: Guards;
}

type ProviderConfig = NonNullable<Config["providers"]>[string];
type RouteConfig = NonNullable<Config["routes"]>[string];

export function readProviders(config: Config): Map<string, Provider> {
  const names = new Set([...Object.keys(config.providers ?? {}), ...PREDEFINED_PROVIDERS]);
  return new Map([...names].map((name) => [name, readProvider(name, config.providers?.[name] ?? {}, config)]));
}

function readProvider(name: string, own: ProviderConfig, config: Config): Provider {
  const predefined = PREDEFINED_PROVIDERS.find((known) => known === name);
  const api = own.api ?? predefined;
  if (!api)
    throw invalidOptions([{ path: ["providers", name, "api"], message: `must be one of ${API_NAMES.join(", ")}` }]);
  if (name.includes("/"))
    throw invalidOptions([{ path: ["providers", name], message: "must have no slash in its name" }]);

  const { vendor, serves } = PROVIDER_KINDS[api];
  const { origin, pathname } = new URL(own.baseUrl ?? vendor.baseUrl);
  const isVendors = origin === new URL(vendor.baseUrl).origin;
  const readsEnvironment = isVendors || (predefined !== undefined && PROVIDER_KINDS[predefined].vendor === vendor);
  const keys = readsEnvironment ? vendor.keyVariables.map((variable) => globalThis.process?.env[variable]?.trim()) : [];
  return {
    name,
    vendor,
    serves,
    origin,
    basePath: pathname.replace(/\/+$/, ""),
    apiKey: own.apiKey,
    environmentKey: keys.find(Boolean),
    needsKey: isVendors,
    config: own,
    guards: guards(config, own),
  };
}

export function readRoutes(config: Config, providers: ReadonlyMap<string, Provider>): Map<string, readonly Stop[]> {
  const readRoute = (requested: string, route: RouteConfig) =>
    route.flatMap((entry, rank) =>
      [entry].flat().map((member, place): Stop => {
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
          provider,
          model: name.slice(slash + 1),
          rank,
          params,
          guards: guards(config, provider.config, own as GuardConfig),
        };
      }),
    );
  return new Map(
    Object.entries(config.routes ?? {}).map(([requested, route]) => [requested, readRoute(requested, route)]),
  );
}
