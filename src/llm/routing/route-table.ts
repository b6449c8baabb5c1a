import { passesThrough, type TargetSettings, targetSettings } from "../../config/defaults.js";
import type { CallConfig, Config, GuardConfig } from "../../config/schema.js";
import { invalidOptions } from "../../config/validate.js";
import type { JsonObject } from "../../util/json.js";
import { withFields } from "../../util/json.js";
import { endpointFor, type Provider, readProviders } from "./providers.js";

const WILDCARD = "*";

/** One entry of a route. */
export interface RouteEntry {
  readonly name: string;
  readonly provider: Provider;
  readonly model: string;
  readonly rank: number;
  /** Its share of its pool. */
  readonly weight: number;
  readonly params: JsonObject | undefined;
  readonly settings: TargetSettings;
}

export interface Route {
  /** As it is configured, wildcard and all. Absent where the request named its provider, or passes through. */
  readonly name: string | undefined;
  /** In order of rank; never empty. */
  readonly entries: readonly RouteEntry[];
  /** Its own settings, from its long form. */
  readonly config?: CallConfig | undefined;
}

/** A route whose name has a wildcard, and the text on either side of that. */
interface Pattern {
  readonly route: Route;
  readonly prefix: string;
  readonly suffix: string;
}

type RouteConfig = NonNullable<Config["routes"]>[string];
type Targets = Extract<RouteConfig, readonly unknown[]>;
type Member = Exclude<Targets[number], readonly unknown[]>;

export const hasWildcard = (name: string): boolean => name.includes(WILDCARD);

/** What a model's name means, for every door and for `stormjib check`. */
export class RouteTable {
  readonly providers: readonly Provider[];
  readonly routes: readonly Route[];
  /** As they are configured, so some may have a wildcard. */
  readonly names: ReadonlySet<string>;
  /** Of all the routes, but for those whose model depends on the request. */
  readonly entries: readonly RouteEntry[];
  /** The others, whose model has a wildcard. */
  readonly wildcardEntries: readonly RouteEntry[];
  /** The names of those that some route leads to. */
  readonly routedProviders: ReadonlySet<string>;
  readonly #providers: ReadonlyMap<string, Provider>;
  readonly #exact: ReadonlyMap<string, Route>;
  /** Longest first. */
  readonly #patterns: readonly Pattern[];
  readonly #passesThrough: boolean;

  constructor(config: Config) {
    const configured = Object.entries(config.routes ?? {}).map(([name, route]) => ({ name, ...split(route) }));
    const mentioned = configured.flatMap(({ targets }) => targets.flat().map(providerNameOf));
    this.#providers = readProviders(config, mentioned);
    const routes = configured.map(({ name, targets, own }) => ({
      name,
      entries: this.#read(name, targets, own, config),
      config: own,
    }));
    const entries = routes.flatMap((route) => route.entries);
    this.#exact = new Map(routes.filter(({ name }) => !hasWildcard(name)).map((route) => [route.name, route]));
    this.#patterns = routes
      .filter(({ name }) => hasWildcard(name))
      .sort((a, b) => b.name.length - a.name.length)
      .map(patternOf);
    this.#passesThrough = passesThrough(config);
    this.providers = [...this.#providers.values()];
    this.routes = routes;
    this.names = new Set(routes.map(({ name }) => name));
    this.entries = entries.filter(({ model }) => !hasWildcard(model));
    this.wildcardEntries = entries.filter(({ model }) => hasWildcard(model));
    this.routedProviders = new Set(mentioned);
  }

  /** The route that is configured for a model: by its own name, else by the longest wildcard that matches it. */
  match(model: string): Route | undefined {
    const exact = this.#exact.get(model);
    if (exact) return exact;
    const pattern = this.#patterns.find((candidate) => matches(candidate, model));
    return pattern && filledIn(pattern, model);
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
    const entry = withFields(addressOf(provider, bare), {
      rank: 0,
      weight: 1,
      params: undefined,
      settings: provider.settings,
    });
    return { name: undefined, entries: [entry] };
  }

  #read(routeName: string, targets: Targets, route: CallConfig | undefined, config: Config): RouteEntry[] {
    const path = ["routes", routeName, ...(route ? ["targets"] : [])];
    return targets.flatMap((entry, rank) =>
      [entry].flat().map((member, place): RouteEntry => {
        const refuse = (message: string) =>
          invalidOptions([{ path: [...path, rank, ...(Array.isArray(entry) ? [place] : [])], message }]);
        const name = targetNameOf(member);
        const provider = this.#providers.get(providerNameOf(member));
        if (!provider) {
          const known = [...this.#providers.keys()].join(", ");
          throw refuse(`names the provider "${providerNameOf(member)}", which is not one of ${known}`);
        }
        const model = name.slice(provider.name.length + 1);
        if (hasWildcard(model) && !hasWildcard(routeName)) throw refuse("has a *, but its route's name has none");
        const own = typeof member === "string" ? {} : member;
        const { params, weight = 1 } = own as { params?: JsonObject; weight?: number };
        const settings = targetSettings(config, provider.config, route ?? {}, own as GuardConfig);
        // Which endpoint serves a wildcard's model is not known yet.
        const address = hasWildcard(model) ? { name, provider, model } : addressOf(provider, model);
        return { ...address, rank, weight, params, settings };
      }),
    );
  }
}

function split(route: RouteConfig): { targets: Targets; own: CallConfig | undefined } {
  if (Array.isArray(route)) return { targets: route, own: undefined };
  const { targets = [], ...own } = route;
  return { targets, own };
}

const addressOf = (provider: Provider, model: string) => ({
  name: `${provider.name}/${model}`,
  provider: endpointFor(provider, model),
  model,
});
const targetNameOf = (member: Member) => (typeof member === "string" ? member : (member.target as string));
const providerNameOf = (member: Member) => targetNameOf(member).split("/", 1)[0] as string;

function patternOf(route: Route & { readonly name: string }): Pattern {
  const [prefix = "", suffix = "", ...more] = route.name.split(WILDCARD);
  if (more.length > 0) throw invalidOptions([{ path: ["routes", route.name], message: "may have only one *" }]);
  return { route, prefix, suffix };
}

function matches({ prefix, suffix }: Pattern, model: string): boolean {
  const isLongEnough = model !== "" && model.length >= prefix.length + suffix.length;
  return isLongEnough && model.startsWith(prefix) && model.endsWith(suffix);
}

/** The route, with what its wildcard matched in place of its targets'. */
function filledIn({ route, prefix, suffix }: Pattern, requested: string): Route {
  const matched = requested.slice(prefix.length, requested.length - suffix.length);
  const entries = route.entries.map((entry) => {
    if (!hasWildcard(entry.model)) return entry;
    return { ...entry, ...addressOf(entry.provider, entry.model.split(WILDCARD).join(matched)) };
  });
  return { ...route, entries };
}
